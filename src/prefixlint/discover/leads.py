"""Looks into each prompt site, and into what its callers hand it, for a changing value."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from prefixlint.discover.callers import Callers
from prefixlint.discover.entries import Start
from prefixlint.discover.prompts import PromptSite, prompt_files, prompts_in
from prefixlint.discover.purses import Purse
from prefixlint.discover.runs import Runner
from prefixlint.evaluate.choices import Choices
from prefixlint.evaluate.decisions import known_truth
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.road import Hop, Road
from prefixlint.evaluate.run import ArrivedError
from prefixlint.evaluate.symbols import names_in, origins_of
from prefixlint.evaluate.values import Instance, Value
from prefixlint.request import Kind, Origin, Section
from prefixlint.span import Span

LONGEST_ROAD = 4
MOST_CALLERS = 3
FREE_STEPS = 60
LOOKING_STEPS = {Section.SYSTEM: 18_000, Section.TOOLS: 7_000}
"""For a package's prompt sites."""
HASTE = 3_000
_NO_TEXT = re.compile(r"(?:workspace|path|dir|cwd|root|config|settings|model|agent|client)$")
"""Parameters that say where or how, from which a prompt takes a few words at most."""


class Lead(NamedTuple):
    """A road to a prompt that holds changing values."""

    site: PromptSite
    road: Road
    changing: frozenset[Span]
    """Where they are born."""
    is_forced: bool
    is_kept: bool
    """Only constructors ask for it, so one value serves many requests."""


class Glimpse(NamedTuple):
    """What an expression was seen to hold."""

    origins: tuple[Origin, ...] = ()
    parameters: tuple[str, ...] = ()
    is_blank: bool = True
    is_object: bool = False
    """Only the rest of the road can tell which of its fields count."""


def find_leads(runner: Runner, section: Section) -> list[Lead]:
    return Survey(runner, section).leads()


class Survey:
    def __init__(self, runner: Runner, section: Section) -> None:
        self._runner = runner
        self._section = section
        self._callers = Callers(runner.project)
        self._purse = Purse(runner, steps=LOOKING_STEPS[section], free=FREE_STEPS)
        self._seen: set[ast.expr] = set()

    def leads(self) -> list[Lead]:
        project = self._runner.project
        found: list[Lead] = []
        for path in filter(self._purse.affords, prompt_files(project, self._section)):
            for site in prompts_in(project, path):
                found += self._follow(site, site.hop, (site.hop,)) if site.section is self._section else ()
        return found

    def _follow(self, site: PromptSite, source: Hop, road: Road) -> Iterator[Lead]:
        """`source` is the expression in the road's first function that goes on to the prompt."""
        purse, path = self._purse, site.hop.source.path
        if source.node in self._seen or not purse.affords(path):
            return
        self._seen.add(source.node)
        with purse.paying(path):
            glimpse = self._runner.recall(_glimpse, (source,), False)
            if glimpse.is_object and len(road) > 1:
                glimpse = self._runner.recall(_glimpse, road, False)
            # An option that is off by default may be all that gives the variable a value.
            is_forced = glimpse.is_blank and len(road) == 1 and (site.is_built or isinstance(source.node, ast.Name))
            if is_forced:
                glimpse = self._runner.recall(_glimpse, (source,), True)
        is_guessed = any(origin.is_guessed_by_name for origin in glimpse.origins)
        callers = self._callers.of(source) if glimpse.parameters or is_guessed else []
        telling = (each for each in glimpse.origins if _is_telling(each, site, is_entry=not callers))
        if changing := frozenset(each.span for each in telling):
            users = {getattr(caller.function, "name", "") for caller in self._callers.of(source)}
            yield Lead(site, road, changing, is_forced, is_kept=site.is_built and users == {"__init__"})
        for caller in callers[:MOST_CALLERS] if len(road) < LONGEST_ROAD else ():
            for argument in _arguments(caller, source, glimpse.parameters):
                yield from self._follow(site, caller._replace(node=argument), (caller, *road))


def watch(
    runner: Runner, start: Start, watcher: Callable[[Value, Place], None], passes: int, *, is_forced: bool
) -> None:
    """Evaluate only what the expression at the end of a road needs."""
    run = runner.prepare(start, Choices(force=is_forced))
    run.is_probe, run.wanted, run.haste = True, start.road[-1].node, HASTE * passes * len(start.road)
    run.watched[run.wanted] = watcher
    runner.drive(start, run, passes)


def _glimpse(runner: Runner, road: Road, is_forced: bool) -> Glimpse:
    seen = Glimpse()

    def look(value: Value, _place: Place) -> None:
        nonlocal seen
        names = {name for name in names_in(value) if not _NO_TEXT.search(name)}
        parameters = tuple(name for name in road[0].parameters if name in names)
        seen = Glimpse(origins_of([value]), parameters, known_truth(value) is False, type(value) is Instance)
        raise ArrivedError

    watch(runner, Start(road), look, passes=1, is_forced=is_forced)
    return seen


def _is_telling(origin: Origin, site: PromptSite, *, is_entry: bool) -> bool:
    if site.is_built and origin.guessed and origin.kind is Kind.ORDER:
        return False  # That would be a guess on top of a guess from a function's name.
    if site.section is Section.TOOLS and origin.kind in {Kind.INPUT, Kind.REPLY}:
        return False  # A client that brings its own tools brings them again.
    return origin.kind is not Kind.ITEM and not origin.is_daily and (is_entry or not origin.is_guessed_by_name)


def _arguments(caller: Hop, callee: Hop, parameters: tuple[str, ...]) -> list[ast.expr]:
    """What a caller gives for some parameters."""
    calls = (node for node in ast.walk(caller.statement) if isinstance(node, ast.Call) and node.func is caller.node)
    call = next(calls, None)
    if call is None:
        return []
    given = dict(zip(callee.parameters, call.args, strict=False))
    given |= {each.arg or "": each.value for each in call.keywords}
    arguments = (given[name] for name in parameters if name in given)
    return [argument for argument in arguments if not isinstance(argument, (ast.Constant, ast.Starred))]
