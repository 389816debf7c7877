"""How each family of models matches prefixes. `docs/models.md` gives the sources."""

from collections.abc import Mapping
from typing import NamedTuple

from prefixlint.request import DAY, HOUR, MINUTE, Family, Section


class Rules(NamedTuple):
    needs_markers: bool
    """Entries are written only at markers. Otherwise any shared head can be read, even part of a block."""
    max_markers: int | None
    """More are refused. None where more is no refusal."""
    ttl_order: bool
    """A longer TTL after a shorter one is refused."""
    lookback: int | None
    """The positions that a read tries from a marker, the marker's own included. None where there is no limit."""
    ttl_seconds: Mapping[str, int]
    default_ttl: str
    invalidates: Mapping[str, Section]
    """By a setting's name, the first section that a change to it loses. A setting that is absent loses nothing."""
    write_multipliers: Mapping[str, float]
    """For a model whose own prices are unknown."""
    read_multiplier: float
    """For a model whose own prices are unknown."""
    markers_written: int | None = None
    """Only this many of the latest markers write an entry."""
    is_best_effort: bool = False
    """The provider promises neither a hit nor a lifetime, so its TTLs are assumptions."""


# OpenAI names what the prefix depends on, and not where in the prefix each setting is rendered.
_OPENAI_SETTINGS = frozendict.fromkeys(
    ("model", "parallel_tool_calls", "output_format", "effort", "verbosity", "service_tier", "cache_key"),
    Section.TOOLS,
)

FAMILIES: Mapping[Family, Rules] = frozendict(
    {
        Family.CLAUDE: Rules(
            needs_markers=True,
            max_markers=4,
            ttl_order=True,
            lookback=20,
            ttl_seconds=frozendict({"5m": 5 * MINUTE, "1h": HOUR}),
            default_ttl="5m",
            invalidates=frozendict(
                model=Section.TOOLS,
                speed=Section.SYSTEM,
                output_format=Section.SYSTEM,
                tool_choice=Section.MESSAGES,
                parallel_tool_calls=Section.MESSAGES,
                # Some models lose more to these two, but which ones is not published.
                thinking=Section.MESSAGES,
                effort=Section.MESSAGES,
            ),
            write_multipliers=frozendict({"5m": 1.25, "1h": 2.0}),
            read_multiplier=0.1,
        ),
        Family.OPENAI_BREAKPOINTS: Rules(
            needs_markers=True,
            max_markers=None,
            ttl_order=False,
            # From the implicit marker only, and counted in messages: its own and the 20 before.
            lookback=21,
            ttl_seconds=frozendict({"30m": 30 * MINUTE, "12h": 12 * HOUR}),
            default_ttl="30m",
            invalidates=_OPENAI_SETTINGS,
            write_multipliers=frozendict({"30m": 1.25, "12h": 2.5}),
            read_multiplier=0.1,
            markers_written=4,
        ),
        Family.AUTOMATIC: Rules(
            needs_markers=False,
            max_markers=None,
            ttl_order=False,
            lookback=None,
            ttl_seconds=frozendict({"auto": 10 * MINUTE, "in_memory": 10 * MINUTE, "24h": DAY}),
            default_ttl="auto",
            invalidates=_OPENAI_SETTINGS,
            write_multipliers=frozendict(auto=1.0),
            read_multiplier=0.1,
            is_best_effort=True,
        ),
        # The program chooses the lifetime, and pays for storage, which is not counted here.
        Family.NAMED: Rules(
            needs_markers=True,
            max_markers=None,
            ttl_order=False,
            lookback=None,
            ttl_seconds=frozendict(auto=DAY),
            default_ttl="auto",
            invalidates=frozendict(model=Section.TOOLS),
            write_multipliers=frozendict(auto=1.0),
            read_multiplier=0.1,
            is_best_effort=True,
        ),
        # The most that any provider allows, so that what is lost here is lost everywhere.
        Family.UNKNOWN: Rules(
            needs_markers=False,
            max_markers=None,
            ttl_order=False,
            lookback=None,
            ttl_seconds=frozendict(auto=DAY),
            default_ttl="auto",
            invalidates=frozendict(model=Section.TOOLS),
            write_multipliers=frozendict(auto=1.0),
            read_multiplier=0.1,
            is_best_effort=True,
        ),
    }
)
