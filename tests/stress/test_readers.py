"""The readers of other languages and formats, given damaged and arbitrary text."""

import ast
import json
import re
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from prefixlint.analysis import analyse
from prefixlint.apis.frameworks.versions import Releases, spelled_version
from prefixlint.cache.models import ModelTable
from prefixlint.cache.tokens import TokenCounter
from prefixlint.libraries.cron import gap_of_line
from prefixlint.project.notebooks import Notebook, searchable_code
from prefixlint.project.project import Project
from prefixlint.suppressions import Suppressions

seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))


def pieces(*choices, most=12):
    return st.lists(st.sampled_from(choices) | st.text(max_size=2), max_size=most).map("".join)


@st.composite
def damaged(draw, samples, separator=" "):
    """One of the samples, with some of its words swapped for those of another, for noise or for nothing."""
    words = draw(st.sampled_from(samples)).split(separator)
    others = st.sampled_from(separator.join(samples).split(separator)) | st.text(max_size=2)
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(words)))
        words[at : at + draw(st.integers(0, 2))] = draw(st.lists(others, max_size=2))
    return separator.join(words)


def project_of(files):
    root = Path("/project")
    overlays = {str(root / name): text for name, text in files.items()}
    return Project(root, [Path(path) for path in overlays if path.endswith(".py")], overlays=overlays)


STATEMENTS = [
    "CREATE TABLE IF NOT EXISTS t ( id INTEGER PRIMARY KEY , role TEXT , body JSONB , UNIQUE ( id , role ) )",
    "INSERT INTO t ( id , role , body ) VALUES ( ? , 'user' , $2 ::jsonb ) , ( 1 , :role , now ( ) )",
    "INSERT OR REPLACE INTO t VALUES ( ? , ? , ? ) ON CONFLICT ( id ) DO UPDATE SET body = excluded.body",
    "UPDATE t SET id = id + 1 , body = CAST ( %s AS jsonb ) WHERE role IN ( 'user' , NULL ) RETURNING id",
    "DELETE FROM t WHERE role <> ? AND id NOT IN ( SELECT id FROM t ORDER BY id DESC LIMIT 2 )",
    "SELECT role , body AS text FROM t WHERE id = ? AND NOT done ORDER BY id DESC LIMIT ? ;",
    "SELECT * FROM ( SELECT * FROM t ORDER BY random ( ) LIMIT 1 ) /* all */ ORDER BY id -- $0",
]


@pytest.mark.filterwarnings("ignore:The recursion limit")
@settings(seeded, max_examples=40)
@given(st.lists(damaged(STATEMENTS), min_size=1, max_size=4), st.sampled_from(["(question, 2, 'a')", "{}", "question"]))
def test_any_sql_leaves_the_clock_to_be_found(app, handbook, statements, parameters):
    code = "import sqlite3\ndb, odd = sqlite3.connect('a'), []\n" + "".join(
        f"odd += [db.execute({sql!r}, {parameters}).fetchone(), *db.execute({sql!r}, {parameters})]\n"
        for sql in statements
    )
    found = analyse(project_of({"app.py": app(code), "guide.md": handbook}), ModelTable(), TokenCounter())
    assert not found.errors
    assert [finding for finding in found.findings if finding.rule.endswith("-in-prefix")]


@seeded
@given(st.lists(pieces("*", "/", "-", ",", "0", "5", "23", "59", "99", "MON", most=4), min_size=5, max_size=5))
def test_any_cron_line_has_a_positive_gap_or_none(fields):
    gap = gap_of_line(" ".join(fields))
    assert gap is None or gap > 0


