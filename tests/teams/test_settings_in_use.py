import json
import tomllib

import pytest
from jsonschema import Draft7Validator

from prefixlint.project.settings import APIS, KEYS, MODEL_KEYS
from prefixlint.rules.pages import rule_names

CLEAN, FAULTY = [0], [1, "clock-in-prefix"]


@pytest.fixture(autouse=True)
def faulty(shop, add_clock):
    add_clock()


@pytest.mark.parametrize(
    ("pattern", "rule", "expected"),
    [
        ("prompts.py", "clock-in-prefix", CLEAN),
        ("*.py", "ALL", CLEAN),
        ("prompts.py", "ttl-order", FAULTY),
        ("app.py", "clock-in-prefix", FAULTY),
    ],
)
def test_per_file_ignores_go_by_where_a_finding_stands(write, verdict, pattern, rule, expected):
    assert verdict("--per-file-ignores", f"{pattern}:{rule}") == expected
    write({"prefixlint.toml": f'per-file-ignores."{pattern}" = ["{rule}"]'})
    assert verdict() == expected


def test_per_file_ignores_take_a_folder(write, shop_files, add_clock, report):
    write({f"jobs/{name}": text for name, text in shop_files.items()})
    add_clock("jobs/prompts.py")
    assert len(report()["findings"]) == 2
    assert [finding["path"] for finding in report("--per-file-ignores", "jobs/:ALL")["findings"]] == ["prompts.py"]


def test_fail_on_moves_the_line(write, edit, verdict, run):
    edit("prompts.py", "str(datetime.now())", '", ".join({"books", "maps"})')
    assert verdict() == [1, "unordered-text"]
    write({"prefixlint.toml": 'fail-on = "error"'})
    assert verdict() == [0, "unordered-text"]
    assert "uncertain" not in run("check").stdout
    edit("prompts.py", '", ".join({"books", "maps"})', '"Desk"')
    edit("app.py", ', "cache_control": {"type": "ephemeral"}', "")
    assert verdict("--fail-on", "warning") == [0, "missing-breakpoint"]
    assert verdict("--fail-on", "info") == [1, "missing-breakpoint"]


def test_statistics_count_each_rule_and_keep_the_verdict(run):
    done = run("check", "--statistics")
    assert done.exit_code == 1
    assert done.stdout.startswith("1  clock-in-prefix\n1 error. Checked 2 files")
    counts = json.loads(run("check", "--statistics", "--output-format", "json").stdout)
    assert counts == [{"rule": "clock-in-prefix", "count": 1}]


def test_isolated_and_config_replace_the_settings(write, verdict):
    write({"prefixlint.toml": "broken", "ci/lint.toml": 'per-file-ignores."/prompts.py" = ["ALL"]'})
    assert verdict("--isolated") == FAULTY
    assert verdict("--config", "ci/lint.toml") == CLEAN


def test_the_section_may_be_copied_whole_into_a_file_of_its_own(write, verdict):
    write({"prefixlint.toml": '[tool.prefixlint]\nignore = ["clock-in-prefix"]'})
    assert verdict() == CLEAN


def test_standard_input_stands_in_for_its_file(shop, verdict):
    faulty = (shop / "prompts.py").read_text()
    mended = faulty.replace("str(datetime.now())", '"Café"')
    assert verdict("-", "--stdin-filename", "prompts.py", input=mended) == CLEAN
    assert verdict("--stdin-filename", "prompts.py", input=f"# coding: latin-1\n{mended}".encode("latin-1")) == CLEAN
    (shop / "prompts.py").unlink()
    assert verdict("--stdin-filename", "prompts.py", input=faulty) == FAULTY
    assert verdict("--stdin-filename", "prompts.py", "--force-exclude", input=faulty) == FAULTY


def test_standard_input_needs_no_name_and_may_be_a_prompt(shop, edit, report, verdict):
    assert report("-", input=(shop / "app.py").read_text())["requests"][0]["path"] == "<stdin>.py"
    edit("prompts.py", "str(datetime.now())", '"Desk"')
    assert verdict("--stdin-filename", "policy.md", input="Be brief.") == [1, "prefix-below-minimum"]


def test_the_schema_lists_every_key_and_rule_and_agrees_with_the_reader(repository):
    schema = json.loads((repository / "prefixlint.schema.json").read_text())
    Draft7Validator.check_schema(schema)
    assert tuple(schema["properties"]) == KEYS
    assert tuple(schema["properties"]["models"]["additionalProperties"]["properties"]) == MODEL_KEYS
    assert schema["definitions"]["rules"]["items"]["enum"] == ["ALL", *sorted(rule_names())]
    assert tuple(schema["definitions"]["api"]["enum"]) == APIS


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ('fail-on = "info"', True),
        ('fail-on = "never"', False),
        ('per-file-ignores."a/*" = ["ttl-order"]', True),
        ('per-file-ignores."a/*" = ["ttl"]', False),
        ('per-file-ignores."a/*" = "ttl-order"', False),
        ('request-functions = ["app.ask"]', True),
        ('request-functions = ["ask"]', False),
        ('request-functions.app.ask = "litellm"', True),
        ('request-functions."app.ask" = "other"', False),
        ("models.desk.read-multiplier = 2", False),
        ("baseline = 1", False),
        ("pedantik = true", False),
    ],
)
def test_the_schema_and_the_command_take_the_same_settings(repository, write, run, text, is_valid):
    write({"prefixlint.toml": text})
    schema = json.loads((repository / "prefixlint.schema.json").read_text())
    assert Draft7Validator(schema).is_valid(tomllib.loads(text)) is is_valid
    assert run("check").exit_code == (1 if is_valid else 2)
