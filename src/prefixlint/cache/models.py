"""What is known of each model: the dated table in `models.tsv`, and the user's corrections to it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from prefixlint.cache.model_ids import gpt_version, parse_id
from prefixlint.request import Family

BEDROCK = "bedrock"
OPENAI_FLOOR = 1024
"""No OpenAI model caches less, though those before GPT-5.6 may need more."""
SMALLEST_TOOL_PROMPT = 264
LARGEST_TOOL_PROMPT = 804
UNKNOWN_TOKENIZER = "unknown"


class ModelSettingError(ValueError):
    """A user's setting for a model cannot be used. The message is one line."""


@dataclass(frozen=True)
class Model:
    id: str
    provider: str
    minimum: int | None
    """The shortest prefix that is cached, in tokens."""
    input_price: float | None
    """US dollars for a million tokens."""
    write_multipliers: Mapping[str, float]
    """By the name of the TTL, the default first."""
    read_multiplier: float | None
    tokenizer: str
    is_disputed: bool
    """The sources for its minimum conflict or only report it, so a finding on it is never an error."""
    binds_thinking: bool
    """A request that replays thinking after a changed prefix can be refused."""
    family: Family
    instructions_last: bool
    """`instructions=` is rendered after the input."""
    can_cache: bool = True
    tool_prompt: int = LARGEST_TOOL_PROMPT
    """The most hidden tokens that sending any tool adds."""
    name: str = ""
    """Its maker's id for it, whichever host serves it."""
    aliases: tuple[str, ...] = ()
    source: str = ""
    date: str = ""


class ModelTable:
    """`overrides` holds, by model id, the settings `like`, `minimum-tokens`, `input-price` and `read-multiplier`."""

    def __init__(self, overrides: Mapping[str, Mapping[str, object]] = frozendict()) -> None:
        self._overrides = {model_id.lower(): settings for model_id, settings in overrides.items()}
        self._found: dict[tuple[str, str], Model | None] = {}
        # Built now, so that a wrong setting is reported even if no request uses the model.
        self._own = {model_id.lower(): _own_model(model_id, settings) for model_id, settings in overrides.items()}

    def lookup(self, model_id: str, platform: str = "") -> Model | None:
        key = model_id, platform
        if key not in self._found:
            self._found[key] = self._resolve(model_id, platform)
        return self._found[key]

    def matching(self, pattern: str = "") -> list[Model]:
        """The models whose id holds `pattern` or fits it as a glob, else the one that it is a spelling of."""
        listed = (self.lookup(row.id) or row for row in _rows())
        added = (model for model_id, model in self._own.items() if not _listed(model_id))
        wanted = pattern.lower()
        glob = wanted if "*" in wanted or "?" in wanted else f"*{wanted}*"
        found = [
            model
            for model in (*listed, *added)
            if any(fnmatchcase(spelling.lower(), glob) for spelling in (model.id, *model.aliases))
        ]
        if not found and (model := self.lookup(pattern)):
            return [model]
        return found

    def _resolve(self, model_id: str, platform: str) -> Model | None:
        row = _listed(model_id, platform)
        parsed = parse_id(model_id)
        spellings = [model_id.lower(), parsed.name, parsed.undated, *((row.id, row.name) if row else ())]
        for spelling in spellings:
            if (settings := self._overrides.get(spelling)) is not None:
                return _corrected(row, settings) if row and "like" not in settings else self._own[spelling]
        # A setting may name the same row in another spelling, such as a dated id.
        return next((own for own in self._own.values() if row and own.id == row.id), row)


@cache
def family_of(model_id: str) -> Family:
    """Works for ids that are not in the table too."""
    row = _listed(model_id)
    return row.family if row else _family_by_name(parse_id(model_id).name)


def _family_by_name(name: str) -> Family:
    if "claude" in name:
        return Family.CLAUDE
    if version := gpt_version(name):
        return Family.OPENAI_BREAKPOINTS if version >= (5, 6) else Family.AUTOMATIC
    return Family.UNKNOWN


def puts_instructions_last(model_id: str) -> bool:
    return (gpt_version(parse_id(model_id).name) or (0, 0)) >= (6, 2)


