"""Each program is run before and after its fix, against a stand-in for the SDK that prints what it is sent."""

import json
import os
import stat
import subprocess
import sys

import pytest

SDK = """
    import json

    class Anthropic:
        def __init__(self):
            self.messages = self

        def create(self, **request):
            print(json.dumps(request))
"""
SERVER_WITH_NO_ORDER = """
    from types import SimpleNamespace

    def get(url):
        return SimpleNamespace(json=lambda: dict.fromkeys({"city", "street", "phone", "hours", "owner"}))
"""
PROGRAM = """\
import json, os, sys, uuid
from datetime import datetime
from pathlib import Path

import anthropic

HERE = Path(__file__).parent
POLICY = (HERE / "policy.md").read_text()
MARK = {"type": "ephemeral"}
LABELS = {"refund", "return", "repair", "delivery", "invoice", "voucher", "account"}


def answer(question):
    SETUP
    anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-6",
        max_tokens=500,  # Kept.
        ARGUMENTS,
        messages=[{"role": "user", "content": question}],
    )


for question in sys.argv[1:]:
    answer(question)
"""
BLOCK = '{"type": "text", "text": %s, "cache_control": {"type": "ephemeral"}}'
UNSAFE = ("--fix", "--unsafe-fixes")


@pytest.fixture
def program(write, handbook):
    def program(text="text", setup="pass", arguments=None):
        source = PROGRAM.replace("SETUP", setup).replace("ARGUMENTS", arguments or f"system=[{BLOCK % text}]")
        notes = {f"notes/{name}.txt": name for name in ("one", "two", "three")}
        return write({"app.py": source, "policy.md": handbook, ".venv/anthropic.py": SDK, **notes}) / "app.py"

    return program


def sent(app):
    """The requests of three processes, each with another order for its sets."""
    environments = ({**os.environ, "PYTHONPATH": ".venv", "PYTHONHASHSEED": seed} for seed in "123")
    outputs = (
        subprocess.check_output([sys.executable, "-B", app, "My lamp?", "My rug?"], env=each) for each in environments
    )
    return [json.loads(line) for output in outputs for line in output.splitlines()]


def blocks(request):
    def listed(content):
        return [{"text": content}] if isinstance(content, str) else content

    messages = (block for message in request["messages"] for block in listed(message["content"]))
    return [*request.get("tools", []), *listed(request["system"]), *messages]


def cached_prefixes(requests):
    def prefix(request):
        last = max(index for index, block in enumerate(blocks(request)) if "cache_control" in block)
        return json.dumps(blocks(request)[: last + 1])

    return set(map(prefix, requests))


@pytest.fixture
def fix(run, verdict):
    """Fix a program, and see that nothing is left and that a second run changes nothing."""

    def fix(app, *flags):
        assert verdict() != [0]
        done = run("check", *flags)
        assert (done.exit_code, verdict()) == (0, [0]), done.output
        fixed = app.read_bytes()
        assert b"# Kept." in fixed
        assert run("check", *UNSAFE).stderr == "Fixed 0 findings.\n"
        assert app.read_bytes() == fixed

    return fix


@pytest.mark.parametrize(
    "setup",
    [
        'text = ", ".join(LABELS) + POLICY',
        'text = ", ".join(LABELS) + " or ".join({"north", "south", "east", "west"}) + POLICY',
        "text = json.dumps(list(LABELS)) + POLICY",
        "text = json.dumps([*LABELS]) + POLICY",
        "text = json.dumps({label: len(label) for label in LABELS}) + POLICY",
        'text = "".join(f"{n}. {label}" for n, label in enumerate(LABELS)) + POLICY',
        'text = ""\n    for label in LABELS - {"repair"}:  # Not yet.\n        text += label\n    text += POLICY',
        'text = str(list({1, None, "a", "b", "c", "d"})) + POLICY',
        """text = f"{', '.join(LABELS)} {POLICY}\"""",
    ],
)
def test_a_safe_fix_gives_every_process_the_same_prefix(program, fix, setup):
    app = program(setup=setup)
    before = sent(app)
    assert len(cached_prefixes(before)) > 1
    fix(app, "--fix")
    after = sent(app)
    assert len(cached_prefixes(after)) == 1
    assert sorted(json.dumps(after[0])) == sorted(json.dumps(before[0]))


