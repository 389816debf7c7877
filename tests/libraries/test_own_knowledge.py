"""What users say of their own code under `[tool.prefixlint]`, from the settings file to the findings."""

import json

import pytest

START = """
import time, anthropic
from pathlib import Path
GUIDE = (Path(__file__).parent / "guide.md").read_text()

def marked(text):
    return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]

def said(text):
    return [{"role": "user", "content": text}]
"""
ASK = """
def ask(text):
    anthropic.Anthropic().messages.create(model={model}, system=marked({system}), messages=said(text))
"""
CLOCK, STATE = ["clock-in-prefix"], ["changing-state-in-prefix"]
SONNET = "'claude-sonnet-4-6'"
TIMED = "f'{time.time()} {GUIDE}'"


@pytest.fixture
def outcome(write, handbook, run):
    """The rules that fire, or None if no request is found."""

    def outcome(settings, code, files):
        project = {"app/pyproject.toml": f"[tool.prefixlint]\n{settings}", "app/main.py": START + code}
        write({".git/HEAD": "", "app/guide.md": handbook, **project, **files})
        report = json.loads(run("check", "app", "--output-format=json").stdout)
        assert not report["errors"]
        return [finding["rule"] for finding in report["findings"]] if report["requests"] else None

    return lambda settings, code, files=frozendict(): (outcome("", code, files), outcome(settings, code, files))


@pytest.mark.parametrize(
    ("api", "arguments"),
    [
        ("anthropic.messages", f"model={SONNET}, system=marked({TIMED}), messages=said(text)"),
        ("openai.chat", f"model='gpt-5', messages=[{{'role': 'developer', 'content': {TIMED}}}, *said(text)]"),
        ("openai.responses", f"model='gpt-5', instructions={TIMED}, input=text"),
        ("litellm", f"model={SONNET}, messages=[{{'role': 'system', 'content': marked({TIMED})}}, *said(text)]"),
    ],
)
def test_a_function_that_sends_in_the_form_of_an_api(outcome, api, arguments):
    code = f"import gateway\ndef ask(text):\n    gateway.send({arguments})"
    assert outcome(f'request-functions = {{ "gateway.send" = "{api}" }}', code) == (None, CLOCK)


OWN_GATEWAY = {
    "app/kit/__init__.py": "from kit.wire import Gateway, send",
    "app/kit/wire.py": """
        import bus
        def send(model, system, **rest):
            return bus.publish(model, system, rest)
        class Gateway:
            def send(self, model, system, messages):
                return bus.publish(model, system, messages)
    """,
}


@pytest.mark.parametrize(
    ("name", "imports", "callee"),
    [
        ("gateway.send", "from gateway import send", "send"),
        ("gateway.send", "from gateway import send as post", "post"),
        ("gateway.Client.send", "import gateway\nclient = gateway.Client()", "client.send"),
        ("kit.wire.send", "from kit.wire import send", "send"),
        ("kit.wire.Gateway.send", "from kit import Gateway", "Gateway().send"),
        ("kit.send", "import kit", "kit.send"),
        ("kit.Gateway.send", "import kit", "kit.Gateway().send"),
    ],
)
def test_however_the_function_is_reached(outcome, name, imports, callee):
    code = f"{imports}\ndef ask(text):\n    {callee}(model={SONNET}, system=marked({TIMED}), messages=said(text))"
    assert outcome(f'request-functions = ["{name}"]', code, OWN_GATEWAY) == (None, CLOCK)


@pytest.mark.parametrize(
    ("name", "value", "without"),
    [
        ("vendor.stock.levels", "vendor.stock.levels()", []),
        ("vendor.Shop.levels", "vendor.Shop().levels()", []),
        ("stock.levels", "stock.levels()", []),
        ("stock.Shelf.levels", "stock.Shelf().levels", []),
        ("os.getenv", "os.getenv('LEVELS')", []),
    ],
)
def test_a_changing_function(outcome, name, value, without):
    code = "import os, stock, vendor" + ASK.format(model=SONNET, system=f"str({value}) + GUIDE")
    stock = "def levels():\n    return 3\nclass Shelf:\n    @property\n    def levels(self):\n        return 3"
    assert outcome(f'changing-functions = ["{name}"]', code, {"app/stock.py": stock}) == (without, STATE)


@pytest.mark.parametrize(("name", "value"), [("release.build", "release.build()"), ("time.time", "time.time()")])
def test_a_stable_function(outcome, name, value):
    code = "import release" + ASK.format(model=SONNET, system=f"str({value}) + GUIDE")
    files = {"app/release.py": "import time\ndef build():\n    return time.time()"}
    assert outcome(f'stable-functions = ["{name}"]', code, files) == (CLOCK, [])


@pytest.mark.parametrize(("model", "expected"), [("vendor.model", ["prefix-below-minimum"]), (SONNET, [])])
def test_the_default_model_stands_in_only_for_an_unknown_one(outcome, model, expected):
    code = "import vendor" + ASK.format(model=model, system="GUIDE[:9000]")
    assert outcome('default-model = "claude-haiku-4-5"', code) == ([], expected)


def test_a_sibling_package_under_source_roots(outcome):
    code = "from common.prompts import stamp" + ASK.format(model=SONNET, system="stamp() + GUIDE")
    files = {"shared/lib/common/prompts.py": "import time\ndef stamp():\n    return f'Now: {time.time()}'"}
    assert outcome('source-roots = ["../shared/lib"]', code, files) == ([], CLOCK)


@pytest.mark.parametrize(
    ("model", "facts", "expected"),
    [
        ("support-desk", 'like = "claude-haiku-4-5"', (["unknown-model"], ["prefix-below-minimum"])),
        ("claude-haiku-4-5", "minimum-tokens = 1024", (["prefix-below-minimum"], [])),
    ],
)
def test_a_model_that_is_added_or_corrected(outcome, model, facts, expected):
    code = ASK.format(model=repr(model), system="GUIDE[:9000]")
    assert outcome(f'[tool.prefixlint.models."{model}"]\n{facts}', code) == expected


@pytest.mark.parametrize(
    "line",
    [
        'request-functions = { "gateway.send" = "smoke.signals" }',
        "changing-functions = 3",
        'stable-function = ["release.build"]',
        "default-model = 3",
        'default-model = "claude-haiku-45"',
        'source-roots = ["absent"]',
        'models = { desk = { like = "absent" } }',
    ],
)
def test_a_wrong_key_or_value_names_the_file_and_the_key(write, run, line):
    write({"pyproject.toml": f"[tool.prefixlint]\n{line}", "main.py": ""})
    result = run("check")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert "pyproject.toml" in result.stderr
    assert line.split()[0] in result.stderr
