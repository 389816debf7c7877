import pytest

WINDOW, STATE = ["history-rewritten"], ["changing-state-in-prefix"]

SAVES_FIRST = """
import sqlite3
db = sqlite3.connect("chat.db")

def turn(thread, text):
    db.execute("INSERT INTO {table} (thread, role, body) VALUES (?, 'user', ?)", (thread, text))
    rows = {rows}
    answer = chat([{{"role": role, "content": body}} for role, body in rows])
    db.execute("INSERT INTO {table} (thread, role, body) VALUES (?, ?, ?)", (thread, "assistant", answer))
    {after}
"""
LOADS_FIRST = """
import sqlite3

def turn(thread, text):
    db = sqlite3.connect("chat.db")
    rows = {rows}
    history = [{{"role": row["role"], "content": row["body"]}} for row in rows] if rows else []
    answer = chat([*history, {{"role": "user", "content": text}}])
    pair = [(thread, "user", text), (thread, "assistant", answer)]
    db.executemany("insert into {table} (thread, role, body) values (?, ?, ?)", pair)
    {after}
"""
SELECT = "SELECT role, body FROM {table} WHERE thread = ?"
TRIM = "DELETE FROM {table} WHERE thread = ? AND id NOT IN (SELECT id FROM {table} ORDER BY id DESC LIMIT 40)"


@pytest.mark.parametrize("table", ["messages", "line"])
@pytest.mark.parametrize("program", [SAVES_FIRST, LOADS_FIRST], ids=["saves first", "loads first"])
@pytest.mark.parametrize(
    ("rows", "after", "expected"),
    [
        (f"db.execute('{SELECT} ORDER BY id', (thread,)).fetchall()", "", []),
        (f"db.execute('{SELECT} ORDER BY id DESC', (thread,)).fetchall()[::-1]", "", []),
        (f"db.execute('{SELECT} ORDER BY id LIMIT 500', (thread,))", "", []),
        (f"db.execute('{SELECT} AND score > 3 ORDER BY id DESC LIMIT 20', (thread,)).fetchall()[::-1]", "", []),
        (f"db.execute('{SELECT} ORDER BY id DESC LIMIT 20', (thread,)).fetchall()[::-1]", "", WINDOW),
        (
            f"list(reversed(db.execute('{SELECT} ORDER BY created_at DESC LIMIT ?', [thread, 51]).fetchall()))",
            "",
            WINDOW,
        ),
        (f"db.execute('SELECT * FROM ({SELECT} ORDER BY id DESC LIMIT 20) ORDER BY id', (thread,))", "", WINDOW),
        (f"db.execute('{SELECT}', (thread,)).fetchall()[-20:]", "", WINDOW),
        (f"db.execute('{SELECT}', (thread,)).fetchall()", f"db.execute('{TRIM}', (thread,))", WINDOW),
        (f"db.execute('{SELECT}', (thread,)).fetchall()", "db.execute('DELETE FROM {table} WHERE at < ?', [0])", []),
    ],
)
def test_a_history_in_a_table(rules, program, table, rows, after, expected):
    code = program.format(table=table, rows=rows.format(table=table), after=after.format(table=table))
    assert rules(code) == expected


@pytest.mark.parametrize(("order", "expected"), [("DESC", []), ("DESC LIMIT 30", WINDOW)])
@pytest.mark.parametrize(
    "store",
    [
        """
        import psycopg
        async def add(thread, role, content):
            with psycopg.connect() as connection, connection.cursor() as cursor:
                sql = "INSERT INTO public.log (thread, role, content) VALUES (%s, %s, %s)"
                cursor.execute(sql, (thread, role, content))
        async def load(thread):
            cursor = psycopg.connect().cursor()
            sql = "SELECT l.role, l.content FROM log l WHERE thread = %(t)s ORDER BY l.id ORDER"
            cursor.execute(sql, {"t": thread})
            return [{"role": row[0], "content": row[1]} for row in cursor.fetchall()]
        """,
        """
        from elsewhere import pool
        async def add(thread, role, content):
            sql = "INSERT INTO log (thread, role, content, at) VALUES ($1, $2, $3, now())"
            await pool.execute(sql, thread, role, content)
        async def load(thread):
            rows = await pool.fetch("SELECT role, content FROM log WHERE thread = $1 ORDER BY id ORDER", thread)
            return [dict(row) for row in rows]
        """,
        """
        from sqlalchemy import create_engine, text
        engine = create_engine("sqlite://")
        async def add(thread, role, content):
            with engine.begin() as connection:
                row = {"t": thread, "r": role, "c": content}
                connection.execute(text("INSERT INTO log (thread, role, content) VALUES (:t, :r, :c)"), row)
        async def load(thread):
            query = text("SELECT role, content AS body FROM log WHERE thread = :t AND NOT hidden ORDER BY id ORDER")
            return [{"role": row.role, "content": row.body} for row in engine.connect().execute(query, {"t": thread})]
        """,
    ],
    ids=["psycopg", "asyncpg", "sqlalchemy"],
)
def test_each_driver(rules, store, order, expected):
    app = """
        from store import add, load
        async def turn(thread, text):
            await add(thread, "user", text)
            await add(thread, "assistant", chat((await load(thread))[::-1]))
    """
    assert rules(app, {"store.py": store.replace("id ORDER", f"id {order}")}) == expected


