"""Runs the projects in the Markdown files below this folder. `README.md` gives their form."""

import re
from pathlib import Path

import pytest

from prefixlint.check import check

HERE = Path(__file__).parent
PIECE = re.compile(
    r"^(?P<depth>#+) (?P<title>[^\n]+)|(?:^`(?P<name>[^`\n]+)`:\n+)?^```(?P<language>\w+)\n(?P<code>.*?)^```",
    re.DOTALL | re.MULTILINE,
)
ASSERTION = re.compile(r' *# ((?:possible )?(?:error|warning|info)): \[([\w-]+)\](?: "([^"]*)")?')
PRELUDE = [(0, line) for line in (HERE / "README.md").read_text().split("```py\n")[1].split("```")[0].splitlines()]


def projects(path):
    """The files of each leaf heading. A file is a list of lines, each with its number in the Markdown."""
    text, headings, leaves = path.read_text(), [], []
    for piece in PIECE.finditer(text):
        if piece["depth"]:
            outer = headings[: len(piece["depth"]) - 1]
            if outer and outer[-1] is leaves[-1]:
                leaves.pop()
            inherited = outer[-1][1] if outer else {}
            leaves.append((piece["title"], {name: [*lines] for name, lines in inherited.items()}))
            headings = [*outer, leaves[-1]]
        else:
            name = piece["name"] or {"py": "app.py", "toml": "pyproject.toml"}[piece["language"]]
            lines = headings[-1][1].setdefault(name, [*PRELUDE] if name.endswith(".py") else [])
            lines += enumerate(piece["code"].splitlines(), text.count("\n", 0, piece.start("code")) + 1)
    return [pytest.param(path, files, id=f"{path.stem}: {title}") for title, files in leaves]


@pytest.mark.parametrize(("path", "files"), [each for path in sorted(HERE.glob("*/*.md")) for each in projects(path)])
def test_project(path, files, write, handbook):
    texts = {"handbook.md": handbook, "brief.md": handbook[: len(handbook) // 3]}
    root = write(
        {str(Path(name).with_name(beside)): text for name in files for beside, text in texts.items()}
        | {name: "".join(ASSERTION.sub("", line) + "\n" for _, line in lines) for name, lines in files.items()}
    )
    result = check([root])
    expected = {
        (number, level, rule): words
        for lines in files.values()
        for number, line in lines
        for level, rule, words in ASSERTION.findall(line)
    }
    problems = [(0, str(each)) for each in (*result.errors, *result.skipped)]
    problems += [] if result.requests else [(0, "no request was found")]
    for finding in result.findings:
        number, _ = files[Path(finding.span.path).relative_to(root).as_posix()][finding.span.line - 1]
        level = finding.severity if finding.is_certain or finding.severity == "info" else f"possible {finding.severity}"
        said = f"{finding.message}; {finding.help}"
        words = expected.pop((number, level, finding.rule), None)
        if words is None and (level != "info" or finding.rule == path.stem):
            problems.append((number, f"unexpected {level}: [{finding.rule}] {said}"))
        elif words and words not in said:
            problems.append((number, f'"{words}" is not in: {said}'))
    problems += [(number, f"missing {level}: [{rule}]") for number, level, rule in expected]
    if problems:
        place = path.relative_to(HERE.parent.parent)
        pytest.fail("\n".join(f"{place}:{number}: {problem}" for number, problem in sorted(problems)), pytrace=False)
