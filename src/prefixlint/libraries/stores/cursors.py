"""How database drivers take a statement and hand back its rows."""

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import dict_of
from prefixlint.evaluate.symbols import key_of
from prefixlint.evaluate.values import (
    MISSING,
    Builtin,
    Dict,
    Missing,
    Native,
    Seq,
    Text,
    Unknown,
    Value,
    derive_key,
)
from prefixlint.libraries.stores.jsonb import loaded
from prefixlint.libraries.stores.selects import Selection, select
from prefixlint.libraries.stores.sql_terms import split, terms_of
from prefixlint.libraries.stores.sql_values import Bindings, NotFollowedError
from prefixlint.libraries.stores.tables import Row
from prefixlint.libraries.stores.worklists import open_work
from prefixlint.libraries.stores.writes import write

_VERBS = ("select", "insert", "replace", "update", "delete", "create", "pragma", "begin", "--")
_FETCHES = ("fetchall", "fetchone")
_HIDDEN = "\N{REPLACEMENT CHARACTER}"
_AT_ONCE = {
    **dict.fromkeys(("fetch", "fetch_all", "execute_fetchall"), "all"),
    **dict.fromkeys(("fetchrow", "fetch_one"), "first"),
    **dict.fromkeys(("fetchval", "fetch_val"), "scalar"),
}


class Result(Native):
    """Rows are unknowns with known members, so that the program's path for "nothing found" stays open."""

    def __init__(self, selection: Selection, place: Place, *, decodes_json: bool) -> None:
        self.selection = selection
        self.place = place
        self.decodes_json = decodes_json
        self.is_scalars = False

    def plain(self) -> Unknown:
        selection = self.selection
        if selection.table.may_hold_duplicates:
            return self.place.unknown(selection.unseen.reason, selection.table.name)
        written = [row.unseen.key for row in selection.rows if row.age > 0]
        rows = self._version(selection.unseen, written)
        rows.samples = Seq(list(map(self._record, selection.rows)), span=self.place.span, order=selection.shuffle)
        return rows

    def method_all(self, _call: Call) -> Value:
        return self.plain()

    def method_first(self, _call: Call) -> Value:
        return self._record(self.selection.first())

    def method_scalar(self, call: Call) -> Value:
        return self.method_scalars(call).method_first(call)

    def method_scalars(self, _call: Call) -> Result:
        self.is_scalars = True
        return self

    def method_mappings(self, _call: Call) -> Value:
        return self

    method_fetchall = method_all
    method_fetchone = method_one = method_one_or_none = method_first
    method_scalar_one = method_scalar_one_or_none = method_scalar

    def _record(self, row: Row) -> Value:
        columns = self.selection.columns or [(column, column) for column in row.cells]
        named = {name: loaded(row.cell(column), self.place, decodes_json=self.decodes_json) for name, column in columns}
        if self.is_scalars and self.selection.columns:
            return next(iter(named.values()))
        record = self._version(row.unseen, list(map(key_of, named.values())) if row.cells else [])
        record.members = {"_mapping": dict_of(named, self.place.span)}
        record.members.update(named.items())
        record.written = dict.fromkeys(named, self.place.span)
        if self.selection.columns:
            record.samples = Seq(list(named.values()), "tuple")
            record.members.update(enumerate(named.values()))
        return record

    def _version(self, unseen: Unknown, written: list[int]) -> Unknown:
        """What was decided of a store before it was written to does not hold afterwards."""
        key = derive_key("written", [unseen.key, *written]) if written else unseen.key
        version = Unknown(key, unseen.name, unseen.reason, self.place.span, unseen.origins, roles=unseen.roles)
        version.default = True if written else MISSING
        return version


def run_sql(callee: Unknown, query: Text, call: Call) -> Value | Missing:
    """`MISSING` for all but a `SELECT` that is followed."""
    sql = "".join(_HIDDEN if part.text is None else part.text for part in query.parts)
    if not sql.lstrip().lower().startswith(_VERBS):
        return MISSING
    name = callee.name.rpartition(".")[2]
    selection = _run(sql, call.items(1) if name == "executemany" else [_parameters(sql, call)], call.place)
    result = Result(selection, call.place, decodes_json=name not in _AT_ONCE) if selection else None
    if name in _AT_ONCE:
        return getattr(result, "method_" + _AT_ONCE[name])(call) if result else MISSING
    if callee.parent:
        _leave_in_cursor(callee.parent, result)
    return result or MISSING


def _parameters(sql: str, call: Call) -> Value:
    """asyncpg takes them one by one. The others take one sequence or mapping."""
    if "$1" in sql:
        return Seq(call.args[1:], "tuple")
    return next(iter(call.values[1:]), Dict())


def _run(sql: str, parameter_sets: list[Value], place: Place) -> Selection | None:
    try:
        for statement in split(terms_of(sql), ";"):
            for parameters in parameter_sets:
                place.run.step()
                if statement[0] == "select":
                    return open_work(sql, place, select(statement, Bindings(parameters, place)))
                write(statement, Bindings(parameters, place))
    except NotFollowedError:
        return open_work(sql, place)
    return None


def _leave_in_cursor(cursor: Unknown, result: Result | None) -> None:
    cursor.members = {name: member for name, member in (cursor.members or {}).items() if name not in _FETCHES}
    cursor.samples = result.plain().samples if result else None
    for name in _FETCHES if result else ():
        cursor.members[name] = Builtin(getattr(result, "method_" + name))
