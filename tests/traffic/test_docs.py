"""The commands of `docs/traffic.md` print what the page shows. There, `...` stands for any text."""

import os
import re
import shlex
import shutil
import subprocess
import sys


def test_the_commands_of_the_page(repository, write, run, server, monkeypatch):
    page = (repository / "docs/traffic.md").read_text(encoding="utf-8")
    [test] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    shutil.copytree(repository / "examples/bookshop", write({"test_cache.py": test}), dirs_exist_ok=True)
    keyless = os.environ.copy()
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test")
    for field in ("cache_creation_input_tokens", "cache_read_input_tokens"):
        server.answers.append((200, {"usage": {"input_tokens": 6, field: 830}}))

    sessions = re.findall(r"```console\n\$ (.*?)\n(.*?)```", page, re.DOTALL)
    for command, shown in sessions:
        program, *arguments = shlex.split(command)
        if program == "pytest":
            line = [sys.executable, "-m", program, *arguments]
            printed = subprocess.run(line, capture_output=True, text=True, env=keyless, check=False).stdout
        else:
            printed = run(*arguments).stdout
        assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL), printed
    assert (len(sessions), len(server.seen)) == (4, 2)