def test_a_listing_is_sorted(program, fix):
    app = program('"".join(path.read_text() for path in (HERE / "notes").glob("*.txt")) + POLICY')
    fix(app, "--fix")
    assert sent(app)[0]["system"][0]["text"].startswith("onethreetwo")


def test_the_keys_of_a_parsed_reply_are_sorted(program, write, fix):
    app = program(
        "json.dumps(facts) + POLICY", 'import requests\n    facts = requests.get("https://shop.invalid").json()'
    )
    write({".venv/requests.py": SERVER_WITH_NO_ORDER})
    assert len(cached_prefixes(sent(app))) > 1
    fix(app, "--fix")
    assert len(cached_prefixes(sent(app))) == 1


def test_items_that_may_not_compare_are_not_sorted_unasked(program, run):
    app = program("str(list(labels)) + POLICY", 'labels = {"a", "b", os.environ.get("LABEL")}')
    before = app.read_text()
    assert "unordered-text" in run("check", "--fix").stdout
    assert app.read_text() == before


def test_sort_keys_is_not_passed_off_as_a_fix_for_a_set(program, fix):
    app = program(setup='text = json.dumps({"z": 1, 2: list(LABELS)}) + POLICY')
    fix(app, "--fix")
    assert "sort_keys" not in app.read_text()
    assert sent(app)[0]["system"][0]["text"].startswith('{"z": 1, "2": ["account", "delivery"')


def test_an_order_that_was_chosen_is_left_alone(program, run):
    app = program('json.dumps({"reasoning": "first", "answer": "last"}) + POLICY')
    before = app.read_text()
    assert "unsorted-json" in run("check", "--pedantic", "--fix").stdout
    assert app.read_text() == before


@pytest.mark.parametrize(
    "text",
    ['f"{LABELS} {POLICY}"', "str(LABELS) + POLICY", "next(iter(LABELS)) + POLICY", "LABELS.copy().pop() + POLICY"],
)
def test_no_fix_puts_a_list_where_it_would_not_do(program, run, text):
    app = program(text)
    before = app.read_text()
    assert "1 request" in run("check", *UNSAFE).stdout
    assert app.read_text() == before


@pytest.mark.parametrize(
    ("text", "setup"),
    [
        ('f"Be kind. The id is {uuid.uuid4()}.\\n{POLICY}"', "pass"),
        ("text", 'text = f"""Be kind.\nThe id is {uuid.uuid4()}.\n{POLICY}"""'),
        ('POLICY + " The id is " + uuid.uuid4().hex', "pass"),
        ("text", 'id_ = uuid.uuid4()\n    text = (\n        f"The id is {id_}. "  # New.\n        f"{POLICY}"\n    )'),
        ('f"The id is {uuid.uuid4()}. It is {datetime.now()}. {POLICY}"', "pass"),
    ],
)
def test_changing_text_moves_after_the_marker_only_on_request(program, fix, run, text, setup):
    app = program(text, setup)
    source, before = app.read_text(), sent(app)
    assert f"--unsafe-fixes would fix {1 + ('now()' in text)} more" in run("check", "--fix").stderr
    assert app.read_text() == source
    fix(app, *UNSAFE)
    after = sent(app)
    assert (len(cached_prefixes(before)), len(cached_prefixes(after))) == (6, 1)
    assert any(block["text"].strip().startswith("The id is ") for block in after[0]["system"][1:])
    words = [sum(len(block["text"].split()) for block in each[0]["system"]) for each in (before, after)]
    assert words[0] == words[1]


def test_a_changing_block_moves_whole(program, fix):
    app = program(arguments=f'system=[{{"type": "text", "text": uuid.uuid4().hex}}, {BLOCK % "POLICY"}]')
    fix(app, *UNSAFE)
    assert len(cached_prefixes(sent(app))) == 1


