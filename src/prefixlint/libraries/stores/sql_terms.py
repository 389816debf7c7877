"""SQL text as terms: words in lower case, constants, parameters, and a list for each pair of brackets."""

import re
from collections.abc import Collection
from itertools import count
from typing import NamedTuple

type Term = str | Constant | Parameter | Terms
type Terms = list[Term]

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)
    | (?P<cast>::\s*\w+) | '(?P<string>(?:[^']|'')*)' | (?P<number>\d{1,18}\b)
    | [$?](?P<position>\d{1,4}) | (?P<next>\?|%s) | (?:%\(|:)(?P<name>\w+)(?:\)s)?
    | (?:["`]?\w++["`]?\.){0,3}["`]?(?P<word>\w+|\*)["`]? | (?P<sign><>|[!<>]=|\S)""",
    re.VERBOSE | re.DOTALL,
)
_CONSTANTS = {"null": None, "true": 1, "false": 0}


class Constant(NamedTuple):
    value: str | int | None


class Parameter(NamedTuple):
    key: int | str
    is_jsonb: bool = False


def terms_of(sql: str) -> Terms:
    """A name loses what qualifies it, so `m.role` is `role`. Only `excluded.role` is kept whole."""
    open_groups: list[Terms] = [[]]
    positions = count()
    for token in _TOKEN.finditer(sql):
        terms, text = open_groups[-1], token[token.lastgroup or 0]
        match token.lastgroup:
            case "sign" if text == "(":
                open_groups.append([])
                terms.append(open_groups[-1])
            case "sign" if text == ")" and len(open_groups) > 1:
                open_groups.pop()
            case "word" if token[0].lower().startswith("excluded."):
                terms.append(f"excluded.{text.lower()}")
            case "word" | "sign":
                word = text.lower()
                terms.append(Constant(_CONSTANTS[word]) if word in _CONSTANTS else word)
            case "string":
                terms.append(Constant(text.replace("''", "'")))
            case "number":
                terms.append(Constant(int(text)))
            case "position":
                terms.append(Parameter(int(text) - 1))
            case "next":
                terms.append(Parameter(next(positions)))
            case "name":
                terms.append(Parameter(text))
            case "cast" if terms and isinstance(last := terms[-1], Parameter):
                terms[-1] = last._replace(is_jsonb=text.lower().endswith("jsonb"))
    return open_groups[0]


def split(terms: Terms, separator: str) -> list[Terms]:
    pieces: list[Terms] = [[]]
    for term in terms:
        if term == separator:
            pieces.append([])
        else:
            pieces[-1].append(term)
    return [piece for piece in pieces if piece]


def clauses(terms: Terms, keywords: Collection[str]) -> dict[str, Terms]:
    """What follows each keyword, up to the next. What precedes them all is filed under the empty string."""
    current: Terms = []
    found = {"": current}
    for term in terms:
        if isinstance(term, str) and term in keywords and term not in found:
            current = found[term] = []
        else:
            current.append(term)
    return found


def words(terms: Terms) -> list[str]:
    return [term for term in terms if isinstance(term, str) and term != ","]
