"""Refit the token estimate, and print how far it is from the real count on text that it was not fitted to.

    python scripts/fit_tokens.py FOLDER... [--write]

Samples come from the Markdown, JSON, YAML and Python files (code and long strings apart) and the gettext catalogues
under the folders. tiktoken needs its o200k_base vocabulary: the network once, or TIKTOKEN_CACHE_DIR.
"""

import ast
import base64
import gettext
import json
import math
import random
import string
import uuid
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from prefixlint.cache.estimate import WEIGHTS_FILE, Fit, count_classes, is_varied
from prefixlint.cache.exact import CTOK_VERSIONS, count_with_ctok, count_with_tiktoken

KINDS = {".md": "Markdown", ".json": "JSON", ".yaml": "YAML", ".py": "code"}
MAIN_LANGUAGES = ("ko", "zh_CN", "zh_TW", "ja", "ru", "de", "fr", "es")
OTHER_LANGUAGES = ("pt_BR", "it", "pl", "cs", "tr", "fi", "id", "vi", "uk", "el", "he", "ar", "hi", "th", "ka")
SAMPLE_CHARACTERS = (1000, 5000)
SAFETY = 1.12
"""The bounds stand this far beyond the worst fitted sample."""


class Sample(NamedTuple):
    kind: str
    text: str
    is_held_out: bool


def read_texts(path: Path) -> Iterator[tuple[str, str]]:
    """Each text in a file, with its kind."""
    if path.suffix == ".mo":
        language = path.parent.parent.name
        # The iso_* catalogues are lists of names, not sentences.
        if language in MAIN_LANGUAGES + OTHER_LANGUAGES and not path.name.startswith("iso"):
            with path.open("rb") as file:
                catalogue = vars(gettext.GNUTranslations(file))["_catalog"]
            yield language, "\n".join(text for key, text in catalogue.items() if key and len(text) > 25)
    elif kind := KINDS.get(path.suffix):
        text = path.read_text(encoding="utf-8")
        yield kind, text
        if kind == "code" and "prompt" in str(path).lower():
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    yield "prompt", node.value
        if kind == "JSON":
            yield kind, json.dumps(json.loads(text), ensure_ascii=False)


