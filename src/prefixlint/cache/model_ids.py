"""The many spellings of a model's id."""

import re
from typing import NamedTuple

# Bedrock writes `[geo.]maker.name`, and an ARN may end in the same.
_BEDROCK_HEAD = re.compile(r"(?:[a-z-]+\.)?(?:anthropic|amazon|openai)\.")
_BEDROCK_ROUTE = re.compile(r"(?:^|[/:])bedrock(?:[_-][a-z]+)?[/:]")
_PROVIDER_HEAD = re.compile(r"^(?:[a-z_-]+:)+(?=.*[\d-])")
_VARIANT_TAIL = re.compile(r"[:@\[].*")
_BEDROCK_VERSION = re.compile(r"-v\d+$")
_SNAPSHOT_TAIL = re.compile(r"-(?:20\d{6}|20\d\d-\d\d-\d\d|latest)$")
_GPT_VERSION = re.compile(r"gpt-(\d+)(?:\.(\d+))?")


class ModelName(NamedTuple):
    name: str
    """As its maker spells it."""
    is_on_bedrock: bool

    @property
    def undated(self) -> str:
        return _SNAPSHOT_TAIL.sub("", self.name)


def parse_id(model_id: str) -> ModelName:
    """Take off what routers, frameworks and clouds put around a model's name."""
    spelled = model_id.strip().lower()
    name = _PROVIDER_HEAD.sub("", spelled.rpartition("/")[2])
    is_on_bedrock = bool(_BEDROCK_ROUTE.search(spelled))
    if head := _BEDROCK_HEAD.match(name):
        name, is_on_bedrock = name[head.end() :], True
    name = _VARIANT_TAIL.sub("", name)
    if name.startswith(("claude", "nova")):
        # OpenRouter writes versions with dots.
        name = _BEDROCK_VERSION.sub("", name).replace(".", "-")
    return ModelName(name, is_on_bedrock)


def gpt_version(name: str) -> tuple[int, int] | None:
    if not (found := _GPT_VERSION.search(name)):
        return None
    major = int(found[1])
    # Azure leaves the dot out, as in `gpt-35-turbo`.
    return divmod(major, 10) if major >= 30 else (major, int(found[2] or 0))