@pytest.mark.parametrize(
    ("read", "change", "expected"),
    [
        ("SELECT turns FROM users WHERE id = ?", "UPDATE users SET turns = turns + 1 WHERE id = :user", STATE),
        ("SELECT name FROM users WHERE id = ?", "UPDATE users SET turns = turns + 1 WHERE id = :user", []),
        ("SELECT turns FROM users WHERE id = ?", "UPDATE others SET turns = turns + 1 WHERE id = :user", []),
        ("SELECT plan FROM users WHERE id = ?", "UPDATE users SET plan = 'free' WHERE id = :user", []),
        (
            "SELECT seen FROM users WHERE id = ?",
            "UPDATE users SET seen = CURRENT_TIMESTAMP WHERE id = :user",
            ["clock-in-prefix"],
        ),
        ("SELECT gist FROM notes WHERE id = ?", "REPLACE INTO notes (id, gist) VALUES (:user, :answer)", STATE),
        ("SELECT gist FROM notes WHERE id = ?", "INSERT OR IGNORE INTO notes (id, gist) VALUES (:user, :answer)", []),
        (
            "SELECT gist FROM notes WHERE id = ?",
            "INSERT INTO notes (id, gist) VALUES (:user, :answer) ON CONFLICT (id) DO UPDATE SET gist = excluded.gist",
            STATE,
        ),
        ("SELECT gist FROM notes JOIN users USING (id) WHERE id = ?", "UPDATE notes SET gist = :answer", []),
    ],
)
def test_a_row_that_the_program_updates(rules, read, change, expected):
    app = f"""
        def turn(db, user, text):
            row = db.execute("{read}", (user,)).fetchone()
            answer = ask(f"About the user: {{row[0]}}" + GUIDE, text)
            db.execute("{change}", {{"user": user, "answer": answer}})
    """
    assert rules(app) == expected


def test_a_table_that_is_only_read_is_neither_empty_nor_changing(rules):
    app = """
        def turn(db, text):
            ask("".join(body for (body,) in db.execute("SELECT body FROM policies ORDER BY id").fetchall()), text)
    """
    assert rules(app) == []


def test_rows_in_random_order(rules):
    app = """
        def turn(db, text):
            rows = db.execute("SELECT body FROM examples ORDER BY RANDOM() LIMIT 5").fetchall()
            ask("".join(row[0] for row in rows) + GUIDE, text)
    """
    assert rules(app) == ["unordered-text"]


@pytest.mark.parametrize(
    ("look", "keep"),
    [
        (
            "db.execute('SELECT answer FROM answers WHERE question = ?', (text,)).fetchone()",
            "db.execute('INSERT INTO answers (question, answer) VALUES (?, ?)', (text, answer))",
        ),
        ("redis.Redis().get(f'answer:{text}')", "redis.Redis().set(f'answer:{text}', f'A: {answer}')"),
    ],
)
def test_stored_answers_do_not_hide_the_next_request(check_app, look, keep):
    result = check_app(f"""
        import redis, time
        def turn(db, text):
            if found := {look}:
                return found
            answer = ask(f"{{time.time()}}" + GUIDE, text)
            {keep}
    """)
    assert [(finding.rule, finding.severity) for finding in result.findings] == [("clock-in-prefix", "error")]


@pytest.mark.parametrize(
    ("column", "saved", "loaded", "sent", "expected"),
    [
        ("TEXT", "json.dumps(steps)", "json.loads(row[0])", "", []),
        ("TEXT", "json.dumps(steps, sort_keys=True)", "json.loads(row[0])", "", ["unsorted-json"]),
        ("JSON", "Json(steps)", "row[0]", "", []),
        ("JSONB", "Json(steps)", "row[0]", "", ["unsorted-json"]),
        ("JSONB", "json.dumps(steps)", "row[0]", "", ["unsorted-json"]),
        ("ANY", "Jsonb(steps)", "row[0]", "", ["unsorted-json"]),
        ("JSONB", "Jsonb(steps)", "row[0]", "sort_keys=True", []),
    ],
)
def test_a_store_that_reorders_keys(rules, column, saved, loaded, sent, expected):
    app = f"""
        import json
        from psycopg.types.json import Json, Jsonb

        def migrate(db):
            db.execute("CREATE TABLE threads ("
                       "id TEXT PRIMARY KEY, steps {column})")

        def turn(db, thread, text):
            row = db.execute("SELECT steps FROM threads WHERE id = %s", [thread]).fetchone()
            steps = {loaded} if row else []
            steps.append({{"role": "user", "data": {{"question": text, "lang": "en"}}}})
            answer = chat([{{"role": step["role"], "content": json.dumps(step["data"], {sent})}} for step in steps])
            steps.append({{"role": "assistant", "data": answer}})
            db.execute(
                "INSERT INTO threads VALUES (%s, %s) ON CONFLICT (id) DO UPDATE SET steps = EXCLUDED.steps",
                [thread, {saved}],
            )
    """
    assert rules(app) == expected