def _listed(model_id: str, platform: str = "") -> Model | None:
    parsed = parse_id(model_id)
    is_on_bedrock = parsed.is_on_bedrock or platform == BEDROCK
    for host in (is_on_bedrock, not is_on_bedrock):
        for name in (parsed.name, parsed.undated):
            if row := _index().get((name, host)):
                # Another host's figures are only a guide.
                return row if host == is_on_bedrock else replace(row, is_disputed=True)
    return None


@cache
def _index() -> dict[tuple[str, bool], Model]:
    index: dict[tuple[str, bool], Model] = {}
    for row in _rows():
        for name in (row.name, *row.aliases):
            index[name, row.provider == BEDROCK] = row
    return index


@cache
def _rows() -> tuple[Model, ...]:
    header, *lines = Path(__file__).with_name("models.tsv").read_text(encoding="utf-8").splitlines()
    columns = header.split("\t")
    return tuple(_from_row(dict(zip(columns, line.split("\t"), strict=True))) for line in lines)


def _from_row(row: Mapping[str, str]) -> Model:
    provider, traits = row["provider"], row["traits"].split(",")
    name = parse_id(row["id"]).undated if provider == BEDROCK else row["id"]
    writes = frozendict(
        (ttl, float(price))
        for ttl, _, price in (pair.partition("=") for pair in row["write_multipliers"].split(";"))
        if ttl
    )
    # The TTLs on offer place the models whose names carry no version, such as Nova and `o3`.
    family = _family_by_name(name)
    if family is Family.UNKNOWN:
        family = Family.CLAUDE if "5m" in writes else Family.OPENAI_BREAKPOINTS if "30m" in writes else Family.AUTOMATIC
    has_only_floor = provider == "openai" and not row["minimum"]
    return Model(
        id=row["id"],
        provider=provider,
        minimum=OPENAI_FLOOR if has_only_floor else int(row["minimum"]) if row["minimum"] else None,
        input_price=float(row["input_price"]) if row["input_price"] else None,
        write_multipliers=writes,
        read_multiplier=float(row["read_multiplier"]) if row["read_multiplier"] else None,
        tokenizer=row["tokenizer"] or UNKNOWN_TOKENIZER,
        is_disputed=has_only_floor or row["evidence"] in ("reported", "conflicting"),
        binds_thinking="binds-thinking" in traits,
        family=family,
        instructions_last=puts_instructions_last(name),
        can_cache="no-cache" not in traits,
        tool_prompt=int(
            row["tool_prompt"] or (LARGEST_TOOL_PROMPT if family is Family.CLAUDE else SMALLEST_TOOL_PROMPT)
        ),
        name=name,
        aliases=tuple(filter(None, row["aliases"].split(","))),
        source=row["source"],
        date=row["date"],
    )


def _own_model(model_id: str, settings: Mapping[str, object]) -> Model:
    if "like" not in settings:
        return _corrected(_listed(model_id) or _blank(model_id), settings)
    if not (row := _listed(str(settings["like"]))):
        raise ModelSettingError(f"`like` of `{model_id}` names `{settings['like']}`, which is not a known model")
    return _corrected(replace(row, id=model_id, aliases=()), settings)


def _blank(model_id: str) -> Model:
    name = parse_id(model_id).name
    family = _family_by_name(name)
    return Model(
        id=model_id,
        provider="custom",
        minimum=None,
        input_price=None,
        write_multipliers=frozendict(),
        read_multiplier=None,
        # A Claude that the table lacks is most likely newer than the table.
        tokenizer="claude-4.7+" if family is Family.CLAUDE else UNKNOWN_TOKENIZER,
        is_disputed=False,
        binds_thinking=False,
        family=family,
        instructions_last=puts_instructions_last(name),
        name=name,
    )


def _corrected(model: Model, settings: Mapping[str, object]) -> Model:
    for key, value in settings.items():
        if key == "like":
            continue
        if key not in ("minimum-tokens", "input-price", "read-multiplier"):
            raise ModelSettingError(f"`{key}` of `{model.id}` is not a model setting")
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < float("inf"):
            raise ModelSettingError(f"`{key}` of `{model.id}` must be a number, zero or more")
        match key:
            case "minimum-tokens":
                model = replace(model, minimum=int(value), is_disputed=False)
            case "input-price":
                model = replace(model, input_price=value)
            case _:
                model = replace(model, read_multiplier=value)
    return replace(model, source="settings", date="")
