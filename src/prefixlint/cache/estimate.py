"""A token count from character classes alone, with no vocabulary to load."""

import json
import math
import string
import zlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

WEIGHTS_FILE = Path(__file__).with_name("token_weights.json")

SHORT_TEXT = 400
"""Bytes. In less than this, a few unusual words decide the count."""
REPETITIVE = 5
"""The same holds for a long text that compresses by more than this."""


def _classes(default: bytes, **members: bytes) -> bytes:
    """A table for `bytes.translate` that turns each member into the name of its class."""
    table = bytearray(default * 256)
    for name, chosen in members.items():
        for byte in chosen:
            table[byte] = ord(name)
    return bytes(table)


_LOWER, _UPPER, _DIGITS = string.ascii_lowercase.encode(), string.ascii_uppercase.encode(), string.digits.encode()
# Beyond ASCII, the first byte of a character's UTF-8 form is enough to tell its script.
_KINDS = _classes(
    b"r",
    a=_LOWER,
    A=_UPPER,
    d=_DIGITS,
    p=string.punctuation.encode(),
    s=b" ",
    n=b"\t\n\r",
    _=bytes(range(0x80, 0xC0)),
    l=bytes(range(0xC2, 0xC7)),
    c=b"\xd0\xd1",
    g=b"\xce\xcf\xd7\xd8\xd9\xda\xdb",
    i=b"\xe0",
    y=b"\xe2\xef",
    k=b"\xe3",
    h=bytes(range(0xE4, 0xEA)),
    o=bytes(range(0xEA, 0xEE)),
    e=b"\xf0",
)
_WORDS = _classes(b" ", w=_LOWER + _UPPER, d=_DIGITS, p=string.punctuation.encode())
_SOUNDS = _classes(b" ", c=b"bcdfghlmnprstw", z=b"jkqvxz", v=b"aiou", e=b"ey")
_ENGLISH_PAIRS = (b"th", b"ed", b"ng ", b"you", b"wh", b"s ")


def count_classes(data: bytes) -> dict[str, int]:
    """Count what a tokenizer spends tokens on, in UTF-8 text."""
    kinds, words, sounds = data.translate(_KINDS), b" " + data.translate(_WORDS), data.translate(_SOUNDS)
    return {
        "lower": kinds.count(b"a"),
        "upper": kinds.count(b"A"),
        "digit": kinds.count(b"d"),
        "three digits": kinds.count(b"ddd"),
        "punctuation": kinds.count(b"p"),
        "space": kinds.count(b"s"),
        "line": kinds.count(b"n"),
        "word": words.count(b" w") + words.count(b"pw") + words.count(b"dw"),
        "number": words.count(b" d") + words.count(b"pd") + words.count(b"wd"),
        "punctuation run": words.count(b" p") + words.count(b"wp") + words.count(b"dp"),
        "indent": kinds.count(b"nss"),
        "case change": kinds.count(b"aA"),
        # These four tell English, which is cheap, from other languages and from gibberish.
        "English pair": sum(map(data.count, _ENGLISH_PAIRS)),
        "rare letter": sounds.count(b"z"),
        "open ending": sounds.count(b"v "),
        "long word": words.count(b"w" * 10),
        "accented": kinds.count(b"l"),
        "Cyrillic": kinds.count(b"c"),
        "Greek, Hebrew, Arabic": kinds.count(b"g"),
        "Indic, Thai": kinds.count(b"i"),
        "symbol": kinds.count(b"y"),
        "kana": kinds.count(b"k"),
        "Han": kinds.count(b"h"),
        "Hangul": kinds.count(b"o"),
        "emoji": kinds.count(b"e"),
        "other": kinds.count(b"r"),
    }


def is_varied(data: bytes) -> bool:
    """Whether the text holds enough different words for the errors on them to cancel."""
    return len(data) >= SHORT_TEXT and len(zlib.compress(data, 1)) * REPETITIVE > len(data)


class Size(NamedTuple):
    """A number of tokens: the best guess, between bounds."""

    low: int
    about: int
    high: float


class Fit(NamedTuple):
    """The tokens that one tokenizer spends on each class, and the factors that bound the truth."""

    weights: Mapping[str, float]
    varied_low: float
    varied_high: float
    uniform_high: float
    """For short or repetitive text."""

    def size(self, text: str, *, trusts_scripts: bool) -> Size:
        """Without `trusts_scripts`, the high end lets all text beyond ASCII fall back to a token for each byte."""
        if not text:
            return Size(0, 0, 0)
        data = text.encode(errors="replace")
        counts = count_classes(data)
        # A token never spans two words or two numbers.
        floor = max(1, counts["word"] + counts["number"])
        about = max(floor, round(sum(self.weights[name] * count for name, count in counts.items())))
        if trusts_scripts:
            fallback = 3 * (counts["other"] + counts["emoji"] + counts["symbol"] + counts["Indic, Thai"])
        else:
            fallback = len(data) - len(text.encode("ascii", "ignore"))
        # A long unbroken run may be a cheap ruler or costly noise, and its classes cannot tell which.
        words = data.translate(_WORDS)
        fallback += 4 * words.count(b"pppp") + 10 * words.count(b"w" * 20)
        if is_varied(data):
            return Size(max(floor, int(about * self.varied_low)), about, math.ceil(about * self.varied_high) + fallback)
        return Size(floor, about, math.ceil(about * self.uniform_high) + fallback)


@cache
def fits() -> Mapping[str, Fit]:
    """By tokenizer. `scripts/fit_tokens.py` writes them."""
    return {tokenizer: Fit(**fit) for tokenizer, fit in json.loads(WEIGHTS_FILE.read_bytes()).items()}
