import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from prefixlint.analysis import Analysis
from prefixlint.cli.group import cli
from prefixlint.request import Block, Family, Marker, Part, Request, Section
from prefixlint.span import Span

SONNET = "cost --model claude-sonnet-4-6"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(line):
    return CliRunner().invoke(cli, line)


def as_json(line):
    result = run(f"{line} --output-format json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("model", "interval", "multiples", "cheapest"),
    [
        ("claude-sonnet-4-6", "60s", [11, 2.25, 3], "5m"),
        ("claude-sonnet-4-6", "0.5h", [11, 13.75, 3], "1h"),
        ("claude-sonnet-4-6", "6h", [11, 13.75, 22], "none"),
        ("claude-sonnet-5-5", "60", [11, 1.75, 2.5], "5m"),
        ("claude-fable-5-2", "1m", [11, 1.5, 2.25], "5m"),
        ("gpt-6-sol", "1h30m", [11, 13.75, 3.5], "12h"),
        ("gpt-4o", "1m", [11, 6], "auto"),
        ("gpt-4", "1m", [11], "none"),
    ],
)
def test_known_figures(model, interval, multiples, cheapest):
    answer = as_json(f"cost --model {model} --tokens 10000 --calls 11 --interval {interval}")
    assert ([plan["multiple"] for plan in answer["plans"]], answer["cheapest"]) == (multiples, cheapest)


def test_text():
    assert run(f"{SONNET} --tokens 10000 --calls 11").stdout.splitlines() == [
        "claude-sonnet-4-6: a prefix of 10,000 tokens, 11 calls 1m apart",
        "               no cache  5 minutes  1 hour",
        "  cost         11x       2.25x      3x",
        "  in money     $0.3300   $0.0675    $0.0900",
        "  breaks even            on read 1  on read 2",
        "Cheapest: 5 minutes, which saves 80%.",
    ]


@pytest.mark.parametrize(("tokens", "pays"), [(800, True), (200, False)])
def test_padding(tokens, pays):
    answer = as_json(f"{SONNET} --tokens {tokens} --calls 11")
    assert [plan["multiple"] for plan in answer["plans"]] == [11] * 3
    assert (answer["padding"]["pays"], answer["padding"]["multiple"]) == (pays, pytest.approx(2.25 * 1024 / tokens))


@pytest.mark.parametrize(
    ("line", "named"),
    [
        (f"{SONNET} --tokens -5", "--tokens"),
        (f"{SONNET} --tokens 5 --calls 0", "--calls"),
        (f"{SONNET} --tokens many", "many"),
        (f"{SONNET} --tokens 5 --interval soon", "`soon`"),
        (f"{SONNET} --tokens 5 --interval -5s", "`-5s`"),
        (f"{SONNET} --tokens 5 --interval nan", "`nan`"),
        (SONNET, "--tokens"),
        ("cost --model claude-sonet-5 --tokens 5", "did you mean `claude-sonnet-5`"),
        ("cost --model gpt-5-pro --tokens 5000", "read-multiplier"),
        ("cost missing.py", "missing.py"),
        ("models zzz", "`zzz`"),
    ],
)
def test_bad_input_is_one_line(line, named):
    result = run(line)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert named in result.stderr


def test_both_commands_read_the_settings(project):
    (project / "prefixlint.toml").write_text('[models.house]\nlike = "claude-sonnet-4-6"\ninput-price = 10\n')
    assert as_json("cost --model house --tokens 100000 --calls 1")["plans"][0]["dollars"] == 1
    assert [(each["id"], each["minimum_tokens"]) for each in as_json("models house")["models"]] == [("house", 1024)]


def test_models_marks_a_disputed_minimum():
    rows = [line.split()[:3] for line in run("models opus-4-7").stdout.splitlines()[1:3]]
    assert rows == [["claude-opus-4-7", "anthropic", "2,048"], ["anthropic.claude-opus-4-7", "bedrock", "4,096?"]]


def test_each_request_under_a_path_is_priced(project, monkeypatch):
    def sent(name, line, *parts, model="claude-sonnet-4-6"):
        (project / name).touch()
        span = Span(str(project / name), line)
        block = Block(Section.SYSTEM, "system", parts, marker=Marker(span))
        return Request("anthropic.messages", span, Family.CLAUDE, (block,), model)

    policy = Part("Follow the policy. " * 2000)
    requests = [
        *(sent("app.py", 1, policy) for _ in range(2)),
        *(sent("app.py", 2, policy, Part(None, key=key)) for key in (1, 2)),
        *(sent("app.py", 3, Part(None, key=key), policy) for key in (1, 2)),
        sent("app.py", 4, policy, model=None),
        sent("other.py", 1, policy),
    ]
    analysis = Analysis([], [], [], [SimpleNamespace(requests=requests)])
    monkeypatch.setattr("prefixlint.check.analyse", lambda *_: analysis)

    sound, changing_tail, changing_head, no_model = as_json("cost app.py --calls 11")["requests"]
    assert (sound["tokens_read"], sound["plans"][1]["multiple"]) == (sound["tokens"], 2.25)
    assert (changing_tail["tokens"], changing_tail["tokens_read"]) == (sound["tokens"], 0)
    assert "not the same" in changing_head["not_priced"]
    assert "--model" in no_model["not_priced"]
    assert run("cost app.py --model claude-haiku-4-5").stdout.endswith("4 requests found, 3 priced.\n")
