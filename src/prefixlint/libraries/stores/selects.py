"""`SELECT`: which rows come back, and in which order."""

import re
from dataclasses import dataclass

from prefixlint.evaluate.iteration import samples_of
from prefixlint.evaluate.values import OUTSIDE, Seq, Unknown, make_key
from prefixlint.evaluate.windows import narrowed
from prefixlint.libraries.stores.sql_terms import Terms, clauses, split, words
from prefixlint.libraries.stores.sql_values import Bindings, NotFollowedError
from prefixlint.libraries.stores.tables import Condition, Row, Table, table_named
from prefixlint.request import Happening, Kind, Origin

_CLAUSES = ("select", "from", "where", "order", "limit", "for")
_NOT_FOLLOWED = ("join", "group", "union", "distinct", "offset")
_GROWS_WITH_TIME = re.compile(r"(?:^|_)(?:rowid|id|pk|seq\w*|ts|at|n|no|num\w*|idx|index|pos\w*|turn)$|time|date|creat")


@dataclass
class Selection:
    table: Table
    unseen: Unknown
    """Stands for the rows that were there before the run."""
    conditions: list[Condition]
    rows: list[Row]
    columns: list[tuple[str, str]]
    """The name in the result, and the name in the table."""
    is_sorted: bool = False
    shuffle: Origin | None = None

    def first(self) -> Row:
        """The row of a query that expects only one."""
        if self.is_sorted:
            return self.rows[0] if self.rows else Row(self.unseen)
        known = [row for row in self.table.updated if row.meets(self.conditions)]
        known += [row for row in self.rows if row.age > 0]
        return known[-1 if self.table.may_hold_duplicates else 0] if known else Row(self.unseen)


def select(terms: Terms, bindings: Bindings) -> Selection:
    parts = clauses(terms, (*_CLAUSES, *_NOT_FOLLOWED))
    if not parts.keys().isdisjoint(_NOT_FOLLOWED):
        raise NotFollowedError
    match parts.get("from"):
        case [list(inner), *_] if "where" not in parts:
            selection = select(inner, bindings)
        case [str(name), *alias] if "," not in alias:
            selection = matching(name, bindings.conditions(parts.get("where", [])), bindings)
        case _:
            raise NotFollowedError
    if parts.get("select") != ["*"]:
        selection.columns = list(map(_column, split(parts.get("select", []), ",")))
    if "order" in parts:
        sort_by(selection, words(parts["order"])[1:], bindings)
    if "limit" in parts and isinstance(limit := bindings.value(parts["limit"]), int) and limit > 0:
        keep_first(selection, limit, bindings)
    return selection


def older_rows(table: Table, conditions: list[Condition], bindings: Bindings) -> Unknown:
    key = make_key("table", table.name, frozenset(condition.identity for condition in conditions))
    return Unknown(key, table.name, OUTSIDE, bindings.place.span)


def matching(name: str, conditions: list[Condition], bindings: Bindings) -> Selection:
    run = bindings.place.run
    table = table_named(name, run)
    unseen = older_rows(table, conditions, bindings)
    has_older = table.has_older_rows(conditions) and run.facts.get(unseen.key) is not False
    older = [each for each in samples_of(unseen, bindings.place).items if has_older and type(each) is Unknown]
    rows = [Row(each, age=age) for age, each in enumerate(older, -len(older))]
    rows += [row for row in table.rows if row.meets(conditions)]
    return Selection(table, unseen, conditions, rows, [(column, column) for column in table.schema.columns])


def _column(terms: Terms) -> tuple[str, str]:
    match terms:
        case [str(column)] if column.isidentifier():
            return column, column
        case [str(column), "as", str(alias)]:
            return alias, column
        case _:
            raise NotFollowedError


def sort_by(selection: Selection, order: list[str], bindings: Bindings) -> None:
    column, *rest = order or [""]
    if column in {"random", "rand"}:
        selection.shuffle = bindings.place.origin(Kind.ORDER)
    elif _GROWS_WITH_TIME.search(column):
        selection.rows.sort(key=lambda row: row.age, reverse=rest[:1] == ["desc"])
    else:
        raise NotFollowedError
    selection.is_sorted = True


def keep_first(selection: Selection, limit: int, bindings: Bindings) -> None:
    """The newest rows of a table that grows are a sliding window."""
    rows, place = selection.rows, bindings.place
    if rows and rows[0].age > rows[-1].age:
        limit = -narrowed(slice(-limit, None), Seq([row.unseen for row in rows]), place).start
        if len(rows) > limit > 1 and rows[0].age > 0:
            place.run.note(Happening.CUT, place.span)
    del rows[limit:]
