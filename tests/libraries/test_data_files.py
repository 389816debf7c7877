from pathlib import Path

import pytest

FILES = {
    "kit/__init__.py": "",
    "kit/prompts/__init__.py": "",
    "kit/prompts/system.md": "Be brief.\nNow: {now}\n",
    "kit/agents.yaml": "base: &base\n  system: |\n    Be brief.\n    Now: {now}\nhelper:\n  <<: *base\n",
    "kit/agents.toml": '[helper]\nsystem = """\nBe brief.\nNow: {now}\n"""\n',
    "kit/agents.json": '{"helper": {"system": "Be brief.\\nNow: {now}\\n"}}',
}
APP = """
import importlib.resources, json, pkgutil, time, tomllib, yaml
import kit.prompts
from importlib import resources
from importlib.resources import as_file, files
from ruamel.yaml import YAML

def load(name):
    with as_file(files("kit.prompts") / f"{{name}}.md") as path, open(path) as file:
        return file.read()

def turn(text):
    ask({prompt}.format(now=time.time()) + GUIDE, text)
"""


@pytest.mark.parametrize(
    "prompt",
    [
        "load('system')",
        "files('kit').joinpath('prompts', 'system.md').read_text(encoding='utf-8')",
        "(resources.files(kit.prompts) / 'system.md').read_bytes().decode()",
        "files('kit').joinpath('prompts/system.md').open().read()",
        "importlib.resources.read_text('kit.prompts', 'system.md')",
        "resources.open_text('kit.prompts', 'system.md').read()",
        "resources.path('kit.prompts', 'system.md').read_text()",
        "pkgutil.get_data('kit', 'prompts/system.md').decode()",
        "yaml.safe_load(open('kit/agents.yaml'))['helper']['system']",
        "yaml.load(files('kit').joinpath('agents.yaml').read_text(), Loader=yaml.CLoader).get('base', {})['system']",
        "next(yaml.safe_load_all(open('kit/agents.yaml')))['helper']['system']",
        "YAML(typ='safe').load(files('kit') / 'agents.yaml')['helper']['system']",
        "tomllib.load(open('kit/agents.toml', 'rb'))['helper']['system']",
        "json.load(open('kit/agents.json'))['helper']['system']",
    ],
)
def test_a_prompt_in_a_packaged_file(check_app, prompt):
    result = check_app(APP.format(prompt=prompt), FILES)
    parts = result.analyses[0].traces[0].requests[0].blocks[0].parts
    assert (parts[0].text, Path(parts[0].trail[0].span.path).is_relative_to(Path("kit").resolve())) == (
        "Be brief.\nNow: ",
        True,
    )
    assert [finding.rule for finding in result.findings] == ["clock-in-prefix"]


@pytest.mark.parametrize(
    "text",
    ["a: [", "a: &a [*a]", "a: !!int many", "a: !!bool maybe", "? [1]\n: 2", "a: \x00", "[" * 5000, "a: !!float"],
    ids=lambda text: text[:16].encode().hex(),
)
def test_odd_yaml_is_no_error(check_app, text):
    app = "import yaml\ndef turn(text):\n    ask(GUIDE + str(yaml.safe_load(open('odd.yaml'))), text)"
    assert check_app(app, {"odd.yaml": text}, may_skip=True).findings == []


LOADING = "import json, jinja2, tomllib, yaml\ndef turn(text):\n    ask(GUIDE + str({}), text)"


@pytest.mark.parametrize(
    ("name", "text", "load", "reason"),
    [
        ("p.json", '{\n"a": "b",\n}', "json.load(open('p.json'))", "JSON on line 2: Illegal trailing comma"),
        ("p.json", '{"a": "b\nc"}', "json.loads(Path('p.json').read_text().strip())", "JSON on line 1: Invalid con"),
        ("p.toml", 'a = 1\nb = "c\n', "tomllib.load(open('p.toml', 'rb'))", "TOML on line 2: Illegal character"),
        ("p.yaml", "a: 1\nb: Note: c\n", "yaml.safe_load(open('p.yaml'))", "YAML on line 2: mapping values are not"),
        ("prompts", "a: \x01", "yaml.safe_load(open('prompts'))", "YAML: control characters are not allowed"),
        ("p.j2", "a\n{% fi %}", "jinja2.Template(open('p.j2').read()).render()", "Jinja on line 2: Encountered unk"),
    ],
)
def test_a_file_that_does_not_parse_is_named(check_app, name, text, load, reason):
    result = check_app(LOADING.format(load), {name: text}, may_skip=True)
    [(path, why)] = result.skipped
    assert (Path(path).name, result.findings, result.files_checked) == (name, [], 2)
    assert why.startswith(f"not valid {reason}")


@pytest.mark.parametrize(
    "load",
    ["json.load(open('p.yaml'))", "yaml.safe_load(open('p.yaml').read()[:5])", "json.loads('{')"],
)
def test_a_sound_file_is_not_named(rules, load):
    assert rules(LOADING.format(load), {"p.yaml": "a: [1, 2]"}) == []


def test_a_tag_is_never_run(rules):
    app = "import yaml\ndef turn(text):\n    ask(GUIDE + str(yaml.load(open('odd.yaml'), yaml.Loader)), text)"
    assert rules(app, {"odd.yaml": "a: !!python/object/apply:os.mkdir [made]"}) == []
    assert not Path("made").exists()