@seeded
@given(st.sets(st.integers(0, 59), min_size=1, max_size=4), st.integers(0, 23), st.integers(0, 23), st.integers(1, 12))
def test_the_gap_is_the_least_between_firings(minutes, one, other, step):
    first, last = sorted((one, other))
    line = f"{','.join(map(str, minutes))} {first}-{last}/{step} * * *"
    firings = [at for at in range(2 * 24 * 60) if at % 60 in minutes and at // 60 % 24 in range(first, last + 1, step)]
    assert gap_of_line(line) == 60 * min(later - earlier for earlier, later in pairwise(firings))


cell_texts = pieces(
    *("x = 1", "\n", "\r\n", "    ", "%time ", "%%time", "%%bash", "!ls", "x = !ls", "x?", "\\", "'''", "(", ")"),
    *(
        "if x:",
        "pip install a",
        '"source": ',
        "await x",
        "from __future__ import annotations",
        "\f",
        "\ud800",
        "\ufeff",
    ),
)
cells = st.fixed_dictionaries(
    {
        "cell_type": st.sampled_from(["code", "code", "markdown"]),
        "source": cell_texts | st.lists(cell_texts, max_size=3),
    }
)


@seeded
@given(st.lists(cells, max_size=3), st.sampled_from([None, 1]))
@example([{"cell_type": "code", "source": "\ufeffx = 1"}] * 2, None)
def test_any_cells_make_a_module_whose_lines_have_places(cells, indent):
    data = json.dumps({"cells": cells}, indent=indent).encode()
    notebook = Notebook(data)
    ast.parse(notebook.code)
    assert len(notebook.places) == len(notebook)
    assert notebook.code.count(b"\n") == searchable_code(data).count(b"\n")
    assert all(1 <= place.stored_at <= data.count(b"\n") + 1 for place in notebook.places)


NOTEBOOK = (
    '{ "metadata" : { "kernelspec" : { "language" : "python" } } , '
    '"cells" : [ { "cell_type" : "code" , "source" : [ "x" ] } ] }'
)


@seeded
@given(damaged([NOTEBOOK, 'null 1 [] {} "raw" "source"']))
def test_a_damaged_notebook_is_read_or_named(text):
    path = "/project/a.ipynb"
    project = Project(Path("/project"), [Path(path)], overlays={path: text})
    assert project.source(path) or project.skipped


COMMENTS = ("# prefixlint: ignore[a, b]", "prefixlint: file-ignore[", "{#", "#}", "<!--", "#", "]", "\n", "\t", "é")


@pytest.mark.parametrize("name", ["a.py", "a.md", "a.yaml", "a.j2"])
@seeded
@given(pieces(*COMMENTS, '"""', 'f"', "t'", "{", "}", "(", "\\", "\0", "x = "))
def test_each_suppression_points_at_its_comment(name, text):
    lines = text.split("\n")
    for suppression in Suppressions(lambda _: lines).in_file(name):
        span = suppression.span
        assert b"prefixlint:" in lines[span.line - 1].encode()[span.column : span.end_column]
        assert span.line in suppression.covers


PINS = {
    "uv.lock": '[[package]]\nname = "agno"\nversion = "2.1.0"\n',
    "Pipfile.lock": '{"default": {"agno": { "hashes": [], "version": "==2.1.0"}}}',
    "requirements.txt": "agno[all] >=2.0, <=2.1.0 ; python_version > '3'  # agno==9\n",
    "pyproject.toml": '[tool.poetry.dependencies]\nagno = { version = "2.1.0" }\n',
}
AGNO = Releases(("agno",), (3,), (4,))


@pytest.mark.parametrize("name", PINS)
@seeded
@given(st.integers(0, 70), st.integers(0, 6), pieces("<", "~=", "^", "~", "==", "0", ".", "*", ",", "9" * 12, most=5))
def test_a_damaged_pin_gives_a_release_or_none(name, start, length, noise):
    text = PINS[name]
    assert AGNO.used_by(project_of({name: text})) == (2, 1, 0)
    version = AGNO.used_by(project_of({name: text[:start] + noise + text[start + length :]}))
    assert version is None or re.fullmatch(r"(\d+\.)*(\d+|x)", spelled_version(version))
