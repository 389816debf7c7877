"""A check shares its work with a second process. Nothing that a user sees depends on it."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

DESKS = 12
EAGER = """
import os, signal, time
from prefixlint.cli import main
from prefixlint.discover import runs

runs.WORTH_A_FORK = 0
work = runs.Runner._work_for_another
{change}
main()
"""
IN_THE_SECOND_PROCESS = """
def changed(runner, question):
    {}
    return work(runner, question)
runs.Runner._work_for_another = changed
"""
STUCK = IN_THE_SECOND_PROCESS.format('os.write(2, b"begun\\n"); time.sleep(600)') + (
    "runs.Runner._work = lambda *_: time.sleep(600)"
)
CHANGES = {
    "it works": IN_THE_SECOND_PROCESS.format("pass"),
    "it is killed": IN_THE_SECOND_PROCESS.format("os.kill(os.getpid(), signal.SIGKILL)"),
    "it runs out of memory": IN_THE_SECOND_PROCESS.format("raise MemoryError"),
    "it dies within an answer": """
import pickle
class Halting(pickle.Pickler):
    def __init__(self, pipe):
        super().__init__(pipe)
        self.pipe = pipe
    def dump(self, answer):
        self.pipe.write(pickle.dumps(list(range(100)))[:50])
        self.pipe.flush()
        os._exit(1)
pickle.Pickler = Halting
""",
    "it cannot be started": "def refuse():\n    raise BlockingIOError\nos.fork = refuse",
    "SIGCHLD is ignored": "signal.signal(signal.SIGCHLD, signal.SIG_IGN)",
}
BACKWARDS = """
from contextlib import nullcontext
scandir = os.scandir
os.scandir = lambda *path: nullcontext(sorted(scandir(*path), key=lambda entry: entry.name, reverse=True))
"""


@pytest.fixture(autouse=True)
def desks(project, app):
    """Faults of three kinds, a prompt file, and a broken module that only a run opens."""
    values = ["datetime.now()", "random.random()", "list({'books', 'maps', 'music'})"]
    code = app("from broken import odd")
    files = {f"desk{n}.py": code.replace("datetime.now()", values[n % len(values)]) for n in range(DESKS)}
    project({**files, "broken.py": "odd = (", "padding.py": "# So that files are parsed on demand.\n" * 3000})


@contextmanager
def started(change="", cores=2, seed=0, stdout=subprocess.PIPE):
    """In a process group of its own, as a shell starts it. The group must be empty at the end."""
    command = [sys.executable, "-P", "-c", EAGER.format(change=change), "check", "--output-format", "json"]
    environment = os.environ | {"PYTHON_CPU_COUNT": str(cores), "PYTHONHASHSEED": str(seed)}
    options = {"stdout": stdout, "stderr": subprocess.PIPE, "text": True, "process_group": 0}
    with subprocess.Popen(command, env=environment, **options) as process:
        try:
            yield process
            with pytest.raises(ProcessLookupError):
                os.killpg(process.pid, 0)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def output_of(*change, **options):
    with started(*change, **options) as process:
        output, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (1, "")
    return output


@pytest.fixture
def alone():
    output = output_of(cores=1)
    report = json.loads(output)
    assert (len(report["findings"]), [file["path"] for file in report["skipped"]]) == (DESKS, ["broken.py"])
    return output


@pytest.mark.parametrize("name", CHANGES)
def test_the_report_is_the_same_if(alone, name):
    assert output_of(CHANGES[name]) == alone


def test_the_report_is_the_same_with_any_hash_seed_and_order_of_files(alone):
    assert {output_of(seed=1), output_of(cores=1, seed=2), output_of(BACKWARDS, seed=3)} == {alone}


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["from a terminal", "to the first process alone"])
def test_ctrl_c_ends_both_quietly(send):
    with started(STUCK) as process:
        assert process.stderr.readline() == "begun\n"
        assert process.stderr.readline() == "begun\n"
        send(process.pid, signal.SIGINT)
        assert (process.communicate(timeout=60), process.returncode) == (("", ""), 130)


def test_a_closed_pipe_ends_both_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with started(stdout=writer) as process:
        os.close(writer)
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 141)
