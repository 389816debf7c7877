"""Running a road: its first function is the entry, which is called again and again after its module has run."""

import ast
from contextlib import suppress
from typing import NamedTuple

from prefixlint.evaluate import budget
from prefixlint.evaluate.calls import call_from_outside
from prefixlint.evaluate.choices import Choices
from prefixlint.evaluate.classes import Class
from prefixlint.evaluate.definitions import make_function
from prefixlint.evaluate.fields import LazyFields
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.instances import stand_in
from prefixlint.evaluate.loops import Rounds
from prefixlint.evaluate.modules import Globals, globals_of
from prefixlint.evaluate.receivers import class_around, most_derived
from prefixlint.evaluate.road import Hop, Road
from prefixlint.evaluate.run import RaisedError, Run
from prefixlint.evaluate.syntax import DEFINITIONS, FUNCTIONS, contains, last_name
from prefixlint.evaluate.values import Instance, Partial, Value, literal
from prefixlint.libraries.handlers import opens_session
from prefixlint.libraries.schedules import wait_for_next_run
from prefixlint.project.source import Source

MOST_INSTANCES = 4
_IDLE = (ast.Import, ast.ImportFrom, *DEFINITIONS)


class Start(NamedTuple):
    """A road, and what `self` is at its first hop."""

    road: Road
    maker: Hop | None = None
    """A call that makes it."""
    subclass: tuple[Source, ast.ClassDef] | None = None
    beyond: Road = ()
    """The road to the request, when the first ends at a prompt that is only presumed to reach it."""

    @property
    def hops(self) -> Road:
        return (self.maker, *self.road) if self.maker else (*self.road, *self.beyond)


class Manner(NamedTuple):
    """How a road was got along."""

    is_forced: bool = False
    """Even known tests were overruled."""
    earlier: tuple[Choices, ...] = ()
    """The choices of runs that came before."""
    alternates: bool = False

    def choices(self) -> Choices:
        return Choices(self.earlier, alternate=self.alternates, force=self.is_forced)


def drive(start: Start, run: Run, passes: int = budget.PASSES) -> None:
    """Leaves the requests in the run. Running out of steps ends it early, and what was sent by then stands."""
    with suppress(budget.OutOfStepsError, RaisedError):
        first = start.road[0]
        if start.maker:
            _drive_from_maker(start.maker, first, run)
        elif first.function is None:
            _run_script(first, run, passes)
        else:
            _repeat(entry_of(start, run), first, run, passes)
        if not run.requests and (passes > 1 or run.is_probe):
            _call_leftover_closure(first, run)


def _place(hop: Hop, run: Run) -> Place:
    """Stands for a caller that is not seen, so it must not seem to hold any call."""
    line = (hop.function or hop.node).lineno
    spot = hop.source.memos.setdefault("entries", {}).setdefault(line, ast.Pass(lineno=line, col_offset=0))
    return Place(globals_of(hop.source, run).frame, spot)


def entry_of(start: Start, run: Run, receiver: Value = None) -> Value:
    """The function of the first hop, without its decorators, and bound if it is a method."""
    hop = start.road[0]
    node, place = hop.function, _place(hop, run)
    assert node is not None
    names = place.frame.namespace
    assert isinstance(names, Globals)
    names.import_plugins()
    cls = class_around(hop, place) if hop.classes else None
    owner = cls.namespace if type(cls) is Class else names
    owner.get(node.name)
    function = run.closures.get(node) or make_function(node, owner.frame)
    decorators = set(map(last_name, node.decorator_list))
    if type(cls) is not Class or "staticmethod" in decorators:
        return function
    cls = most_derived(cls, start.road[1:], place)
    if start.subclass and type(subclass := globals_of(start.subclass[0], run).get(start.subclass[1].name)) is Class:
        cls = subclass if cls in subclass.mro else cls
    return Partial(function, (cls if "classmethod" in decorators else receiver or stand_in(cls, "self", place),))


def _repeat(entry: Value, hop: Hop, run: Run, passes: int) -> None:
    rounds, place = Rounds(run, passes), _place(hop, run)
    while True:
        first = len(run.requests)
        call_from_outside(entry, place)
        rounds.record(first)
        run.entry_pass += 1
        if len(run.requests) == first or rounds.is_enough():
            return
        if hop.function:
            wait_for_next_run(hop.function, place)


def _run_script(hop: Hop, run: Run, passes: int) -> None:
    names = globals_of(hop.source, run)
    frame, tree = names.frame, hop.source.tree
    names.settle("__name__")
    frame.locals["__name__"] = literal("__main__")
    names.import_plugins()
    frame.aim_at(hop.node, tree)
    is_rerun = opens_session(hop.source, run)
    rounds = Rounds(run, passes)
    while True:
        first = len(run.requests)
        _run_statements(names, hop)
        if not is_rerun:
            return
        rounds.record(first)
        run.entry_pass += 1
        if len(run.requests) == first or rounds.is_enough():
            return
        for index, statement in enumerate(names.statements):
            if not isinstance(statement, _IDLE):
                names.forget(index)


def _run_statements(names: Globals, hop: Hop) -> None:
    for index, statement in enumerate(names.statements):
        if (
            not isinstance(statement, _IDLE)
            or getattr(statement, "decorator_list", None)
            or contains(statement, hop.node)
        ):
            names.run(index, is_entry=True)


def _drive_from_maker(maker: Hop, hop: Hop, run: Run) -> None:
    drive(Start((maker,)), run, passes=1)
    run.requests.clear()
    run.entry_pass = 0
    for instance in run.made[:MOST_INSTANCES]:
        if isinstance(instance, Instance) and hop.classes[-1] in (cls.node for cls in instance.cls.mro):
            instance.lazy = instance.lazy or LazyFields()
            _repeat(entry_of(Start((hop,)), run, instance), hop, run, budget.PASSES)


def _call_leftover_closure(hop: Hop, run: Run) -> None:
    """A nested function that was returned or registered, and not called, is an entry itself."""
    for scope in hop.scopes:
        if isinstance(scope, FUNCTIONS) and scope is not hop.function and scope in run.closures and not run.requests:
            _repeat(run.closures[scope], hop, run, budget.PASSES)
