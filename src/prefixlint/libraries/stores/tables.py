"""The rows of a table, as far as one run knows them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from prefixlint.evaluate.run import Run
from prefixlint.evaluate.symbols import is_symbolic, member_of, slot_of
from prefixlint.evaluate.values import Unknown, Value
from prefixlint.libraries.stores.schemas import Schema, schema_in


class Condition(NamedTuple):
    """A column holds one of some values, or none of them."""

    column: str
    options: tuple[Value, ...]
    is_negated: bool = False

    @property
    def identity(self) -> Hashable:
        return self.column, tuple(map(slot_of, self.options)), self.is_negated


@dataclass(eq=False)
class Row:
    unseen: Unknown
    """Stands for the columns that were not written."""
    cells: dict[str, Value] = field(default_factory=dict)
    age: int = 0
    """Higher for a later row. One that was there before the run has none above zero."""

    def cell(self, column: str) -> Value:
        return self.cells[column] if column in self.cells else member_of(self.unseen, column)

    def meets(self, conditions: Sequence[Condition]) -> bool:
        return all(map(self._meets, conditions))

    def _meets(self, condition: Condition) -> bool:
        slots = list(map(slot_of, condition.options))
        if condition.column not in self.cells:
            # A column that is left out usually starts as null, zero or false.
            return any(slot in (None, 0) for slot in slots) != condition.is_negated
        slot = slot_of(self.cells[condition.column])
        if slot not in slots and is_symbolic(slot) and condition.column == "role":
            return True
        return (slot in slots) != condition.is_negated


@dataclass
class Table:
    name: str
    schema: Schema
    rows: list[Row] = field(default_factory=list)
    """Those that this run added."""
    updated: list[Row] = field(default_factory=list)
    """Rows from before the run, known only by how they were picked and what was set."""
    emptied: list[set[Hashable]] = field(default_factory=list)
    """The conditions of each `DELETE`."""
    may_hold_duplicates: bool = False
    """A row may have replaced another, by a key that is not known."""

    def has_older_rows(self, conditions: Sequence[Condition]) -> bool:
        identities = {condition.identity for condition in conditions}
        return not any(deleted <= identities for deleted in self.emptied)


def table_named(name: str, run: Run) -> Table:
    if ("table", name) not in run.memory:
        run.memory["table", name] = Table(name, schema_in(run.project, name))
    table: Table = run.memory["table", name]
    return table
