import json

from prefixlint.report.json import render_json


def test_the_json_format(result):
    assert json.loads(render_json(result('x = "é" + now()'))) == {
        "version": 1,
        "findings": [
            {
                "rule": "clock-in-prefix",
                "severity": "error",
                "certain": True,
                "path": "prompts.py",
                "line": 1,
                "column": 11,
                "end_line": 1,
                "end_column": 16,
                "message": "the time is inside the cached prefix",
                "label": "changes every minute",
                "trail": [
                    {"path": "prompts.py", "line": 1, "column": 11, "note": ""},
                    {"path": "app.py", "line": 1, "column": 1, "note": "becomes system[0]"},
                    {"path": "app.py", "line": 2, "column": 1, "note": "caches up to here"},
                ],
                "loss": {
                    "tokens": 6012,
                    "lower_bound": False,
                    "how_often": "every minute",
                    "model": "claude-sonnet-4-6",
                    "paid_multiple": 1.25,
                    "read_multiple": 0.1,
                },
                "notes": [],
                "help": "send it after the marker",
            }
        ],
        "requests": [
            {
                "path": "app.py",
                "line": 1,
                "api": "anthropic.messages",
                "models": ["claude-sonnet-4-6"],
                "breakpoints": 1,
                "understood": "fully",
            }
        ],
        "skipped": [],
        "errors": [],
        "notices": [],
        "summary": {
            "files_checked": 2,
            "files_left_out": 0,
            "failing": 1,
            "suppressed": 0,
            "baselined": 0,
            "older": 0,
            "elsewhere": 0,
        },
    }


def test_a_call_rate_adds_money(result):
    (finding,) = json.loads(render_json(result(), calls_per_day=1000))["findings"]
    assert finding["loss"]["usd_per_day_if_all_miss"] == 20.7414
