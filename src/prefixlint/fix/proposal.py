"""A suggested change."""

from collections.abc import Mapping
from typing import NamedTuple


class Fix(NamedTuple):
    title: str
    is_safe: bool
    """The program then does only what it could have done before."""
    edits: Mapping[str, str]
    """The whole new text, by absolute path."""
    shared_names: frozenset[str] = frozenset()
    """Collections that other files can reach. It is safe only if none of those puts anything into them."""
