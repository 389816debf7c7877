"""One module for each SDK or framework. It says what its calls look like, and turns each into a `Request`."""

from collections.abc import Iterable

from prefixlint.apis import anthropic, bedrock, gemini, http, litellm, openai, other_chats
from prefixlint.apis.entrances import DECLARED, ENTRANCES
from prefixlint.apis.frameworks.catalogue import FRAMEWORKS, framework_entrances
from prefixlint.project.project import Project

__all__ = ["anthropic", "bedrock", "gemini", "http", "litellm", "load", "openai", "other_chats"]


def load(project: Project, other_words: Iterable[bytes] = ()) -> None:
    """Get ready for the frameworks that a project imports. Other projects never pay for them."""
    project.search_for([*(each.word for each in DECLARED), *(each.word for each in FRAMEWORKS), *other_words])
    found = list(framework_entrances(project))
    ENTRANCES[:] = [*DECLARED, *found]
