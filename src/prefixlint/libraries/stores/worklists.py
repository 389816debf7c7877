"""Rows that are picked by a status which the program itself sets, such as open to-dos, change as it works."""

import re

from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import samples_of
from prefixlint.evaluate.values import Unknown
from prefixlint.libraries.stores.selects import Selection
from prefixlint.libraries.stores.tables import Row, table_named
from prefixlint.request import Kind

_BY_STATUS = re.compile(
    r"(?is)\s*select\s.*?\sfrom\s+(\w+)\s+where\s[^;]*?\b(status|state|done|completed)\s*(?:=|!=|in\b)"
)


def open_work(sql: str, place: Place, followed: Selection | None = None) -> Selection | None:
    """A guess, for a table whose updates lie off the road. Otherwise the selection that was followed stands."""
    query = _BY_STATUS.match(sql)
    if query is None or (followed and (followed.table.rows or followed.table.updated)):
        return followed
    name, column = query.groups()
    table = table_named(name.lower(), place.run)
    update = re.compile(rb"(?i)update\s+%b\s+set\s+%b\s*=" % (name.encode(), column.encode()))
    if not place.frame.source.scan(_matches, update):
        return followed
    unseen = place.changing(Kind.STATE)
    unseen.name = table.name
    unseen.origins = (unseen.origins[0]._replace(label=f"SELECT ... FROM {name}", guessed=True),)
    rows = [Row(each) for each in samples_of(unseen, place).items if type(each) is Unknown]
    return Selection(table, unseen, [], rows, [])


def _matches(data: bytes, pattern: re.Pattern[bytes]) -> bool:
    return pattern.search(data) is not None
