"""The one cache model: given requests in order, what each of them reads, writes and pays."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from prefixlint.cache.families import FAMILIES, Rules
from prefixlint.cache.models import Model, ModelTable
from prefixlint.cache.positions import Position, block_ends, chunk_ends
from prefixlint.cache.tokens import TokenCounter
from prefixlint.request import HOUR, Block, Family, Request, Section

FIRST_SWEEP = 50_000
"""Entries. Nothing is forgotten below this, so a weekly job is still told that its entry expired."""
GRACE = 6 * HOUR
"""How long an expired entry outlives a sweep, to explain a miss."""


class Miss(StrEnum):
    TOO_FAR_BACK = "too-far-back"
    EXPIRED = "expired"
    NOT_READY = "not-ready"
    """Its writer started in the same wave."""


class NearMiss(NamedTuple):
    """The longest entry that matched the request and could not be used."""

    reason: Miss
    through: int
    """The index of the block at which it ends."""
    tokens: int
    """Those lost beyond what was read."""
    distance: int
    """Positions back from the nearest later marker. Zero where no markers are needed."""
    age: float
    """Seconds since it was last written or read."""
    ttl: str


class Outcome(NamedTuple):
    """`read`, `written` and `plain` are estimates that add up to the request's known text."""

    read: int
    written: int
    """Where no markers are needed, what is stored at no surcharge counts here too."""
    plain: int
    paid: float
    """In tokens at the base price."""
    read_through: int = -1
    """The index of the last block that was read whole."""
    near_miss: NearMiss | None = None


class _Entry(NamedTuple):
    used: float
    ttl: str
    seconds: int
    wave: int | None


class _Write(NamedTuple):
    position: Position
    ttl: str


class Cache:
    def __init__(self, table: ModelTable, counter: TokenCounter) -> None:
        self._table, self._counter = table, counter
        self._entries: dict[int, _Entry] = {}
        self._sweep_at = FIRST_SWEEP

    def __len__(self) -> int:
        return len(self._entries)

    def send(self, request: Request) -> Outcome:
        """A request that the API would refuse for its markers is served as if it were valid."""
        rules = FAMILIES[request.family]
        model = self._table.lookup(request.model, request.platform) if request.model else None
        positions = (block_ends if rules.needs_markers else chunk_ends)(request, model, self._counter)
        total = positions[-1].tokens if positions else 0
        if model and not model.can_cache:
            return Outcome(0, 0, total, total)

        hits = [
            index
            for index in _tried(request, positions, rules)
            if (entry := self._entries.get(positions[index].digest)) and not _obstacle(entry, request)
        ]
        furthest = max(hits, default=-1)
        read = positions[furthest].tokens if hits else 0
        read_through = positions[furthest].block - (not positions[furthest].ends_block) if hits else -1
        near_miss = self._near_miss(request, positions, furthest, rules)

        writes = self._writes(request, positions, model, rules)
        paid, covered = read * read_multiplier(model, request.family), read
        for position, ttl in writes:
            if position.tokens > covered:
                paid += (position.tokens - covered) * write_multiplier(model, request.family, ttl)
                covered = position.tokens

        for index in hits:
            digest = positions[index].digest
            self._store(digest, self._entries[digest].ttl, request, rules)
        for position, ttl in writes:
            self._store(position.digest, ttl, request, rules)
        self._sweep(request.time)
        return Outcome(read, covered - read, total - covered, paid + total - covered, read_through, near_miss)

    def _writes(
        self, request: Request, positions: Sequence[Position], model: Model | None, rules: Rules
    ) -> list[_Write]:
        default = next(iter(ttls_of(model, request.family)))
        marked = [
            (index, marker.ttl if marker.ttl and marker.ttl in rules.ttl_seconds else default)
            for index, marker in request.markers()
        ]
        if not rules.needs_markers:
            ttl, minimum = marked[-1][1] if marked else default, (model and model.minimum) or 0
            return [_Write(position, ttl) for position in positions if position.high >= minimum]
        if rules.markers_written:
            marked = marked[-rules.markers_written :]
        writes: list[_Write] = []
        for index, ttl in reversed(marked):
            if not self._is_long_enough(request, positions[index], model):
                break
            # Where a longer TTL may follow a shorter one, it applies to all that comes before.
            later = writes[-1].ttl if writes and not rules.ttl_order else ttl
            writes.append(_Write(positions[index], max(ttl, later, key=rules.ttl_seconds.__getitem__)))
        return writes[::-1]

    def _is_long_enough(self, request: Request, position: Position, model: Model | None) -> bool:
        """A prefix that may reach the minimum is taken to."""
        if not model or not model.minimum or position.low >= model.minimum:
            return True
        if position.high < model.minimum:
            return False
        return self._counter.prefix(request.blocks[: position.block + 1], model).high >= model.minimum

    def _near_miss(
        self, request: Request, positions: Sequence[Position], furthest: int, rules: Rules
    ) -> NearMiss | None:
        marked = [index for index, _ in request.markers()]
        last = max(marked, default=-1) if rules.needs_markers else len(positions) - 1
        for index in range(last, furthest, -1):
            position = positions[index]
            if entry := self._entries.get(position.digest):
                marker = positions[marked[bisect_left(marked, index)]] if rules.needs_markers else position
                return NearMiss(
                    reason=_obstacle(entry, request) or Miss.TOO_FAR_BACK,
                    through=position.block,
                    tokens=position.tokens - (positions[furthest].tokens if furthest >= 0 else 0),
                    distance=marker.step - position.step,
                    age=request.time - entry.used,
                    ttl=entry.ttl,
                )
        return None

    def _store(self, digest: int, ttl: str, request: Request, rules: Rules) -> None:
        entry = _Entry(request.time, ttl, rules.ttl_seconds[ttl], request.wave)
        if (old := self._entries.get(digest)) and request.time - old.used <= old.seconds:
            # A renewal keeps the first writer's wave, or it would hide a warm entry from the rest of this one.
            longer = old if old.seconds > entry.seconds else entry
            entry = _Entry(max(old.used, request.time), longer.ttl, longer.seconds, old.wave)
        self._entries[digest] = entry

    def _sweep(self, now: float) -> None:
        if len(self._entries) >= self._sweep_at:
            self._entries = {
                digest: entry for digest, entry in self._entries.items() if now - entry.used <= entry.seconds + GRACE
            }
            # Doubling keeps the sweeps' total work in proportion to the writes.
            self._sweep_at = max(FIRST_SWEEP, 2 * len(self._entries))


