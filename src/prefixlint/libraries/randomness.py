"""Random values and orders, and values that belong to one process."""

import ast
from functools import partial

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.decisions import known_truth
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import collected, items_of, samples_of
from prefixlint.evaluate.registry import MODELS, model
from prefixlint.evaluate.symbols import derived, origins_of
from prefixlint.evaluate.syntax import last_name
from prefixlint.evaluate.values import Builtin, Instance, Native, Seq, Unknown, Value
from prefixlint.request import Kind

_DRAWS = ("random", "randint", "randrange", "uniform", "gauss", "getrandbits", "randbytes", "integers", "rand")
_PICKS = ("choice", "choices", "sample", "shuffle", "permutation", "seed")


@model(
    *("uuid.uuid1", "uuid.uuid4", "uuid.uuid6", "uuid.uuid7", "uuid.uuid8", "os.urandom"),
    *("secrets.token_hex", "secrets.token_urlsafe", "secrets.token_bytes", "secrets.randbelow", "secrets.randbits"),
    *("nanoid.generate", "shortuuid.uuid", "ulid.new", "ulid.ULID", "django.utils.crypto.get_random_string"),
)
def _random(call: Call) -> Value:
    return call.place.changing(Kind.RANDOM)


@model("tempfile.mkdtemp", "tempfile.mkstemp", "tempfile.TemporaryDirectory", "tempfile.NamedTemporaryFile")
def _temporary(call: Call) -> Value:
    return call.place.changing(Kind.RANDOM)


@model("os.getpid", "os.getppid", "threading.get_ident", "threading.get_native_id")
def _of_process(call: Call) -> Value:
    return call.place.changing(Kind.PROCESS, fresh=False)


class Generator(Native):
    """One that is seeded again for each request gives each the same draws. One that is kept does not."""

    def __init__(self, seed: Value = None) -> None:
        self._reseed(seed)

    def _reseed(self, seed: Value) -> None:
        self.seed = seed
        self.draws = 0
        self.first_used = 0
        """How many requests had been sent by the first draw."""

    def attribute(self, name: str, place: Place) -> Value:
        return Builtin(getattr(self, "method_" + name, self.draw))

    def method_seed(self, call: Call) -> Value:
        self._reseed(call.get(0))
        return None

    def draw(self, call: Call, kind: Kind = Kind.RANDOM, options: int = 0) -> Unknown:
        sent = len(call.run.requests)
        if self.seed is None or (self.draws and sent != self.first_used):
            drawn = call.place.changing(kind)
            drawn.origins = (drawn.origins[0]._replace(options=options),)
            return drawn
        self.draws, self.first_used = self.draws + 1, sent
        return derived(f"draw {self.draws}", [self.seed], call.span)

    def method_choice(self, call: Call) -> Value:
        options = call.items()
        if len(options) == 1:
            return options[0]
        # A client or a record picked at random is followed as one of its kind.
        if options and isinstance(options[0], Instance):
            return options[0]
        drawn = self.draw(call, options=0 if origins_of(options) else len(options))
        if all(map(known_truth, options)):
            call.run.facts[drawn.key] = True
        return drawn

    def method_randrange(self, call: Call, *, ends_included: int = 0) -> Value:
        start, stop = (call.get(0), call.get(1)) if len(call.args) > 1 else (0, call.get(0))
        if isinstance(start, int) and isinstance(stop, int):
            drawn = self.draw(call, options=stop - start + ends_included)
            if start > 0:
                call.run.facts[drawn.key] = True
            return drawn
        return self.draw(call)

    def method_randint(self, call: Call) -> Value:
        return self.method_randrange(call, ends_included=1)

    def method_shuffle(self, call: Call) -> Value:
        target = call.get(0)
        self._scramble(samples_of(target, call.place) if type(target) is Unknown else target, call)
        return None

    def method_sample(self, call: Call) -> Value:
        population = collected(call.get(0, "population"), call.place)
        count = call.get(1, "k")
        if not population.items:
            # Nobody draws from nothing, so code that was not followed has filled it.
            population, count = collected(call.unknown(), call.place), count or None
        is_seen = not any(type(item) is Unknown for item in population.items)
        is_all = (
            count is None
            or _takes_length(call)
            or (is_seen and isinstance(count, int) and count >= len(population.items))
        )
        self._scramble(population, call, Kind.ORDER if is_all else Kind.RANDOM)
        population.items = population.items[: count if isinstance(count, int) else None]
        return population

    method_permutation = method_sample

    def method_choices(self, call: Call) -> Value:
        picks = Seq(items_of(call.get(0, "population"), call.place).items[:2], span=call.span)
        self._scramble(picks, call, Kind.RANDOM)
        return picks

    def _scramble(self, sequence: Value, call: Call, kind: Kind = Kind.ORDER) -> None:
        origins = self.draw(call, kind).origins
        if type(sequence) is Seq and origins and len(sequence.items) > 1:
            sequence.order, sequence.order_start = origins[0], 0


def _takes_length(call: Call) -> bool:
    """As in `sample(items, k=len(items))`, which only reorders. Any other count makes a choice."""
    match call.place.node:
        case ast.Call(args=[_, count]) | ast.Call(keywords=[*_, ast.keyword("k", count)]):
            return isinstance(count, ast.Call) and last_name(count) == "len"
        case _:
            return False


@model("random.Random", "random.SystemRandom", "secrets.SystemRandom", "numpy.random.default_rng")
def _generator(call: Call) -> Value:
    return Generator(call.get(0, "seed"))


@model("secrets.choice")
def _secret_choice(call: Call) -> Value:
    return Generator().method_choice(call)


def _shared(name: str, call: Call) -> Value:
    generator = call.run.memory.setdefault("random", Generator())
    return call.invoke(generator.attribute(name, call.place), *call.args, keywords=call.keywords)


MODELS.update(
    {f"{module}.{name}": partial(_shared, name) for module in ("random", "numpy.random") for name in _DRAWS + _PICKS}
)
