"""Each `##` heading of the Markdown files beside this one is a small project, checked from end to end.

A block is `app.py` unless the line before it names another file. `app.py` starts with the block under the `#` heading,
and can use `GUIDE`, which is long. A line that ends in `# finds: RULE` must have that error or warning, with the text
in quotes after it in its message or help. No other line may have one.
"""

import re
from pathlib import Path

import pytest

from prefixlint.check import check

BLOCK = re.compile(r"(?:^`([^`\n]+)`:\n+)?^```\w+\n(.*?)^```", re.DOTALL | re.MULTILINE)
EXPECTED = re.compile(r'# finds: ([\w-]+)(?: "(.*)")?$')
GUIDE = 'from pathlib import Path\nGUIDE = Path(__file__).with_name("guide.md").read_text()\n'


def projects():
    for path in sorted(Path(__file__).parent.glob("*.md")):
        opening, *sections = re.split(r"^## ", path.read_text(), flags=re.MULTILINE)
        imports = "from guide import GUIDE\n" + BLOCK.search(opening)[2]
        for section in sections:
            files = {name or "app.py": code if name else imports + code for name, code in BLOCK.findall(section)}
            yield pytest.param(files, id=f"{path.stem}: {section.splitlines()[0]}")


@pytest.mark.parametrize("files", list(projects()))
def test_program(files, write, handbook):
    write({"guide.py": GUIDE, "guide.md": handbook, **files})
    result = check([Path()])
    assert not result.errors
    assert not result.skipped
    expected = {
        (name, number, found[1]): found[2] or ""
        for name, code in files.items()
        for number, line in enumerate(code.splitlines(), 1)
        if (found := EXPECTED.search(line))
    }
    actual = {
        (Path(each.span.path).name, each.span.line, each.rule): f"{each.message} {each.help}"
        for each in result.findings
        if each.severity != "info"
    }
    assert actual.keys() == expected.keys(), actual
    assert all(words in actual[place] for place, words in expected.items()), actual
    assert all(each.is_certain for each in result.findings if each.severity != "info"), "only presumed"
    requests = [request for trace in result.analyses[0].traces for request in trace.requests if not request.is_linked]
    assert any(request.model or request.family == "automatic" for request in requests), "no request was understood"
