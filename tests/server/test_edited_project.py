"""A project that is kept open must say what a fresh one says, whatever was asked of it before."""

import random

import pytest

from prefixlint.check import check
from prefixlint.server.projects import HOOK_OPTIONS
from prefixlint.server.workspace import Workspace

EDITS = {
    "prompts.py": [
        ("Be brief.", "It is {datetime.now()}."),
        ("from datetime", "import os\n\nfrom datetime"),
        ("POLICY} ", "POLICY} {extra()} "),
    ],
    "app.py": [("4-5", "4-6"), (', "cache_control": {"type": "ephemeral"}', ""), ("from prompts", "from extras")],
    "extras.py": [("sorted(", "list("), ("# Nothing else.", "def system(): return 'Be kind.'")],
    "jobs.py": [("ask(input())", "pass")],
    "beat.py": [("SCHEDULE", "CELERY_BEAT_SCHEDULE"), ("jobs.other", "jobs.digest"), ("1800", "60")],
    "views.py": [("pass", "digest.delay()")],
    "policy.md": [("If a customer", "Should a customer"), ("\n", "\r\n")],
}
"""Each can be made and taken back, in any order."""
FILES = {
    "extras.py": "def extra(): return ', '.join(sorted({'orders', 'returns'}))\n# Nothing else.\n",
    "jobs.py": "from celery import shared_task\nfrom app import ask\n@shared_task\ndef digest():\n    ask(input())\n",
    "beat.py": "SCHEDULE = {'daily': {'task': 'jobs.other', 'schedule': 1800}}\n",
    "views.py": "from jobs import digest\ndef view():\n    pass\n",
    "notes.md": "Nothing reads this.",
}


class Session:
    def __init__(self, root):
        self.root = root
        self.workspace = Workspace()
        self.workspace.set_folders([root.as_uri()])
        self.texts = {}

    def type(self, name, text):
        """Whether anything was analysed."""
        self.texts[str(self.root / name)] = text
        self.workspace.change((self.root / name).as_uri(), text, 1)
        return self.workspace.check()

    def saved(self, name):
        return (self.root / name).read_text()

    def rules(self):
        [kept], fresh = self.workspace.results(), check([self.root], HOOK_OPTIONS, overlays=self.texts)
        assert (kept.findings, kept.requests, kept.errors) == (fresh.findings, fresh.requests, [])
        assert kept.requests
        return [finding.rule for finding in kept.findings]


@pytest.fixture
def session(project, write):
    write(FILES | {"prompts.py": "from extras import extra\n" + (project / "prompts.py").read_text()})
    session = Session(project)
    session.type("app.py", session.saved("app.py"))
    return session


@pytest.mark.parametrize("seed", range(3))
def test_any_series_of_edits_ends_as_a_fresh_check_does(session, seed):
    chance, made, verdicts = random.Random(seed), set(), set()
    for _ in range(40):
        name = chance.choice(list(EDITS))
        made ^= {chance.choice(EDITS[name])}
        text = session.saved(name)
        for edit in EDITS[name]:
            text = text.replace(*edit) if edit in made else text
        session.type(name, text)
        verdicts.add(tuple(session.rules()))
    assert len(verdicts) > 2


def test_a_file_that_was_only_searched_can_change_the_verdict(session):
    session.type("beat.py", session.saved("beat.py").replace("SCHEDULE", "CELERY_BEAT_SCHEDULE"))
    assert session.rules() == []
    session.type("beat.py", "CELERY_BEAT_SCHEDULE = {'daily': {'task': 'jobs.digest', 'schedule': 1800}}")
    assert session.rules() == ["cache-expires-unread"]
    session.type("views.py", session.saved("views.py").replace("pass", "digest.delay()"))
    assert session.rules() == []


def test_what_changes_nothing_starts_no_analysis(session):
    for name in ("prompts.py", "policy.md"):
        assert not session.type(name, session.saved(name))
    assert not session.type("notes.md", "Still nothing reads this.")
    session.workspace.save()
    session.workspace.close((session.root / "prompts.py").as_uri())
    assert not session.workspace.check()
    assert session.type("policy.md", "Be kind.")
    assert session.rules() == ["prefix-below-minimum"]


@pytest.mark.parametrize("is_told", [True, False])
def test_a_new_file_in_a_listed_folder_is_read(session, write, handbook, is_told):
    write({"rules/tone.md": "Be kind."})
    listing = '"".join(path.read_text() for path in sorted(Path(__file__).with_name("rules").glob("*.md")))'
    session.type("prompts.py", f"from pathlib import Path\ndef system(): return {listing}")
    assert session.rules() == ["prefix-below-minimum"]

    write({"rules/returns.md": handbook})
    if is_told:
        session.workspace.notice((session.root / "rules/returns.md").as_uri(), is_added_or_removed=True)
    else:
        session.workspace.save()
    session.workspace.check()
    assert session.rules() == []
