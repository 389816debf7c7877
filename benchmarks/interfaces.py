"""Time each command as a whole process, on made-up projects, and see how `check` grows with its input.

    python benchmarks/interfaces.py [--repeats 3] [--only interfaces|growth]

It prints Markdown tables of the median wall time. The projects are written to a temporary folder, and each holds a
known number of faults. The exit code is 1 if a check does not report exactly those.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

import click

PREFIXLINT = [sys.executable, "-c", "from prefixlint.cli import main; main()"]
READ_EVERY_FILE = [sys.executable, "-c", "import pathlib; [f.read_bytes() for f in pathlib.Path().rglob('*.py')]"]
FAULTS = ("{datetime.now()}", "{uuid.uuid4()}", "{', '.join({'books', 'maps', 'music'})}")
"""The last has a safe fix."""
SIZES = ((2_000, 6), (200_000, 60))
"""Lines and request sites, of the small project and the large one."""
CLASSES_IN_A_MODULE = 10

ORDINARY_CLASS = '''

class Ledger{name}:
    """Keeps the entries of one account."""

    def __init__(self, store, limit=100):
        self.store = store
        self.limit = limit
        self.entries = []

    def add(self, amount, note=""):
        if len(self.entries) >= self.limit:
            log.warning("ledger {name} is full at %s", datetime.now())
            self.entries.pop(0)
        self.entries.append({{"id": uuid.uuid4().hex, "amount": amount, "note": note.strip()}})
        return self.store.create(kind="entry", body=json.dumps(self.entries[-1]))

    def report(self):
        totals = {{}}
        for entry in self.entries:
            totals[entry["note"]] = totals.get(entry["note"], 0) + entry["amount"]
        return "\\n".join(f"{{note}}: {{total:.2f}}" for note, total in sorted(totals.items()))
'''
IMPORTS = "import json\nimport logging\nimport os\nimport uuid\nfrom datetime import datetime\n"
PROMPT_OPENING = f"{IMPORTS}\nfrom shop.policy import POLICY\n\n\ndef prompt():\n"
SENDER = """\
import anthropic
{imports}
client = anthropic.Anthropic()


def {name}({parameters}):
    return client.messages.create(
        model="claude-sonnet-4-6",
        max_tokens=500,
        system=[{{"type": "text", "text": {system}, "cache_control": {{"type": "ephemeral"}}}}],
        messages=[{{"role": "user", "content": question}}],
    )
