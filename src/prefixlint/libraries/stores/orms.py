"""Django's and SQLAlchemy's objects, as rows of tables.

An ORM has many ways to write, and most are not seen. So only a window is followed, which slides whatever is added.
"""

import ast
import re
from copy import replace
from functools import partial

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.expressions import evaluate
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import dict_of
from prefixlint.evaluate.symbols import member_of
from prefixlint.evaluate.syntax import contains, last_name, root_name
from prefixlint.evaluate.values import (
    MISSING,
    OUTSIDE,
    Builtin,
    FunctionNode,
    Instance,
    Missing,
    Seq,
    Unknown,
    Value,
    known,
    make_key,
)
from prefixlint.libraries.stores.cursors import Result
from prefixlint.libraries.stores.selects import Selection, keep_first, matching, sort_by
from prefixlint.libraries.stores.sql_values import Bindings, NotFollowedError
from prefixlint.libraries.stores.tables import Condition, Row, table_named
from prefixlint.project.source import Located, Source, remembered

_MANAGER = re.compile(r"(\w+)\.objects$|\.(\w+)_set$|\.(message)s$")
_FILTERS = frozenset({"filter", "filter_by", "where", "all", "select_related", "only"})


def create(callee: Unknown, call: Call) -> None:
    """Django's `Message.objects.create(...)`."""
    if manager := _MANAGER.search(callee.name.rpartition(".")[0]):
        _insert(manager[manager.lastindex or 0], {str(k): v for k, v in call.keywords.items.items()}, call)


def add(instance: Instance, call: Call) -> None:
    """SQLAlchemy's `session.add(Message(...))`."""
    _insert(instance.cls.name, instance.fields.copy(), call)


def _insert(model: str, cells: dict[str, Value], call: Call) -> None:
    age = call.run.fresh()
    table = table_named(model.lower(), call.run)
    table.rows.append(Row(Unknown(make_key("row", age), table.name, OUTSIDE), cells, age))


def ordered(callee: Unknown, call: Call) -> Value | Missing:
    """The result of `order_by`, from the chain of calls that leads up to it."""
    frame, bindings = call.place.frame, Bindings(None, call.place)
    if frame.function is None or not _is_cut(frame.source, (call.place.node, frame.function.node)):
        return MISSING
    try:
        model, conditions = _source(callee.parent)
        selection = matching(model.lower(), conditions, bindings)
        sort_by(selection, _order(call), bindings)
    except NotFollowedError:
        return MISSING
    return _query(selection, call.place)


@remembered
def _is_cut(_file: Source, question: tuple[Located, FunctionNode]) -> bool:
    """Whether a function slices or limits a query, on the spot or through a variable."""
    query, function = question
    names, cut = set(), []
    for node in ast.walk(function):
        match node:
            case ast.Assign([ast.Name(name)], value) if contains(value, query):
                names.add(name)
            case ast.Attribute(whole, "limit") | ast.Subscript(whole, ast.Slice(step=None)):
                cut.append(whole)
    return any(contains(whole, query) or root_name(whole) in names for whole in cut)


def _source(query: Unknown | None) -> tuple[str, list[Condition]]:
    if query is None:
        raise NotFollowedError
    if manager := _MANAGER.search(query.name):
        return manager[manager.lastindex or 0], []
    call, callee = query.made_by, query.parent
    if call is None or callee is None:
        raise NotFollowedError
    verb = callee.name.rpartition(".")[2]
    if verb in {"query", "select"} and len(call.args) == 1:
        return getattr(call.args[0], "name", ""), []
    if verb not in _FILTERS:
        raise NotFollowedError
    model, conditions = _source(callee.parent)
    return model, conditions + (_conditions(call) if verb.startswith(("filter", "where")) else [])


def _conditions(call: Call) -> list[Condition]:
    conditions = [Condition(str(column), (value,)) for column, value in call.keywords.items.items()]
    for test in getattr(call.place.node, "args", ()):
        match test:
            case ast.Compare(ast.Attribute(attr=column), [ast.Eq()], [ast.Name() | ast.Attribute() as wanted]):
                conditions.append(Condition(column, (evaluate(wanted, call.place.frame),)))
            case _:
                raise NotFollowedError
    return conditions


def _order(call: Call) -> list[str]:
    """In the words of SQL."""
    if column := known(call.get(0)):
        return [column.removeprefix("-"), "desc" if column.startswith("-") else "asc"]
    match getattr(call.place.node, "args", ()):
        case [ast.Call(ast.Attribute(ast.Attribute(attr=column), "asc" | "desc" as direction), []), *_]:
            return [column, direction]
        case [ast.Call(function, [ast.Attribute(attr=column)]), *_] if last_name(function) in {"asc", "desc"}:
            return [column, last_name(function)]
        case [ast.Attribute(attr=column), *_]:
            return [column]
        case _:
            raise NotFollowedError


def _query(selection: Selection, place: Place) -> Unknown:
    """Both the query and its rows, since Django tells them apart only by use."""
    rows = Result(selection, place, decodes_json=True).plain()
    same = Builtin(lambda _: rows)
    rows.members = {"all": same, "scalars": same, "only": same, "select_related": same}
    rows.members |= {"limit": Builtin(partial(_limit, selection)), "values": Builtin(partial(_values, rows))}
    return rows


def _limit(selection: Selection, call: Call) -> Value:
    if not isinstance(limit := call.get(0), int) or limit <= 0:
        return call.unknown()
    kept = replace(selection, rows=selection.rows.copy())
    keep_first(kept, limit, Bindings(None, call.place))
    return _query(kept, call.place)


def _values(rows: Unknown, call: Call) -> Value:
    names = [name for name in map(known, call.args) if name]
    if not names or rows.samples is None:
        return rows
    records = (row for row in rows.samples.items if type(row) is Unknown)
    return Seq([dict_of({name: member_of(row, name) for name in names}, call.span) for row in records], span=call.span)
