"""State that a program writes and reads back. A store holds what cannot be seen, and then what this run has written.

Only the ways in are loaded at the start. A project that uses no store never pays for the rest.
"""

import re

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.registry import matcher, model
from prefixlint.evaluate.values import MISSING, Instance, Missing, Text, Unknown, Value
lazy from prefixlint.libraries.stores.cursors import run_sql
lazy from prefixlint.libraries.stores.jsonb import Document
lazy from prefixlint.libraries.stores.keys import run_command
lazy from prefixlint.libraries.stores.orms import add, create, ordered

_KEY_STORE = re.compile(r"redis|valkey|memcache|diskcache|django\.core\.cache", re.IGNORECASE)
_ONLY_IN_REDIS = ("rpush", "lpush", "lpop", "rpop", "lrange", "ltrim", "hset", "hget", "hgetall", "hincrby", "smembers")


@matcher(
    *("execute", "executemany", "executescript", "execute_fetchall", "exec_driver_sql"),
    *("fetch", "fetchrow", "fetchval", "fetch_all", "fetch_one", "fetch_val"),
)
def _sql(callee: Unknown, call: Call) -> Value | Missing:
    """A connection is known by being handed SQL, so it does not matter which driver or pool made it."""
    query = call.get(0, "query")
    return run_sql(callee, query, call) if type(query) is Text else MISSING


@matcher("create", "acreate")
def _create_row(callee: Unknown, call: Call) -> Missing:
    if ".objects." in callee.name or "_set." in callee.name:
        create(callee, call)
    return MISSING


@matcher("add")
def _add_row(_callee: Unknown, call: Call) -> Missing:
    row = call.get(0)
    if type(row) is Instance and (row.cls.external_bases or "__tablename__" in row.cls.namespace.writers):
        add(row, call)
    return MISSING


@matcher("order_by")
def _ordered(callee: Unknown, call: Call) -> Value | Missing:
    return ordered(callee, call)


@matcher("execute", "exec", "scalars")
def _rows_of_query(_callee: Unknown, call: Call) -> Value | Missing:
    """A query that is followed already stands for its rows."""
    query = call.get(0)
    return query if type(query) is Unknown and query.samples and "limit" in (query.members or ()) else MISSING


@model("sqlalchemy.text", "sqlalchemy.sql.text", "sqlmodel.text")
def _sql_text(call: Call) -> Value:
    return call.get(0, "text")


@model("psycopg.types.json.Jsonb")
def _jsonb(call: Call) -> Value:
    return Document(call.get(0, "obj"), is_binary=True)


@model("psycopg.types.json.Json", "psycopg2.extras.Json")
def _json(call: Call) -> Value:
    return Document(call.get(0, "obj"), is_binary=False)


@matcher(*_ONLY_IN_REDIS, "get", "set", "setex", "delete", "incr", "incrby", "decr", "decrby")
def _key_command(callee: Unknown, call: Call) -> Value | Missing:
    client, _, command = callee.name.rpartition(".")
    is_store = command in _ONLY_IN_REDIS or _KEY_STORE.search(client)
    return run_command(command, call) if is_store and call.args else MISSING
