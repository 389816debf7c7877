"""Modules and class bodies. A statement runs only when a name that it writes is read."""

import ast

from prefixlint.evaluate import budget
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.syntax import DEFINITIONS, all_writes, last_name, root_name
from prefixlint.evaluate.values import MISSING, OVER_BUDGET, Missing, Value
from prefixlint.project.source import Source, remembered
lazy from prefixlint.evaluate.statements import execute


class Namespace:
    def __init__(self, node: ast.Module | ast.ClassDef, frame: Frame) -> None:
        frame.namespace = self
        self.frame = frame
        self.statements = statements_of(frame.source, node)
        self.writers = _writers(frame.source, node)
        self._settled: set[str] = set()
        self._done: set[int] = set()
        self._position = len(self.statements)

    def get(self, name: str) -> Value | Missing:
        if name not in self._settled:
            self._catch_up(name)
        return self.frame.locals.get(name, MISSING)

    def settle(self, name: str) -> None:
        """The program has set this name since the body ran."""
        self._settled.add(name)

    def run(self, index: int, *, is_entry: bool = False) -> None:
        if index in self._done:
            return
        self._done.add(index)
        frame, statement = self.frame, self.statements[index]
        if not isinstance(statement, DEFINITIONS):
            frame.run.project.memory.reads.add(statement)
        resumed = self._position, frame.target, frame.allowance
        self._position = index
        try:
            if is_entry:
                execute([statement], frame)
            else:
                frame.target, frame.allowance = None, 0
                with frame.run.setup(budget.NEEDED_STEPS):
                    execute([statement], frame)
        finally:
            self._position, frame.target, frame.allowance = resumed

    def forget(self, index: int) -> None:
        """The statement is to run again."""
        self._done.discard(index)

    def missing(self, name: str) -> None:
        """A last chance to define a name that no statement writes."""

    def complete(self, name: str) -> None:
        """Called once, when every statement that writes a name has run."""

    def _catch_up(self, name: str) -> None:
        writers = self.writers.get(name)
        if writers is None:
            self._settled.add(name)
            self.missing(name)
            return
        for index in writers:
            # A statement sees only what came before it, unless an import cycle leaves nothing else.
            if index >= self._position and (name in self.frame.locals or index == self._position):
                return
            self.run(index)
        if name not in self._settled:
            self._settled.add(name)
            if name not in self.frame.locals and isinstance(first := self.statements[writers[0]], ast.Assign):
                self.frame.locals[name] = Place(self.frame, first).unknown(OVER_BUDGET, name)
            self.complete(name)


def is_main_guard(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"))):
            return True
        case _:
            return False


@remembered
def statements_of(_source: Source, node: ast.Module | ast.ClassDef) -> list[ast.stmt]:
    """With one import for each name, so that reading a name opens no module that only its neighbours need."""
    return [each for statement in node.body for each in _split(statement)]


def _split(statement: ast.stmt) -> list[ast.stmt]:
    match statement:
        case ast.ImportFrom(module, [_, _, *_] as aliases, level):
            return [ast.copy_location(ast.ImportFrom(module, [alias], level), statement) for alias in aliases]
        case ast.If(ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"), body, []):
            return [each for inner in body for each in _split(inner)]
        case ast.Try(body, _, [], []) if all(isinstance(inner, (ast.Import, ast.ImportFrom)) for inner in body):
            return [each for inner in body for each in _split(inner)]
        case _:
            return [statement]


@remembered
def _writers(source: Source, node: ast.Module | ast.ClassDef) -> dict[str, list[int]]:
    """For each name, the statements that bind it, and those that go on to change what it holds."""
    writers: dict[str, list[int]] = {}
    variables: set[str] = set()
    holders: dict[str, tuple[str, ...]] = {}
    for index, statement in enumerate(statements_of(source, node)):
        if is_main_guard(statement) or isinstance(statement, ast.While):
            continue
        bound, changed = all_writes(statement)
        if not isinstance(statement, (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef)):
            variables |= bound
        if whole := _part_of(statement):
            holders |= dict.fromkeys(bound, (whole, *holders.get(whole, ())))
        changed |= {holder for name in changed for holder in holders.get(name, ())}
        for name in bound | (changed & variables):
            writers.setdefault(name, []).append(index)
    return writers


def _part_of(statement: ast.stmt) -> str | None:
    """For `a = b`, `a = b[0]` or `a = b.add_group()`, the variable that changes when `a` is changed."""
    match statement:
        case ast.Assign([ast.Name()], value) if type(value) is not ast.Call or last_name(value).startswith("add_"):
            return root_name(value)
        case _:
            return None
