"""The commands and settings in the manual do what it shows."""

import re
import shutil
import subprocess

import pytest

from prefixlint.cli.check import check
from prefixlint.project.settings import KEYS

PAGES = ["usage.md", "settings.md", "ci.md", "fixes.md"]


def fenced(file, language):
    return re.findall(rf"^```{language}\n(.*?)^```", file.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def bookshop(write, repository, commit):
    root = shutil.copytree(repository / "examples/bookshop", write({}), dirs_exist_ok=True)
    commit()
    return root


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.usefixtures("bookshop", "on_path")
def test_each_command_prints_the_lines_shown(repository, page):
    """In their order, with others allowed between them. `...` stands for any text."""
    steps = re.split(r"^\$ ", "".join(fenced(repository / "docs" / page, "console")), flags=re.MULTILINE)[1:]
    assert steps
    for command, *shown in map(str.splitlines, steps):
        done = subprocess.run(
            command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
        )
        assert done.returncode in {0, 1}, done.stdout
        printed = iter(done.stdout.splitlines())
        for line in shown:
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert any(re.fullmatch(pattern, each) for each in printed), f"{command}\n{done.stdout}"


def test_each_sample_of_settings_is_accepted(repository, write, run):
    samples = fenced(repository / "docs/settings.md", "toml")
    assert samples
    for sample in samples:
        write({".git/HEAD": "", "app/pyproject.toml": sample, "shared/src/texts.py": ""})
        write({"app/prefixlint-baseline.json": '{"format": "prefixlint-baseline", "version": 1, "findings": []}'})
        done = run("check", "app")
        assert done.exit_code == 0, done.output


def test_every_flag_and_setting_is_documented(repository):
    usage, settings = ((repository / "docs" / page).read_text(encoding="utf-8") for page in PAGES[:2])
    spellings = [[*option.opts, *option.secondary_opts] for option in check.params[1:]]
    assert [names for names in spellings if not any(f"`{name}" in usage for name in names)] == []
    assert [key for key in KEYS if f"`{key}`" not in settings] == []
