"""Who answers at an address. The SDK and the model's name together still do not prove it."""

import re
from enum import Enum, auto

from prefixlint.cache.models import family_of
from prefixlint.request import Family


class Host(Enum):
    MAKER = auto()
    """The model's maker, or a cloud that serves it by the maker's rules."""
    UNSEEN = auto()
    """Set in a way that cannot be read, so it may be a gateway that translates markers."""
    OPENROUTER = auto()
    DEEPSEEK = auto()
    CLAUDE_AS_OPENAI = auto()
    """Anthropic's OpenAI-compatible endpoint, which caches nothing."""
    OTHER = auto()


HOSTS_BY_PROVIDER = {"deepseek": Host.DEEPSEEK, "openrouter": Host.OPENROUTER, "litellm": Host.UNSEEN, "": Host.UNSEEN}
"""For frameworks that take a provider by name."""
_ADDRESSES = (
    ("openrouter.ai", Host.OPENROUTER),
    ("deepseek.com", Host.DEEPSEEK),
    ("api.anthropic.com", Host.CLAUDE_AS_OPENAI),
    ("api.openai.com", Host.MAKER),
    (".azure.com", Host.MAKER),
    (".googleapis.com", Host.MAKER),
)
_NAMES_A_HOST = re.compile(r"//\w")


def host_at(url: str) -> Host:
    """`url` holds the known parts of an address that the program sets."""
    other = Host.OTHER if _NAMES_A_HOST.search(url) else Host.UNSEEN
    return next((host for address, host in _ADDRESSES if address in url), other)


def family_at(host: Host, model: str) -> Family:
    if host is Host.DEEPSEEK:
        return Family.AUTOMATIC
    return Family.UNKNOWN if host in {Host.OTHER, Host.CLAUDE_AS_OPENAI} else family_of(model)