"""
POLICY = "".join(f"Rule {number}: if a parcel is {number} days late, offer a refund.\n" for number in range(400))


class Sample(NamedTuple):
    files: dict[str, str]
    faults: int = 0

    def plus(self, other: Sample) -> Sample:
        return Sample(self.files | other.files, self.faults + other.faults)


def ordinary_code(lines: int) -> Sample:
    """No LLM call, but the clocks, ids and `create` methods that any program has."""
    files = {}
    for module in range(lines // (CLASSES_IN_A_MODULE * ORDINARY_CLASS.count("\n"))):
        classes = (ORDINARY_CLASS.format(name=f"{module}x{number}") for number in range(CLASSES_IN_A_MODULE))
        files[f"shop/books{module // 50}/ledger{module}.py"] = (
            f"{IMPORTS}\nlog = logging.getLogger(__name__)\n{''.join(classes)}"
        )
    return Sample(files)


def with_policy(files: dict[str, str], faults: int) -> Sample:
    return Sample({"shop/__init__.py": "", "shop/policy.py": f'POLICY = """{POLICY}"""\n', **files}, faults)


def prompt_module(number: int) -> str:
    """Every other one is faulty."""
    heading = "Desk" if number % 2 else FAULTS[number // 2 % len(FAULTS)]
    return f'{PROMPT_OPENING}    return f"{number}: {heading}\\n{{POLICY}}"\n'


def request_sites(count: int) -> Sample:
    """Each sends its own request, with a prompt from another module."""
    files = {f"shop/prompt{number}.py": prompt_module(number) for number in range(count)}
    for number in range(count):
        imports = f"\nfrom shop.prompt{number} import prompt\n"
        files[f"shop/desk{number}.py"] = SENDER.format(
            imports=imports, name=f"answer{number}", parameters="question", system="prompt()"
        )
    return with_policy(files, count // 2)


def callers(count: int) -> Sample:
    """Each hands its own prompt to the one function that sends."""
    files = {"shop/llm.py": SENDER.format(imports="", name="ask", parameters="text, question", system="text")}
    for number in range(count):
        files[f"shop/desk{number}.py"] = (
            f"from shop.llm import ask\n{prompt_module(number)}\n\n"
            f"def answer{number}(question):\n    return ask(prompt(), question)\n"
        )
    return with_policy(files, count // 2)


def layers(count: int) -> Sample:
    """Callers of a method, each through a helper of its own and an object that one module makes."""
    method = SENDER.format(imports="", name="ask", parameters="self, text, question", system="text")
    top, _, function = method.partition("def ")
    files = {"shop/llm.py": f"{top}class Model:\n{indent('def ' + function, '    ')}\n\nmodel = Model()\n"}
    for number in range(count):
        files[f"shop/prompt{number}.py"] = prompt_module(number)
        files[f"shop/desk{number}.py"] = (
            f"from shop.llm import model\nfrom shop.prompt{number} import prompt\n\n\n"
            "def reply(text, question):\n    return model.ask(text, question).content[0].text\n\n\n"
            "def answer(question):\n    return reply(prompt(), question)\n"
        )
    return with_policy(files, count // 2)


def branches(count: int) -> Sample:
    """Independent options, of which every tenth adds a fault to the one prompt."""
    options = "".join(
        f'    if os.environ.get("OPTION_{number}"):\n'
        f'        text += f"{number}: {"on" if number % 10 else FAULTS[0]}\\n"\n'
        for number in range(1, count + 1)
    )
    prompt = f'{PROMPT_OPENING}    text = ""\n{options}    return text + POLICY\n'
    sender = SENDER.format(
        imports="\nfrom shop.prompt import prompt\n", name="answer", parameters="question", system="prompt()"
    )
    return with_policy({"shop/prompt.py": prompt, "shop/desk.py": sender}, count // 10)


GROWTH: dict[str, tuple[Callable[[int], Sample], Sequence[int]]] = {
    "Lines of other code": (lambda lines: ordinary_code(lines).plus(request_sites(6)), (10_000, 100_000, 1_000_000)),
    "Request sites": (request_sites, (10, 100, 1000)),
    "Callers of one wrapper": (callers, (10, 100, 1000)),
    "Callers of one method, through helpers": (layers, (10, 100, 1000)),
    "Branches in one prompt": (branches, (10, 100, 1000)),
}


class Bench:
    def __init__(self, folder: Path, repeats: int) -> None:
        self._folder = folder
        self._repeats = repeats
        self.is_exact = True

    def write(self, sample: Sample) -> None:
        shutil.rmtree(self._folder)
        self.edit({"pyproject.toml": "", **sample.files})

    def edit(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_text(text)

    def git(self, *arguments: str) -> None:
        identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
        subprocess.run(["git", *identity, *arguments], cwd=self._folder, check=True, capture_output=True)

    def time(self, command: list[str], before: Callable[[], None] = lambda: None) -> tuple[float, str]:
        """The median seconds, and the last output."""
        seconds = []
        for _ in range(self._repeats):
            before()
            start = time.perf_counter()
            done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, check=False)
            seconds.append(time.perf_counter() - start)
            if done.returncode not in {0, 1}:
                raise click.ClickException(f"`{' '.join(command[3:])}` failed: {done.stderr}")
        return statistics.median(seconds), done.stdout

    def check(self, faults: int, *arguments: str, before: Callable[[], None] = lambda: None) -> str:
        seconds, output = self.time([*PREFIXLINT, "check", "--output-format", "json", *arguments], before)
        found = sum(finding["severity"] != "info" for finding in json.loads(output)["findings"])
        self.is_exact &= found == faults
        return f"{seconds:.2f} s" + ("" if found == faults else f" (**{found} findings for {faults} faults**)")

    def other(self, command: list[str]) -> str:
        return f"{self.time(command)[0]:.2f} s"


def interfaces(bench: Bench, lines: int, sites: int) -> Iterator[tuple[str, str]]:
    bench.write(ordinary := ordinary_code(lines))
    yield "Python reading every file, for scale", bench.other(READ_EVERY_FILE)
    yield "`check`, with the LLM code taken out", bench.check(0)

    bench.write(sample := ordinary.plus(request_sites(sites)))
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "Start"]):
        bench.git(*arguments)
    yield "`check`", bench.check(sample.faults)
    yield "The hook, on a faulty prompt", bench.check(1, "--force-exclude", "shop/prompt0.py")
    yield "The hook, on another file", bench.check(0, "--force-exclude", next(iter(ordinary.files)))
    bench.edit({"shop/prompt1.py": prompt_module(sites)})
    yield "`check --since HEAD`, after one edit", bench.check(1, "--since", "HEAD")
    yield "`check --fix`", bench.check(sample.faults - sites // 6, "--fix", before=lambda: bench.git("restore", "."))
    yield "`explain`", bench.other([*PREFIXLINT, "explain"])
    yield "`cost`", bench.other([*PREFIXLINT, "cost", "."])


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    click.echo(f"| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
    for row in rows:
        click.echo(f"| {' | '.join(row)} |")
    click.echo()


def growth(bench: Bench) -> Iterator[list[str]]:
    for name, (make, sizes) in GROWTH.items():
        cells = []
        for size in sizes:
            bench.write(sample := make(size))
            cells.append(bench.check(sample.faults))
        yield [name, f"{sizes[0]:,}", *cells]


@click.command(help=__doc__)
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True)
@click.option("--only", type=click.Choice(["interfaces", "growth"]))
def main(repeats: int, only: str | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), repeats)
        if only != "growth":
            columns = [dict(interfaces(bench, lines, sites)) for lines, sites in SIZES]
            heading = ["Command", *(f"{lines:,} lines, {sites} requests" for lines, sites in SIZES)]
            print_table(heading, ([name, *(column[name] for column in columns)] for name in columns[0]))
        if only != "interfaces":
            print_table(["What grows", "Size", "`check`", "10 times the size", "100 times"], growth(bench))
    sys.exit(not bench.is_exact)


if __name__ == "__main__":
    main()
