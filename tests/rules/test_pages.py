"""The programs on each rule's page do what the page says."""

import re

import pytest

from prefixlint.check import check
from prefixlint.rules.pages import page, rule_names, summary

SECTIONS = ["What it does", "Why is this bad?", "Example", "Use instead", "Known problems", "Fix safety", "Options"]
each_rule = pytest.mark.parametrize("rule", sorted(rule_names()))


@pytest.fixture
def rules_fired(write, handbook):
    def rules_fired(rule, section):
        program = re.search(rf"## {section}\n.*?```python\n(.*?)```", page(rule), re.DOTALL)[1]
        result = check([write({"app.py": program, "handbook.md": handbook})])
        assert (result.errors, result.skipped) == ([], [])
        assert len(result.requests) == 1
        return [finding.rule for finding in result.findings]

    return rules_fired


# A marker can be missed only under `--since`, whose own tests run that page.
@pytest.mark.parametrize("rule", sorted(rule_names() - {"breakpoint-removed"}))
def test_the_example_fires_its_rule_alone(rule, rules_fired):
    assert rules_fired(rule, "Example") == [rule]


@each_rule
def test_the_remedy_is_quiet(rule, rules_fired):
    assert rules_fired(rule, "Use instead") == []


@each_rule
def test_the_page_is_in_order_and_listed_in_the_docs(rule, repository):
    assert page(rule).startswith(f"# {rule}\n")
    sections = re.findall(r"^## (.*)", page(rule), re.MULTILINE)
    assert sections[:4] == SECTIONS[:4]
    assert sections == sorted(sections, key=SECTIONS.index)
    row = f"| [`{rule}`](../src/prefixlint/rules/{rule}.md) | {summary(rule)} |"
    assert row in (repository / "docs/rules.md").read_text()
