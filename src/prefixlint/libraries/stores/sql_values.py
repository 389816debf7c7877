"""The values and conditions in a statement."""

from typing import NamedTuple

from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.subscripts import get_item
from prefixlint.evaluate.values import Value, literal
from prefixlint.libraries.stores.sql_terms import Constant, Parameter, Terms, split
from prefixlint.libraries.stores.tables import Condition
from prefixlint.request import Kind


class NotFollowedError(Exception):
    """The statement says more than is understood, so what it reads is unknown and what it writes is not kept."""


class Bindings(NamedTuple):
    """The parameters that come with a statement."""

    given: Value
    place: Place

    def value(self, terms: Terms) -> Value:
        match terms:
            case [Parameter(key)] | ["cast", [Parameter(key), "as", _]]:
                return get_item(self.given, literal(key) if isinstance(key, str) else key, self.place)
            case [Constant(constant)]:
                return literal(constant, self.place.span) if isinstance(constant, str) else constant
            case ["current_timestamp"] | ["now", []] | ["datetime", [Constant("now")]]:
                return self.place.changing(Kind.CLOCK)
            case _:
                raise NotFollowedError

    def conditions(self, where: Terms) -> list[Condition]:
        return [self._condition(test) for test in split(where, "and")]

    def _condition(self, test: Terms) -> Condition:
        match test:
            case [str(column), "in", list(options)] | [str(column), "not", "in", list(options)]:
                return Condition(column, tuple(map(self.value, split(options, ","))), "not" in test)
            case [str(column), "!=" | "<>", other] | [str(column), "is", "not", other]:
                return Condition(column, (self.value([other]),), is_negated=True)
            case [str(column), "=" | "is", other]:
                return Condition(column, (self.value([other]),))
            case ["not", str(column)]:
                return Condition(column, (0,))
            case _:
                raise NotFollowedError
