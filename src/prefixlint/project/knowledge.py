"""What users tell us about their own code, under `[tool.prefixlint]`."""

from typing import NamedTuple


class Knowledge(NamedTuple):
    """Functions go by their dotted names, such as `myapp.llm.ask` or `myapp.llm.Client.ask`."""

    request_functions: frozendict[str, str] = frozendict()
    """Each function that sends a request, with the API whose arguments it takes, such as `anthropic.messages`."""
    changing_functions: frozenset[str] = frozenset()
    stable_functions: frozenset[str] = frozenset()
    default_model: str | None = None
    source_roots: tuple[str, ...] = ()
    """Absolute folders in which imports are also looked up."""