def natural_samples(folders: Sequence[Path], chance: random.Random) -> Iterator[Sample]:
    by_kind: dict[str, list[Sample]] = defaultdict(list)
    for path in (path for folder in folders for path in sorted(folder.rglob("*.*"))):
        # Split by file name, so that no file, copy or translation of it is on both sides.
        is_held_out = zlib.crc32(path.name.encode()) % 2 == 1
        with suppress(OSError, ValueError, SyntaxError, LookupError):
            for kind, text in read_texts(path):
                for _ in range(min(3, len(text) // SAMPLE_CHARACTERS[0])):
                    length = chance.randint(*SAMPLE_CHARACTERS)
                    start = chance.randint(0, max(0, len(text) - length))
                    by_kind[kind].append(Sample(kind, text[start : start + length], is_held_out))
    for kind, samples in by_kind.items():
        wanted = 16 if kind in OTHER_LANGUAGES else 50 if kind in MAIN_LANGUAGES else 240
        yield from chance.sample(samples, min(wanted, len(samples)))


def machine_samples(chance: random.Random) -> Iterator[Sample]:
    """Ids, numbers and encoded data, which prompts quote and which cost far more than prose."""
    makers: list[Callable[[], str]] = [
        lambda: base64.b64encode(chance.randbytes(57)).decode(),
        lambda: chance.randbytes(20).hex(),
        lambda: str(chance.getrandbits(120)),
        lambda: str(uuid.UUID(bytes=chance.randbytes(16))),
        lambda: ",".join(str(round(chance.uniform(0, 999), 2)) for _ in range(6)),
        lambda: " ".join("".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(8)),
        lambda: f"- {chance.choice('✅🚀🔥📦🎉')} step {chance.randint(1, 99)} {chance.choice('🙂👍🚨💡🧪')}",
    ]
    for make in makers:
        for index in range(6):
            yield Sample("machine", "\n".join(make() for _ in range(40)), index % 2 == 1)


def repeated_samples(samples: Sequence[Sample], chance: random.Random) -> Iterator[Sample]:
    for sample in chance.sample(samples, min(600, len(samples))):
        words = sample.text.split()
        start = chance.randrange(len(words))
        phrase = " ".join(words[start : start + chance.randint(2, 10)])[:80] + " "
        yield Sample("repeated", phrase * (1000 // len(phrase)), sample.is_held_out)


def fit(samples: Sequence[Sample], truths: Sequence[int], *, trusts_scripts: bool) -> Fit:
    counts = [count_classes(sample.text.encode()) for sample in samples]
    # Dividing each row by its truth makes the least squares minimise the relative error.
    rows = np.array([list(count.values()) for count in counts]) / np.array(truths)[:, None]
    varied = np.array([is_varied(sample.text.encode()) for sample in samples])
    emphasis = np.where([sample.kind == "repeated" for sample in samples], 0.2, 1.0)
    kept = np.ones(rows.shape[1], dtype=bool)
    may_be_negative = np.array([name == "English pair" for name in counts[0]])
    # A negative weight would make text of that class alone count as nothing, so such a class is left out.
    while True:
        solution = np.linalg.lstsq(rows * kept * emphasis[:, None], emphasis)[0] * kept
        if not (negative := (solution < 0) & ~may_be_negative).any():
            break
        kept &= ~negative
    weights = {name: round(float(weight), 4) or 0.0 for name, weight in zip(counts[0], solution, strict=True)}
    bare = Fit(weights, 1, 1, 1)
    _, about, high = np.array([bare.size(sample.text, trusts_scripts=trusts_scripts) for sample in samples]).T
    # The high end adds an allowance of its own, so its factor need cover only the rest.
    below, above = truths / about, (truths - (high - about)) / about
    return Fit(
        weights,
        varied_low=math.floor(100 * below[varied].min() / SAFETY) / 100,
        varied_high=math.ceil(100 * above[varied].max() * SAFETY) / 100,
        uniform_high=math.ceil(100 * above.max() * SAFETY**2) / 100,
    )


def report(tokenizer: str, fitted: Fit, held_out: Sequence[tuple[Sample, int]]) -> None:
    ratios: dict[str, list[float]] = defaultdict(list)
    above = below = 0
    for sample, truth in held_out:
        size = fitted.size(sample.text, trusts_scripts=tokenizer not in CTOK_VERSIONS)
        above, below = above + (truth > size.high), below + (truth < size.low)
        ratios["other languages" if sample.kind in OTHER_LANGUAGES else sample.kind].append(size.about / truth)
        if sample.kind != "repeated":
            ratios["all but repeated"].append(size.about / truth)
    click.echo(f"{tokenizer}: bounds {fitted[1:]}; of {len(held_out)} held out, {above} lie above and {below} below")
    for kind, found in sorted(ratios.items()):
        first, median, last = np.percentile(found, [1, 50, 99])
        click.echo(f"  {kind:18}{len(found):5}  1st {first:.2f}  median {median:.2f}  99th {last:.2f}")


def count_truly(tokenizer: str, text: str) -> int:
    if tokenizer not in CTOK_VERSIONS:
        return count_with_tiktoken(text, tokenizer)
    return count_with_ctok(text, tokenizer) - count_with_ctok("a", tokenizer) + 1


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--write", is_flag=True, help="Replace the weights in the package.")
def main(folders: tuple[Path, ...], write: bool) -> None:
    chance = random.Random(0)
    samples = [sample for sample in natural_samples(folders, chance) if sample.text.strip()]
    if not samples:
        raise click.UsageError("the folders hold no usable text")
    samples += [*repeated_samples(samples, chance), *machine_samples(chance)]
    training = [sample for sample in samples if not sample.is_held_out]
    fitted = {}
    for tokenizer in (*CTOK_VERSIONS, "o200k_base"):
        count = partial(count_truly, tokenizer)
        truths = [count(sample.text) for sample in training]
        fitted[tokenizer] = fit(training, truths, trusts_scripts=tokenizer not in CTOK_VERSIONS)
        report(tokenizer, fitted[tokenizer], [(sample, count(sample.text)) for sample in samples if sample.is_held_out])
    if write:
        WEIGHTS_FILE.write_text(json.dumps({name: one._asdict() for name, one in fitted.items()}, indent=2) + "\n")


if __name__ == "__main__":
    main()
