"""One module for each SDK or framework. It says what its calls look like, and turns each into a `Request`."""

from prefixlint.apis import anthropic, http, litellm, openai
from prefixlint.apis.entrances import DECLARED, ENTRANCES
from prefixlint.apis.frameworks.catalogue import framework_entrances
from prefixlint.project.project import Project

__all__ = ["anthropic", "http", "litellm", "load", "openai"]


def load(project: Project) -> None:
    """Get ready for the frameworks that a project imports. Other projects never pay for them."""
    found = list(framework_entrances(project))
    ENTRANCES[:] = [*DECLARED, *found]
