"""The hook names files and CI names the top. Both must reach the same verdict."""

import pytest

CLEAN, FAULTY = [0], [1, "clock-in-prefix"]


@pytest.fixture
def two_shops(write, shop_files, add_clock):
    write({".git/HEAD": "", "north/pyproject.toml": "", "south/pyproject.toml": ""})
    for shop in ("north", "south"):
        write({f"{shop}/{name}": text for name, text in shop_files.items()})
        add_clock(f"{shop}/prompts.py")


@pytest.fixture
def workspace(write, shop_files, add_clock):
    """The prompt is made in one package and sent from another."""
    files = {
        ".git/HEAD": "",
        "desk/pyproject.toml": "",
        "desk/app.py": shop_files["app.py"].replace("import prompts", "from texts import prompts"),
        "lib/pyproject.toml": "",
        "lib/src/texts/__init__.py": "",
        "lib/src/texts/prompts.py": shop_files["prompts.py"],
        "lib/src/texts/policy.md": shop_files["policy.md"],
    }
    root = write(files)
    add_clock("lib/src/texts/prompts.py")
    return root


@pytest.mark.parametrize(
    "setting",
    ['ignore = ["clock-in-prefix"]', 'stable-functions = ["prompts.system"]', 'fail-on = "error"\nselect = []'],
)
@pytest.mark.usefixtures("two_shops")
def test_the_nearest_settings_apply(write, report, verdict, setting):
    write({"north/pyproject.toml": f"[tool.prefixlint]\n{setting}"})
    whole = report()
    assert [finding["path"] for finding in whole["findings"]] == ["south/prompts.py"]
    assert (len(whole["requests"]), whole["summary"]["files_checked"]) == (2, 4)
    assert verdict("--force-exclude", "north/prompts.py") == CLEAN
    assert verdict("--force-exclude", "south/prompts.py") == FAULTY


@pytest.mark.usefixtures("two_shops")
def test_inner_settings_replace_the_outer(write, report):
    write({"prefixlint.toml": "select = []", "north/prefixlint.toml": ""})
    assert [finding["path"] for finding in report()["findings"]] == ["north/prompts.py"]


@pytest.mark.usefixtures("two_shops")
def test_only_a_broken_file_that_holds_our_settings_stops_the_run(write, report, run):
    write({"north/pyproject.toml": 'dependencies = ["prefixlint", {{ extras }}]'})
    assert len(report()["findings"]) == 2
    write({"north/pyproject.toml": "[tool.prefixlint]\nignore = {{ rules }}"})
    assert run("check").stderr.startswith("error: north/pyproject.toml: is not valid TOML")


@pytest.mark.usefixtures("two_shops")
def test_an_excluded_project_stays_out_of_the_hook(write, verdict, run):
    write({"prefixlint.toml": 'exclude = ["north"]', "north/prefixlint.toml": ""})
    assert verdict() == FAULTY
    assert run("check", "--force-exclude", "north/prompts.py").exit_code == 0


@pytest.mark.parametrize("settings", [{}, {"desk/prefixlint.toml": ""}, {"lib/prefixlint.toml": ""}])
@pytest.mark.parametrize("named", [".", "desk/app.py", "lib/src/texts/prompts.py"])
@pytest.mark.usefixtures("workspace")
def test_a_value_is_followed_from_one_package_into_another(write, verdict, settings, named):
    write(settings)
    assert verdict("--force-exclude", named) == FAULTY


def test_source_roots_reach_a_neighbour_from_inside_a_package(workspace, write, verdict, monkeypatch):
    write({"desk/prefixlint.toml": 'source-roots = ["../lib/src"]'})
    assert verdict() == FAULTY
    monkeypatch.chdir(workspace / "desk")
    assert verdict() == FAULTY
