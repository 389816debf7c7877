"""The arguments of one call."""

from msgspec import Struct, field

from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.run import Run
from prefixlint.evaluate.symbols import derived, key_of
from prefixlint.evaluate.values import MISSING, UNMODELLED, Dict, Missing, Text, Unknown, Value, derive_key, literal
from prefixlint.span import Span
lazy from prefixlint.evaluate.calls import call_value
lazy from prefixlint.evaluate.iteration import items_of


class Call(Struct, eq=False):
    place: Place
    args: list[Value] = []
    keywords: Dict = field(default_factory=Dict)

    @property
    def run(self) -> Run:
        return self.place.frame.run

    @property
    def span(self) -> Span:
        return self.place.span

    @property
    def values(self) -> list[Value]:
        return [*self.args, *self.keywords.items.values()]

    def find(self, index: int | None, name: str = "") -> Value | Missing:
        if index is not None and index < len(self.args):
            return self.args[index]
        return self.keywords.items.get(name, MISSING)

    def get(self, index: int | None, name: str = "", default: Value = None) -> Value:
        value = self.find(index, name)
        return default if value is MISSING else value

    def items(self, index: int | None = 0, name: str = "") -> list[Value]:
        value = self.find(index, name)
        return [] if value is MISSING else items_of(value, self.place).items

    def text(self, text: str) -> Text:
        return literal(text, self.span)

    def invoke(self, function: Value, *args: Value, keywords: Dict | None = None) -> Value:
        """Call a value as if from the same place."""
        return call_value(function, Call(self.place, list(args), keywords or Dict()))

    def unknown(self, reason: str = UNMODELLED) -> Unknown:
        """A result of which nothing is known, except that the same arguments give it again."""
        span = self.span
        return Unknown(derive_key(span, map(key_of, self.values)), "", reason, span)

    def derived(self, *others: Value, kind: str = "") -> Unknown:
        """A result that changes when the arguments, or the others, do."""
        return derived(f"{self.span.line}:{self.span.column}", [*others, *self.values], self.span, kind)