def test_a_marker_moves_off_the_question(program, fix):
    app = program(arguments="system=POLICY")
    app.write_text(app.read_text().replace('"content": question', f'"content": [{BLOCK % "question"}]'))
    assert len(cached_prefixes(sent(app))) == 2
    fix(app, *UNSAFE)
    assert len(cached_prefixes(sent(app))) == 1


def test_a_marker_is_added(program, fix):
    app = program(arguments="system=POLICY")
    fix(app, *UNSAFE)
    assert len(cached_prefixes(sent(app))) == 1


def test_lifetimes_are_put_in_order(program, fix):
    hour = (BLOCK % "POLICY").replace('"ephemeral"', '"ephemeral", "ttl": "1h"')
    app = program(arguments=f"system=[{BLOCK % 'POLICY'},\n{hour}]")
    fix(app, *UNSAFE)
    assert [block["cache_control"]["ttl"] for block in sent(app)[0]["system"]] == ["1h", "1h"]


@pytest.mark.parametrize(
    ("header", "encoding", "ending"),
    [("", "utf-8", "\r\n"), ("", "utf-8-sig", "\n"), ("# coding: latin-1\n", "latin-1", "\n"), ("", "utf-8", "\r")],
)
def test_every_other_byte_and_the_mode_stay(program, fix, header, encoding, ending):
    app = program('"Grüße, " + ", ".join(LABELS) + POLICY')
    before = (header + app.read_text(encoding="utf-8").rstrip()).replace("\n", ending).encode(encoding)
    app.write_bytes(before)
    app.chmod(0o750)
    fix(app, "--fix")
    assert app.read_bytes() == before.replace(b"join(LABELS)", b"join(sorted(LABELS))")
    assert stat.S_IMODE(app.stat().st_mode) == 0o750


@pytest.fixture
def unsorted(program):
    return program('", ".join(LABELS) + POLICY')


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_a_diff_changes_nothing_and_git_can_apply_it(unsorted, run, git, ending):
    before = unsorted.read_bytes().partition(b"\n\n\nfor")[0].replace(b"\n", ending)
    unsorted.write_bytes(before)
    done = run("check", "--diff")
    assert (done.exit_code, unsorted.read_bytes()) == (1, before)
    unsorted.with_name("fix.patch").write_bytes(done.stdout_bytes)
    git("apply", "fix.patch")
    assert unsorted.read_bytes() == before.replace(b"join(LABELS)", b"join(sorted(LABELS))")
    assert run("check", "--diff").exit_code == 0


def test_standard_input_is_fixed_to_standard_output(unsorted, run):
    before = unsorted.read_text()
    done = run("check", "--fix", "--stdin-filename", "app.py", input=before)
    assert (done.exit_code, done.stdout) == (0, before.replace("join(LABELS)", "join(sorted(LABELS))"))
    assert unsorted.read_text() == before
    assert run("check", "--fix", "--stdin-filename", "app.py", input="def (").stdout == "def ("


def test_only_named_files_change(shop, edit, run):
    edit("prompts.py", '"Support desk"', '", ".join({"books", "maps"})')
    assert run("check", "--fix", "app.py").exit_code == 1
    assert "sorted" not in (shop / "prompts.py").read_text()
    assert run("check", "--fix", "prompts.py").exit_code == 0


def test_a_fix_that_is_interrupted_leaves_the_file_whole(unsorted, run, monkeypatch):
    def fsync(_):
        raise KeyboardInterrupt

    before = unsorted.read_bytes(), set(unsorted.parent.iterdir())
    monkeypatch.setattr(os, "fsync", fsync)
    assert run("check", "--fix").exit_code == 130
    assert (unsorted.read_bytes(), set(unsorted.parent.iterdir())) == before


def test_a_file_that_was_saved_meanwhile_is_not_overwritten(unsorted, run, monkeypatch):
    monkeypatch.setattr("prefixlint.fix.apply.mends", lambda *_: unsorted.write_text("saved = True\n"))
    done = run("check", "--fix")
    assert (done.exit_code, unsorted.read_text()) == (2, "saved = True\n")
    assert "`app.py` changed during the check" in done.stderr
