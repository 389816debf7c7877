"""Small programs are run for real, and what they send is compared with what the evaluator said that they would.

For a longer run, on other programs each time: `PREFIXLINT_PROGRAMS=5000 pytest tests/differential`.
"""

import glob
import os
import re
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from textwrap import indent

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from prefixlint.check import check
from prefixlint.request import Kind, Section

LONG_RUN = int(os.environ.get("PREFIXLINT_PROGRAMS", "0"))
PROCESSES = 3
MOST_PROCESSES = 24
"""Two items can come in the same order several times running, so a claim of change is given this many tries."""
LONGEST = 5000
"""Characters sent. A program that sends more may meet the evaluator's limits."""

HERE = Path(__file__).parent
PRELUDE = (HERE / "prelude.txt").read_text(encoding="utf-8")
VARIABLES = """\
s, r, n, t = 'red', 'Green', 1, ''
xs, ys, us, ts = ['b', 'a'], ['red'], [], []
d, e, z = {'k': 'v'}, {}, {'red', 'blue'}
box = Box('box', ['lid'])
"""
EVERYTHING = "repr([s, r, n, xs, ys, d, e, sorted(z), box.show(), turn]), t, str(us), '|'.join(ts), box.note"


def read_grammar():
    text = re.sub(r"(?m)^#.*\n", "", (HERE / "grammar.txt").read_text(encoding="utf-8"))
    sections = re.findall(r"(?m)^\n\[([a-z ]+)\]\n((?:.+\n)+)", text)
    return {kind: [half.splitlines() for half in lines.split("--\n")] for kind, lines in sections}


GRAMMAR = read_grammar()
HOLE = re.compile(f"<({'|'.join([*GRAMMAR, 'block'])})>")


def code(draw, kind, depth):
    if kind == "block":
        return "\n" + indent(statements(draw, 2, depth), "    ")
    leaves, *branches = GRAMMAR[kind]
    line = draw(st.sampled_from(leaves + branches[0] if branches and depth > 0 else leaves))
    return HOLE.sub(lambda hole: code(draw, hole[1], depth - 1), line.replace(";", "\n"))


def statements(draw, most, depth):
    return "\n".join(code(draw, "statement", depth) for _ in range(draw(st.integers(1, most))))


def shapes(body, *texts):
    """Programs that send twice: from a loop in a function, from a function that is called again, and from a script."""
    work = f"{body}\nsend({', '.join([*texts, EVERYTHING])})\n"
    loop = f"{VARIABLES}for turn in range(2):\n{indent(work, '    ')}"
    return [
        f"def main():\n{indent(loop, '    ')}main()\n",
        f"def main():\n{indent(VARIABLES + work, '    ')}for turn in range(2):\n    main()\n",
        loop,
    ]


@st.composite
def programs(draw):
    return draw(st.sampled_from(shapes(statements(draw, 5, 3), code(draw, "str", 3), code(draw, "text", 3))))


@pytest.fixture
def compare(write, run_for_real):
    def compare(program):
        real = cache(lambda process: run_for_real(PRELUDE + program, process))
        write({"app.py": PRELUDE + program})
        result = check([Path()])
        assert not result.errors
        first, second = (request.section(Section.SYSTEM) for request in result.analyses[0].traces[0].requests)
        assert len(first) == len(second) == len(real(0)[0])
        for index, blocks in enumerate(zip(first, second, strict=True)):
            compare_block(blocks, lambda process, index=index: [request[index] for request in real(process)])

    return compare


def compare_block(blocks, sent_by):
    """`blocks` is one block of both requests, and `sent_by(process)` its two real texts."""
    for turn, block in enumerate(blocks):
        if not has_varying_order(block.parts):
            pattern = "".join("*" if part.text is None else glob.escape(part.text) for part in block.parts)
            for process in range(PROCESSES):
                assert fnmatchcase(sent_by(process)[turn], pattern), "text called fixed was not sent"
        if any(part.origins for part in block.parts):
            others = (sent_by(process)[turn] for process in range(1, MOST_PROCESSES))
            assert any(text != sent_by(0)[turn] for text in others), "text called changing did not change"
    parts = [part for block in blocks for part in block.parts]
    if all(part.text is not None or part.origins for part in parts) and not has_varying_order(parts):
        is_same = blocks[0].fingerprint == blocks[1].fingerprint
        assert is_same == (sent_by(0)[0] == sent_by(0)[1]), "the requests were wrongly compared"


def has_varying_order(parts):
    return any(origin.kind is Kind.ORDER for part in parts for origin in part.origins)


@pytest.mark.filterwarnings("ignore:The recursion limit will not be reset")
@settings(
    max_examples=LONG_RUN or 100,
    derandomize=not LONG_RUN,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(program=programs())
def test_the_evaluator_agrees_with_python(compare, run_for_real, program):
    sent = run_for_real(PRELUDE + program, 0)
    assume(isinstance(sent, list) and len(str(sent)) < LONGEST)
    compare(program)


@pytest.mark.parametrize(
    "body",
    [
        "t = '§'.join({'red', 'red'})",
        "t = '§'.join('?' for _ in z)",
        "for w in z: t += '?'",
        "for w in z: t = w + '§' + t",
        "for w in list(doubled(z)): z.add(w)",
        "us[:] = z",
        "t = started + datetime.now().strftime('%Y-%m-%d')",
        "with tagged(xs): ys = list(xs)",
        "y = z; y -= {'red'}",
        "s = str([{'a': 1} == {'b': 1}, {'a', 'b'} == {'b', 'a'}, z <= {'red'}, xs is list(xs)])",
        "s = ''.join(f() for f in [lambda w=w: w for w in xs])",
        "s = printed(xs) + f'{s!r:>9}' + '%-7s%i' % (s, n) + str(Note(s))",
        "xs = list(map(str.upper, collections.deque('abc', maxlen=2)))",
    ],
)
def test_a_case_that_is_easy_to_get_wrong(compare, body):
    compare(shapes(body)[0])
