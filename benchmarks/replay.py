"""Time `prefixlint replay` on a made-up log, and on one a tenth of its size.

    python benchmarks/replay.py [--megabytes 1000] [--shape mixed]

The logs are seeded, are written to a temporary folder, and are deleted afterwards.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

MARKER = {"cache_control": {"type": "ephemeral"}}
PROMPTS = 10
OPEN_CONVERSATIONS = 50
SHAPES = {
    # The words in a system prompt, the most turns in a conversation, and the prompts that hold a clock.
    "mixed": (3000, 20, 1),
    "faulty": (3000, 20, PROMPTS),
    "short": (1000, 1, 1),
    "long": (3000, 150, 1),
}


class Traffic:
    """Interleaved conversations on several prompts, each with tools."""

    def __init__(self, shape: str) -> None:
        self._random = random.Random(0)
        size, self._most_turns, self._faulty = SHAPES[shape]
        letters = "etaoinshrdlucmfw"
        self._words = ["".join(self._random.choices(letters, k=self._random.randint(2, 9))) for _ in range(5000)]
        self._systems = ["\n".join(self._text(20) for _ in range(size // 20)) for _ in range(PROMPTS)]
        self._tools = [[self._tool(number) for number in range(5)] for _ in range(PROMPTS)]
        self._now = 1_800_000_000.0

    def lines(self) -> Iterator[str]:
        open_ = [self._conversation() for _ in range(OPEN_CONVERSATIONS)]
        while True:
            self._now += 0.2
            index = self._random.randrange(OPEN_CONVERSATIONS)
            if request := next(open_[index], None):
                yield json.dumps({"time": self._now, "request": request}) + "\n"
            else:
                open_[index] = self._conversation()

    def _conversation(self) -> Iterator[dict[str, Any]]:
        prompt, history = self._random.randrange(PROMPTS), []
        for _ in range(self._random.randint(1, self._most_turns)):
            question = {"type": "text", "text": self._text(60)}
            clock = f"It is {datetime.fromtimestamp(self._now, UTC)}.\n" if prompt < self._faulty else ""
            newest = question | MARKER if self._most_turns > 1 else question
            yield {
                "model": "claude-sonnet-4-6",
                "max_tokens": 1000,
                "tools": self._tools[prompt],
                "system": [{"type": "text", "text": clock + self._systems[prompt], **MARKER}],
                "messages": [*history, {"role": "user", "content": [newest]}],
            }
            history += [{"role": "user", "content": [question]}, {"role": "assistant", "content": self._text(120)}]

    def _tool(self, number: int) -> dict[str, Any]:
        schema = {"type": "object", "properties": {"query": {"type": "string", "description": self._text(10)}}}
        return {"name": f"tool_{number}", "description": self._text(30), "input_schema": schema}

    def _text(self, words: int) -> str:
        return " ".join(self._random.choices(self._words, k=words)) + "."


def write_log(path: Path, megabytes: float, shape: str) -> int:
    """Returns the number of requests."""
    size = 0
    with path.open("w") as file:
        for requests, line in enumerate(Traffic(shape).lines(), 1):
            size += file.write(line)
            if size >= megabytes * 1e6:
                return requests
    raise AssertionError


def measure(path: Path) -> tuple[float, float, float]:
    """Seconds of wall time and of CPU time, and the peak memory in MB."""
    command = [sys.executable, "-c", "from prefixlint.cli import main; main()", "replay", "--exit-zero", path]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException("the replay failed")
    peak = usage.ru_maxrss / 1e6 if sys.platform == "darwin" else usage.ru_maxrss * 1024 / 1e6
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


@click.command(help=__doc__)
@click.option("--megabytes", type=float, default=1000)
@click.option("--shape", type=click.Choice(list(SHAPES)), default="mixed")
def main(megabytes: float, shape: str) -> None:
    for size in (megabytes / 10, megabytes):
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, "log.jsonl")
            requests = write_log(log, size, shape)
            wall, cpu, peak = measure(log)
        click.echo(f"{size:g} MB, {requests:,} requests: {wall:.1f} s, {cpu:.1f} s of CPU, {peak:.0f} MB at the peak")


if __name__ == "__main__":
    main()
