import subprocess
import sys
from itertools import product
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner

from prefixlint.cli.group import cli


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def handbook():
    """Fixed text of about 6,000 tokens, which is over every model's minimum."""
    goods = ["a lamp", "a kettle", "a chair", "a rug", "a mirror", "a clock", "a desk", "a shelf", "a vase", "a quilt"]
    troubles = ["arrives late", "arrives broken", "is the wrong colour", "is missing a part", "was charged twice"]
    remedies = ["offer a replacement", "offer a refund", "ask for a photograph", "check the address", "call the depot"]
    return "".join(
        f"If a customer writes to say that {item} {trouble}, thank them first and then {remedy}.\n"
        for item, trouble, remedy in product(goods, troubles, remedies)
    )


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write files, given by path, into an empty working directory, and return that folder."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(dedent(text).removeprefix("\n"), encoding="utf-8")
        return tmp_path

    return write


@pytest.fixture
def run(monkeypatch):
    """Run the command line inside this process."""
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.delenv("NO_COLOR", raising=False)
    return lambda *arguments, **options: CliRunner().invoke(cli, arguments, prog_name="prefixlint", **options)


@pytest.fixture
def spawn():
    """Start the command line as a process of its own."""

    def spawn(*arguments, flags=(), **options):
        command = [sys.executable, *flags, "-c", "from prefixlint.cli import main; main()", *arguments]
        return subprocess.Popen(command, text=True, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options})

    return spawn
