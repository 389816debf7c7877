"""Reading a `cache_control` or a `cachePoint`, and the ways in which one can be wrong."""

from collections.abc import Hashable, Iterable
lazy from difflib import SequenceMatcher

from prefixlint.evaluate.mappings import entry
from prefixlint.evaluate.values import HISTORY, MISSING, Dict, Missing, Seq, Unknown, Value, known
from prefixlint.request import Advice, BadMarker, Marker
from prefixlint.span import Span

KEY = "cache_control"
POINT = "cachePoint"
POINT_ADVICE = Advice(f"a `{POINT}`", f"in an entry of its own after the `{POINT}`")
_TTLS = ("5m", "1h")
_SPELLING = 'write `{"type": "ephemeral"}`, with `"ttl": "1h"` for the longer lifetime'
_NEAR = 0.82


def read_marker(control: Value | Missing, span: Span) -> Marker | BadMarker | None:
    if control is MISSING or control is None or (type(control) is Unknown and control.reason == HISTORY):
        return None
    if type(control) is not Dict:
        is_plain = isinstance(control, (int, float, Seq)) or known(control) is not None
        return BadMarker(span, f"`{KEY}` is not a dict", _SPELLING) if is_plain else Marker(span, ttl=None)
    kind, ttl = entry(control, "type"), entry(control, "ttl")
    if kind is MISSING and control.rest is None and not control.has_escaped:
        return BadMarker(span, f"`{KEY}` has no `type`", _SPELLING)
    if known(kind) not in {None, "ephemeral"}:
        return BadMarker(span, f"`{KEY}` has the type `{known(kind)}`", _SPELLING)
    if isinstance(ttl, (int, float)) or known(ttl) not in {None, *_TTLS}:
        return BadMarker(span, f"`{KEY}` has the ttl `{known(ttl) or ttl}`", 'write `"5m"` or `"1h"`')
    return Marker(span, "5m" if ttl is None or (ttl is MISSING and control.rest is None) else known(ttl))


def read_point(point: Value, span: Span) -> Marker | BadMarker:
    """Bedrock's marker, which is an entry of its own after the content."""
    kind, ttl = entry(point, "type"), entry(point, "ttl")
    remedy = 'write `{"type": "default"}`, with `"ttl": "1h"` for the longer lifetime'
    if type(point) is not Dict or point.rest:
        return Marker(span, ttl=None)
    if kind is MISSING or known(kind) not in {None, "default"}:
        return BadMarker(
            span, f"`{POINT}` has " + (f"the type `{known(kind)}`" if known(kind) else "no `type`"), remedy
        )
    if isinstance(ttl, (int, float)) or known(ttl) not in {None, *_TTLS}:
        return BadMarker(span, f"`{POINT}` has the ttl `{known(ttl) or ttl}`", remedy)
    return Marker(span, "5m" if ttl is None or ttl is MISSING else known(ttl))


def misspelt_key(keys: Iterable[Hashable], right: str = KEY) -> str | None:
    alike = (key for key in keys if isinstance(key, str) and key[:1] in "cC" and abs(len(key) - len(right)) <= 2)
    wrong = (key for key in alike if key != right)
    return next((key for key in wrong if SequenceMatcher(None, key.lower(), right.lower()).ratio() >= _NEAR), None)
