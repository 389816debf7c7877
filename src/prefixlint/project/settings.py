"""`[tool.prefixlint]` in `pyproject.toml`, or the same keys in `prefixlint.toml`.

The checked project is not trusted, so no key turns on the network or reaches outside its repository.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
lazy import tomllib

from prefixlint.errors import UserError
from prefixlint.project.knowledge import Knowledge
from prefixlint.project.reading import read_bytes
from prefixlint.project.repository import find_repository, upward
from prefixlint.project.tables import Table, settings_error

FILE_NAMES = ("prefixlint.toml", "pyproject.toml")
"""In one folder, the first wins."""
APIS = ("anthropic.messages", "openai.chat", "openai.responses", "litellm")
FAIL_LEVELS = ("error", "warning", "info")
KEYS = (
    "select",
    "extend-select",
    "ignore",
    "per-file-ignores",
    "exclude",
    "extend-exclude",
    "pedantic",
    "fail-on",
    "baseline",
    "request-functions",
    "changing-functions",
    "stable-functions",
    "default-model",
    "source-roots",
    "models",
)
MODEL_KEYS = ("minimum-tokens", "input-price", "read-multiplier", "like")


class Settings(NamedTuple):
    path: Path | None = None
    """The file that holds them."""
    home: Path | None = None
    """The folder that their paths and patterns start from."""
    select: tuple[str, ...] | None = None
    """None selects every rule."""
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    per_file_ignores: Mapping[str, tuple[str, ...]] = frozendict()
    exclude: tuple[str, ...] = ()
    extend_exclude: tuple[str, ...] = ()
    pedantic: bool = False
    fail_on: str = "warning"
    baseline: Path | None = None
    knowledge: Knowledge = Knowledge()
    models: Mapping[str, Mapping[str, object]] = frozendict()
    """Overrides for the model table, with their keys as the file spells them."""


def load_settings(folder: Path) -> Settings:
    """The settings nearest above an absolute folder, within its repository."""
    for candidate in upward(folder):
        for name in FILE_NAMES:
            if (table := _read_found(candidate / name)) is not None:
                return _settings(table, candidate)
    return Settings()


def load_config(file: Path, root: Path) -> Settings:
    """From a file of the user's choice. If its folder does not hold the project, paths start from the root."""
    if not os.path.isfile(file):
        raise UserError(f"`--config`: there is no file `{file}`")
    file = file.parent.resolve() / file.name
    if (table := _read(file)) is None:
        raise settings_error(file, "has no `[tool.prefixlint]`")
    return _settings(table, file.parent if root.is_relative_to(file.parent) else root)


def has_settings(folder: Path) -> bool:
    return any(_read_found(folder / name) for name in FILE_NAMES)


def _read_found(path: Path) -> Table | None:
    """A file that the project holds, as against one that the user names."""
    if path.is_symlink() and not path.resolve().is_relative_to(find_repository(path.parent) or path.parent):
        raise settings_error(path, "is a link that leaves the repository; pass `--config` or `--isolated`")
    return _read(path)


def _read(path: Path) -> Table | None:
    if not os.path.isfile(path):
        return None
    is_shared = path.name == "pyproject.toml"
    try:
        content = read_bytes(path)
        # Saves parsing it, and a broken file that says nothing to us is not ours to complain about.
        if is_shared and b"prefixlint" not in content:
            return None
        document = Table(path, "", tomllib.loads(content.decode("utf-8-sig")))
    except OSError as error:
        raise settings_error(path, f"cannot be read: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        if is_shared and b"tool.prefixlint" not in content:
            return None  # Such as a template for new projects, which lists us as a dependency.
        raise settings_error(path, f"is not valid TOML: {error}") from error
    # People copy the section whole into a file of its own.
    if not is_shared and "tool" not in document.values:
        return document
    if not is_shared:
        document.allow_only(["tool"])
    tools = document.table("tool")
    return tools.table("prefixlint") if "prefixlint" in tools.values else None


def _settings(table: Table, home: Path) -> Settings:
    table.allow_only(KEYS)
    models, ignores, baseline = table.table("models"), table.table("per-file-ignores"), table.string("baseline")
    return Settings(
        path=table.path,
        home=home,
        select=table.strings("select") if "select" in table.values else None,
        extend_select=table.strings("extend-select"),
        ignore=table.strings("ignore"),
        per_file_ignores=frozendict({pattern: ignores.strings(pattern) for pattern in ignores.values}),
        exclude=table.strings("exclude"),
        extend_exclude=table.strings("extend-exclude"),
        pedantic=table.flag("pedantic"),
        fail_on=table.choice("fail-on", FAIL_LEVELS) or "warning",
        baseline=_inside_repository(table, "baseline", baseline, home) if baseline else None,
        knowledge=_knowledge(table, home),
        models=frozendict({name: _model(models.table(name)) for name in models.values}),
    )


def _knowledge(table: Table, home: Path) -> Knowledge:
    changing = frozenset(table.function_names("changing-functions"))
    stable = frozenset(table.function_names("stable-functions"))
    if both := changing & stable:
        table.fail("stable-functions", f"holds `{min(both)}`, which is also in `changing-functions`")
    return Knowledge(
        request_functions=_request_functions(table),
        changing_functions=changing,
        stable_functions=stable,
        default_model=table.string("default-model"),
        source_roots=tuple(_source_root(table, name, home) for name in table.strings("source-roots")),
    )


def _request_functions(table: Table) -> frozendict[str, str]:
    key = "request-functions"
    value = table.values.get(key, [])
    if isinstance(value, list):
        return frozendict(dict.fromkeys(table.function_names(key), APIS[0]))
    if not isinstance(value, dict):
        table.fail(key, "must be a list of dotted names, or a table from dotted name to API")
    functions = {}
    for name, api in _flatten(value):
        if not isinstance(api, str) or api not in APIS:
            table.fail(key, f"gives `{name}` the API `{api}`, which is none of {', '.join(APIS)}")
        functions[table.function_name(key, name)] = api
    return frozendict(functions)


def _flatten(values: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """TOML reads a dotted key without quotes as nested tables."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{rest}", leaf) for rest, leaf in _flatten(value))
        else:
            yield key, value


def _source_root(table: Table, name: str, home: Path) -> str:
    if not os.path.isdir(home / name):
        table.fail("source-roots", f"holds `{name}`, which is not a folder")
    return str(_inside_repository(table, "source-roots", name, home))


def _inside_repository(table: Table, key: str, name: str, home: Path) -> Path:
    if "\0" in name or not (path := (home / name).resolve()).is_relative_to(find_repository(home) or home):
        table.fail(key, f"holds `{name}`, which is outside the repository")
    return path


def _model(table: Table) -> Mapping[str, object]:
    for key, value in table.values.items():
        if key[:1].isdigit() and isinstance(value, dict):
            table.fail(key, "is split at its dot; put the model's id in quotes")
    table.allow_only(MODEL_KEYS)
    table.number("minimum-tokens", whole=True)
    table.number("input-price")
    table.string("like")
    if table.number("read-multiplier") > 1:
        table.fail("read-multiplier", "is a share of the input price, so it must be 1 or less")
    return frozendict(table.values)
