"""What `CREATE TABLE` says of a table."""

import re
from typing import NamedTuple

from prefixlint.libraries.stores.sql_terms import Terms, split, terms_of, words
from prefixlint.project.memory import TextOf
from prefixlint.project.project import Project

_LONGEST_DEFINITION = 4000
_CONSTRAINTS = frozenset({"primary", "unique", "foreign", "check", "constraint", "index"})


class Schema(NamedTuple):
    columns: tuple[str, ...] = ()
    keys: tuple[tuple[str, ...], ...] = ()
    """Each set of columns that no two rows share."""
    jsonb: frozenset[str] = frozenset()


def schema_from(body: Terms) -> Schema:
    columns, jsonb = [], set()
    keys: list[tuple[str, ...]] = []
    for definition in split(body, ","):
        name, *rest = words(definition) or ["check"]
        is_key = not {"primary", "unique"}.isdisjoint((name, *rest))
        if name not in _CONSTRAINTS:
            columns.append(name)
            keys += [(name,)] if is_key else []
            jsonb |= {name} if "jsonb" in rest else set()
        elif is_key:
            keys += [tuple(words(term)) for term in definition if isinstance(term, list)][:1]
    return Schema(tuple(columns), tuple(keys), frozenset(jsonb))


def schema_in(project: Project, table: str) -> Schema:
    """Tables are often made by code that is far from any request, so the definition is looked for as text."""
    start = re.compile(rb"(?i)create table\s+(?:if not exists\s+)?(?:\w+\.)?%b\s*(?=\()" % re.escape(table.encode()))
    for path in (*project.mentioning(b"CREATE TABLE"), *project.mentioning(b"create table")):
        project.memory.reads.add(TextOf(path))
        if found := start.search(data := project.contents[path]):
            code = data[found.end() : found.end() + _LONGEST_DEFINITION].decode(errors="replace")
            body = terms_of(re.sub(r"""["']|\\n""", " ", code))[0]
            assert isinstance(body, list)
            return schema_from(body)
    return Schema()
