"""`INSERT`, `UPDATE`, `DELETE` and `CREATE TABLE`."""

from prefixlint.evaluate.symbols import slot_of
from prefixlint.evaluate.values import OUTSIDE, Unknown, Value, make_key
from prefixlint.libraries.stores.jsonb import stored
from prefixlint.libraries.stores.schemas import schema_from
from prefixlint.libraries.stores.selects import older_rows, select
from prefixlint.libraries.stores.sql_terms import Parameter, Terms, clauses, split, words
from prefixlint.libraries.stores.sql_values import Bindings, NotFollowedError
from prefixlint.libraries.stores.tables import Condition, Row, Table, table_named
from prefixlint.request import Kind


def write(terms: Terms, bindings: Bindings) -> None:
    run = bindings.place.run
    match terms:
        case ["insert" | "replace", *_]:
            _insert(clauses(terms, ("into", "values", "conflict", "duplicate", "set", "where", "returning")), bindings)
        case ["update", str(name), *_]:
            _update(table_named(name, run), clauses(terms, ("set", "where", "returning")), bindings)
        case ["delete", "from", str(name), *_]:
            _delete(table_named(name, run), clauses(terms, ("where", "returning")).get("where", []), bindings)
        case ["create", "table", *_, str(name), list(body)]:
            table_named(name, run).schema = schema_from(body)


def _insert(parts: dict[str, Terms], bindings: Bindings) -> None:
    match parts.get("into"):
        case [str(name), *listed]:
            table = table_named(name, bindings.place.run)
        case _:
            raise NotFollowedError
    columns = next((words(term) for term in listed if isinstance(term, list)), table.schema.columns)
    for group in parts.get("values", []):
        if isinstance(group, list) and len(given := split(group, ",")) == len(columns):
            cells = {name: _cell(table, name, each, bindings) for name, each in zip(columns, given, strict=True)}
            _add(table, cells, parts, bindings)


def _add(table: Table, cells: dict[str, Value], parts: dict[str, Terms], bindings: Bindings) -> None:
    conflict = parts.get("conflict", [])
    keys = [tuple(words(term)) for term in conflict[:1] if isinstance(term, list)] or table.schema.keys
    key = next((key for key in keys if cells.keys() >= set(key)), ())
    picked = [Condition(column, (cells[column],)) for column in key]
    row = next((row for row in (*table.updated, *table.rows) if key and row.meets(picked)), None)
    is_replacing = "replace" in parts[""] or "set" in parts or "duplicate" in parts
    # A row with a fixed key may be there from before the run.
    may_be_there = row or all(isinstance(slot_of(cells[column]), (str, int)) for column in key)
    if may_be_there and ("ignore" in parts[""] or "nothing" in conflict):
        return
    if row is None or not is_replacing:
        age = bindings.place.run.fresh()
        unseen = older_rows(table, picked, bindings) if key else Unknown(make_key("row", age), table.name, OUTSIDE)
        table.rows.append(row := Row(unseen, cells.copy(), age))
        table.may_hold_duplicates |= is_replacing and not keys
    if "set" in parts:
        _assign(table, row, parts["set"], bindings, cells)
    else:
        row.cells |= cells


def _update(table: Table, parts: dict[str, Terms], bindings: Bindings) -> None:
    conditions = bindings.conditions(parts.get("where", []))
    rows = [row for row in (*table.updated, *table.rows) if row.meets(conditions)]
    if not rows:
        cells = {each.column: each.options[0] for each in conditions if len(each.options) == 1 and not each.is_negated}
        rows.append(Row(older_rows(table, conditions, bindings), cells))
        table.updated += rows
    for row in rows:
        _assign(table, row, parts.get("set", []), bindings, {})


def _assign(table: Table, row: Row, assignments: Terms, bindings: Bindings, excluded: dict[str, Value]) -> None:
    for assignment in split(assignments, ","):
        match assignment:
            case [str(column), "=", str(source)] if source.removeprefix("excluded.") in excluded:
                row.cells[column] = excluded[source.removeprefix("excluded.")]
            case [str(column), "=", source, "+" | "-", *_] if source == column:
                row.cells[column] = counter = bindings.place.changing(Kind.STATE)
                counter.name = f"{table.name}.{column}"
                counter.origins = (counter.origins[0]._replace(label=counter.name),)
            case [str(column), "=", *terms]:
                row.cells[column] = _cell(table, column, terms, bindings)


def _cell(table: Table, column: str, terms: Terms, bindings: Bindings) -> Value:
    try:
        value = bindings.value(terms)
    except NotFollowedError:
        return Unknown(make_key("cell", bindings.place.run.fresh()), f"{table.name}.{column}", OUTSIDE)
    match terms:
        case [Parameter(is_jsonb=True)] | ["cast", [_, "as", "jsonb"]]:
            return stored(value, bindings.place, is_jsonb=True)
        case _:
            return stored(value, bindings.place, is_jsonb=column in table.schema.jsonb)


def _delete(table: Table, where: Terms, bindings: Bindings) -> None:
    match where:
        case [*tests, str(), "not", "in", list(newest)] if newest[:1] == ["select"]:
            conditions, selection = bindings.conditions(tests), select(newest, bindings)
            kept = selection.rows
        case _:
            conditions, kept = bindings.conditions(where), []
    table.rows = [row for row in table.rows if row in kept or not row.meets(conditions)]
    table.updated = [row for row in table.updated if not row.meets(conditions)]
    if all(row.age > 0 for row in kept):
        table.emptied.append({condition.identity for condition in conditions})
