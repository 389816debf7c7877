"""The commands and settings in the manual do what it shows."""

import re
import shutil
import subprocess

import pytest

from prefixlint.cli.check import check
from prefixlint.project.settings import KEYS

PAGES = ["usage.md", "settings.md", "ci.md", "fixes.md", "explain.md", "cost.md", "models.md"]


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


def test_each_link_leads_to_a_file_and_a_heading(repository):
    pages = [repository / "README.md", *repository.glob("docs/*.md"), *repository.glob("src/prefixlint/rules/*.md")]
    links = [
        (page, *link)
        for page in pages
        for link in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
        )
    ]
    assert links
    for page, path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), (page, path)
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (page, path)


def test_every_flag_and_setting_is_documented(repository):
    usage, settings = ((repository / "docs" / page).read_text(encoding="utf-8") for page in PAGES[:2])
    spellings = [[*option.opts, *option.secondary_opts] for option in check.params[1:]]
    assert [names for names in spellings if not any(f"`{name}" in usage for name in names)] == []
    assert [key for key in KEYS if f"`{key}`" not in settings] == []
