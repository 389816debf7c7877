"""The command as a process, in a pipe, a terminal and a shell."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

WITH_AN_EAGER_BAR = "from prefixlint.cli import main, progress_bar; progress_bar.SECONDS_BEFORE_SHOWING = 0; main()"

pytestmark = pytest.mark.usefixtures("shop")


def in_terminal(*arguments):
    """What a terminal is sent."""
    screen, terminal = pty.openpty()
    command = [sys.executable, "-c", WITH_AN_EAGER_BAR, *arguments]
    shown = b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        with suppress(OSError), open(screen, "rb", buffering=0) as stream:
            while piece := stream.read(4096):
                shown += piece
    return shown.decode()


def test_the_bar_shows_in_a_terminal_only_and_is_erased():
    bar, _, rest = in_terminal("check").rpartition("\r\x1b[K")
    assert "Following requests [" in bar
    assert rest.startswith("No findings.")
    assert in_terminal("check", "--quiet") == ""
    piped = subprocess.run([sys.executable, "-c", WITH_AN_EAGER_BAR, "check"], capture_output=True, check=True)
    assert piped.stderr == b""


def test_a_diff_sends_a_terminal_no_control_codes(edit):
    edit("prompts.py", '"Support desk"', '", ".join({"books", "maps"})  # \x1b[2J')
    shown = in_terminal("check", "--diff")
    assert r"# \x1b[2J" in shown
    assert "\x1b[2J" not in shown


def test_ctrl_c_ends_quietly(spawn):
    with spawn("check", "-", stdin=subprocess.PIPE) as process:
        # More than a pipe holds, so the command has started to read by the time that this returns.
        process.stdin.write("\n" * 2_000_000)
        process.send_signal(signal.SIGINT)
        assert (process.communicate(), process.returncode) == (("", ""), 130)


@pytest.mark.parametrize("arguments", [[], ["--output-format", "sarif"], ["--diff"]])
def test_a_closed_pipe_ends_quietly(spawn, edit, arguments):
    edit("prompts.py", '"Support desk"', '", ".join({"books", "maps"})')
    reader, writer = os.pipe()
    os.close(reader)
    process = spawn("check", *arguments, stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == ("", 141)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_one_line(spawn):
    with open("/dev/full", "w") as full:
        process = spawn("check", stdout=full)
    assert process.communicate()[1] == "error: the output cannot be written: No space left on device\n"
    assert process.returncode == 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse the name")
@pytest.mark.parametrize("output_format", ["full", "json", "github", "gitlab", "sarif"])
def test_a_file_name_that_is_not_utf_8_is_reported(shop, add_clock, spawn, output_format):
    add_clock()
    (shop / "app.py").rename(os.fsdecode(b"caf\xe9.py"))
    process = spawn("check", "--output-format", output_format)
    output, errors = process.communicate()
    assert (process.returncode, errors) == (1, "")
    assert "clock-in-prefix" in output


def test_a_plain_check_imports_nothing_heavy(spawn):
    imported = spawn("check", flags=["-X", "importtime"]).communicate()[1].split()
    assert "prefixlint.verdict" in imported
    assert not {"libcst", "anthropic", "tiktoken", "pygls", "rich", "prefixlint.since"} & {*imported}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("che", "check"),
        ("check --write-b", "--write-baseline"),
        ("check --output-format s", "sarif"),
        ("check --ignore ttl-order,clo", "ttl-order,clock-in-prefix"),
        ("rule unu", "unused-ignore"),
    ],
)
@pytest.mark.usefixtures("on_path")
def test_bash_completes(typed, offered):
    script = f"""
        eval "$(_PREFIXLINT_COMPLETE=bash_source prefixlint)"
        COMP_WORDS=(prefixlint {typed}) COMP_CWORD={len(typed.split())}
        _prefixlint_completion prefixlint
        echo "${{COMPREPLY[*]}}"
    """
    assert subprocess.check_output(["bash", "-c", script], text=True) == f"{offered}\n"
