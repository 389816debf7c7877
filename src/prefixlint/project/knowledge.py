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

    def spelling_of(self, module: str, name: str) -> str:
        """The settings may name a function by a package that re-exports it, or from a namespace package above it."""
        for told in (*self.request_functions, *self.changing_functions, *self.stable_functions):
            package = told.removesuffix(f".{name}")
            if package != told and (f"{module}.".startswith(f"{package}.") or package.endswith(f".{module}")):
                return told
        return f"{module}.{name}"