@pytest.mark.parametrize(
    ("push", "load", "after", "expected"),
    [
        ("rpush", "r.lrange(key, 0, -1)", "r.expire(key, 3600)", []),
        ("rpush", "r.lrange(key, 0, 999)", "", []),
        ("lpush", "reversed(r.lrange(key, 0, -1))", "", []),
        ("rpush", "r.lrange(key, -20, -1)", "", WINDOW),
        ("rpush", "r.lrange(key, 0, -1)", "r.ltrim(key, -50, -1)", WINDOW),
        ("lpush", "reversed(r.lrange(key, 0, 19))", "", WINDOW),
        ("lpush", "r.lrange(key, 0, -1)[::-1]", "r.ltrim(key, 0, 49)", WINDOW),
    ],
)
def test_a_history_in_a_redis_list(rules, push, load, after, expected):
    app = f"""
        import json
        def turn(r, session_id, text):
            key, question = f"chat:{{session_id}}", {{"role": "user", "content": text}}
            answer = chat([*map(json.loads, {load}), question])
            r.{push}(key, json.dumps(question), json.dumps({{"role": "assistant", "content": answer}}))
            {after}
    """
    assert rules(app) == expected


@pytest.mark.parametrize(("kept", "expected"), [("history", []), ("history[-20:]", WINDOW)])
@pytest.mark.parametrize("store", ["import redis; cache = redis.from_url('')", "from django.core.cache import cache"])
def test_a_history_under_one_key(rules, store, kept, expected):
    app = f"""
        import json
        {store}
        def turn(thread, text):
            saved = cache.get(f"chat:{{thread}}")
            history = json.loads(saved) if saved else []
            history.append({{"role": "user", "content": text}})
            history.append({{"role": "assistant", "content": chat(history)}})
            cache.set(f"chat:{{thread}}", json.dumps({kept}))
    """
    assert rules(app) == expected


@pytest.mark.parametrize(
    ("read", "change", "expected"),
    [
        ("r.get(user)", "r.incr(user)", STATE),
        ("r.get(user)", "r.incr('calls')", []),
        ("r.hget(user, 'gist')", "r.hset(user, 'gist', answer)", STATE),
        ("r.hget(user, 'name')", "r.hset(user, mapping={'gist': answer})", []),
        ("r.hgetall(user)", "r.hincrby(user, 'turns')", STATE),
        ("', '.join(r.smembers(user))", "", ["unordered-text"]),
        ("', '.join(sorted(r.smembers(user)))", "", []),
    ],
)
def test_state_in_redis(rules, read, change, expected):
    app = f"""
        import redis
        r = redis.Redis()
        def turn(user, text):
            answer = ask(f"About the user: {{{read}}}" + GUIDE, text)
            {change}
    """
    assert rules(app) == expected


@pytest.mark.parametrize(
    "sql",
    [
        *("SELECT", "SELECT )(", "SELECT a FROM", "SELECT a FROM t ORDER BY", "SELECT a FROM t LIMIT", "SELECT 'a"),
        *("SELECT a FROM t WHERE b = ?9", "SELECT a FROM () LIMIT 0", "INSERT INTO", "INSERT INTO t () VALUES ()"),
        *("UPDATE t SET", "DELETE FROM t WHERE", "CREATE TABLE t (,,())", "-- nothing", "SELECT * FROM t"),
    ],
)
def test_broken_sql_is_unknown(rules, sql):
    assert rules(f"def turn(db, text):\n    ask(GUIDE + str(db.execute({sql!r}).fetchall()), text)") == []


@pytest.mark.parametrize(
    ("where", "update", "expected"),
    [
        ("status = 'open'", "UPDATE todos SET status = 'done'", STATE),
        ("status = 'open'", "UPDATE todos SET title = 'x'", []),
        ("owner = 'me'", "UPDATE todos SET status = 'done'", []),
    ],
)
def test_open_work_that_is_updated_off_the_road(rules, where, update, expected):
    app = f"""
        def finish(db):
            db.execute("{update}")
        def turn(db, text):
            rows = db.execute("SELECT title FROM todos WHERE {where} ORDER BY priority").fetchall()
            ask(", ".join(row[0] for row in rows) + GUIDE, text)
    """
    assert rules(app) == expected
