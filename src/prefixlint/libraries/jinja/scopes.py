"""What a template can see while it is rendered."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from jinja2 import nodes

from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import dict_of
from prefixlint.evaluate.names import external
from prefixlint.evaluate.symbols import member_of
from prefixlint.evaluate.values import UNRESOLVED, Builtin, Dict, Text, Unknown, Value, make_key
from prefixlint.libraries.dicts import new_dict
from prefixlint.libraries.jinja.parsing import Parsed

if TYPE_CHECKING:
    from prefixlint.libraries.jinja.environments import Environment

UNDEFINED = Text((), "")
"""Like Jinja's own, it is false, prints as nothing and has no items. It is told by its identity."""


@dataclass(slots=True)
class Scope:
    environment: Environment
    variables: Dict
    caller: Place
    """The Python call that renders."""
    parsed: Parsed
    names: ChainMap[str, Value] = field(default_factory=ChainMap)
    blocks: dict[str, list[tuple[nodes.Block, Parsed]]] = field(default_factory=dict)
    """The definitions of each block, the most derived first."""
    active: list[int] = field(default_factory=list)
    """The identities of the templates, blocks and macros that are under way."""
    parent: Parsed | Text | None = None
    """What the template extends, which is printed in its stead."""

    @contextmanager
    def entering(self, node: nodes.Node) -> Iterator[None]:
        self.active.append(id(node))
        try:
            yield
        finally:
            self.active.pop()

    def inner(self, names: dict[str, Value] | None = None) -> Scope:
        return replace(self, names=self.names.new_child(names))

    def place(self, node: nodes.Node) -> Place:
        return self.parsed.document.place(node, self.caller)

    def exports(self) -> Dict:
        return dict_of(self.names.maps[0], self.caller.span)

    def read(self, name: str) -> Value:
        if name in self.names:
            return self.names[name]
        mappings = self.variables, self.environment.globals
        for mapping in mappings:
            if name in mapping.items:
                return mapping.items[name]
        if name in {"dict", "namespace"}:
            return Builtin(new_dict)
        if name == "range":
            return external(name, self.caller.run)
        for mapping in mappings:
            if mapping.rest is not None:
                return member_of(mapping.rest, name)
        if any(mapping.has_escaped or mapping.symbols for mapping in mappings):
            return Unknown(make_key(self.caller.span, name), name, UNRESOLVED)
        return UNDEFINED
