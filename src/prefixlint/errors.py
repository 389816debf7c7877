"""The failure that is the user's to mend."""

from collections.abc import Iterable
lazy from difflib import get_close_matches


class UserError(Exception):
    """Bad usage or bad settings. Its message is one line, and the command exits with 2."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is unknown, and which known one it may be a slip or a short name for."""
    typed, names = name.lower(), sorted(known)
    longer = [each for each in names if typed in each.split("-")]
    matches = get_close_matches(typed, longer, n=1, cutoff=0) or get_close_matches(typed, names, n=1)
    return f"unknown {kind} `{name}`" + (f"; did you mean `{matches[0]}`?" if matches else "")