def is_too_slow(earlier: Request, later: Request) -> bool:
    """Whether even the longest TTL runs out between them."""
    return later.time - earlier.time > max(FAMILIES[later.family].ttl_seconds.values())


def ttls_of(model: Model | None, family: Family) -> list[str]:
    """The TTLs on offer, the default first."""
    rules = FAMILIES[family]
    own = [ttl for ttl in model.write_multipliers if ttl in rules.ttl_seconds] if model else []
    return own or list(rules.write_multipliers)


def read_multiplier(model: Model | None, family: Family) -> float:
    """The model's own, else what is usual in its family."""
    return model.read_multiplier if model and model.read_multiplier is not None else FAMILIES[family].read_multiplier


def write_multiplier(model: Model | None, family: Family, ttl: str) -> float:
    """The model's own, else what is usual in its family."""
    usual = FAMILIES[family].write_multipliers.get(ttl, 1.0)
    return model.write_multipliers.get(ttl, usual) if model else usual


def _obstacle(entry: _Entry, request: Request) -> Miss | None:
    if request.time - entry.used > entry.seconds:
        return Miss.EXPIRED
    return Miss.NOT_READY if request.wave is not None and request.wave == entry.wave else None


def _tried(request: Request, positions: Sequence[Position], rules: Rules) -> Iterator[int]:
    """The indexes of the positions at which the provider looks for an entry, each once."""
    if rules.lookback is None:
        yield from range(len(positions))
        return
    is_openai = request.family is Family.OPENAI_BREAKPOINTS
    reach = None
    for index in reversed(range(len(positions))):
        marker, step = request.blocks[index].marker, positions[index].step
        # OpenAI's explicit markers find only what lies exactly under them.
        if marker and (marker.implicit or not is_openai):
            reach = step - rules.lookback
        if marker or (reach is not None and (step > reach or (is_openai and _ends_instructions(request, index)))):
            yield index


def _ends_instructions(request: Request, index: int) -> bool:
    """OpenAI's implicit mode also tries the end of the opening developer messages, however far back."""
    block, following = request.blocks[index : index + 2]
    return _instructs(block) and not _instructs(following)


def _instructs(block: Block) -> bool:
    return block.section is Section.SYSTEM or block.role in ("system", "developer")
