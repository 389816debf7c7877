"""Reading a `cache_control` value, and the ways in which one can be wrong."""

from collections.abc import Hashable, Iterable
lazy from difflib import SequenceMatcher

from prefixlint.evaluate.mappings import entry
from prefixlint.evaluate.values import HISTORY, MISSING, Dict, Missing, Unknown, Value, known
from prefixlint.request import BadMarker, Marker
from prefixlint.span import Span

KEY = "cache_control"
_TTLS = ("5m", "1h")
_SPELLING = 'write `{"type": "ephemeral"}`, with `"ttl": "1h"` for the longer lifetime'
_NEAR = 0.82


def read_marker(control: Value | Missing, span: Span) -> Marker | BadMarker | None:
    if control is MISSING or control is None or (type(control) is Unknown and control.reason == HISTORY):
        return None
    if type(control) is not Dict:
        is_plain = isinstance(control, (int, float)) or known(control) is not None
        return BadMarker(span, f"`{KEY}` is not a dict", _SPELLING) if is_plain else Marker(span, ttl=None)
    kind, ttl = entry(control, "type"), entry(control, "ttl")
    if kind is MISSING and control.rest is None and not control.has_escaped:
        return BadMarker(span, f"`{KEY}` has no `type`", _SPELLING)
    if known(kind) not in {None, "ephemeral"}:
        return BadMarker(span, f"`{KEY}` has the type `{known(kind)}`", _SPELLING)
    if isinstance(ttl, (int, float)) or known(ttl) not in {None, *_TTLS}:
        return BadMarker(span, f"`{KEY}` has the ttl `{known(ttl) or ttl}`", 'write `"5m"` or `"1h"`')
    return Marker(span, "5m" if ttl is None or (ttl is MISSING and control.rest is None) else known(ttl))


def misspelt_key(keys: Iterable[Hashable]) -> str | None:
    for key in keys:
        if isinstance(key, str) and key != KEY and key[:1] in "cC" and abs(len(key) - len(KEY)) <= 2:
            if SequenceMatcher(None, key.lower(), KEY).ratio() >= _NEAR:
                return key
    return None
