"""The project's modules, and imports of every form."""

import ast
import os

from prefixlint.evaluate import budget
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.names import external, write_name
from prefixlint.evaluate.namespaces import Namespace, statements_of
from prefixlint.evaluate.run import Run
from prefixlint.evaluate.syntax import DEFINITIONS, all_writes, last_name, root_name, statements_in, writes_of
from prefixlint.evaluate.values import MISSING, UNRESOLVED, Missing, Unknown, Value, literal, make_key
from prefixlint.project.imports import stem_of
from prefixlint.project.source import Source, remembered
lazy from prefixlint.evaluate.attributes import get_attribute
lazy from prefixlint.evaluate.fields import fill_global


class Module:
    """A module or a package. Its file is not parsed until one of its names is read."""

    def __init__(self, stem: str, run: Run) -> None:
        self.stem = stem
        self.name = os.path.basename(stem)
        self._run = run
        self._path = run.project.imports.file(stem)
        self._globals: Globals | None = None

    def open(self) -> Globals | None:
        if self._globals is None and self._path:
            project = self._run.project
            project.memory.reads.add(self._path)
            self._run.step(len(project.contents[self._path]) // budget.BYTES_PER_STEP)
            if source := project.source(self._path):
                self._globals = Globals(source, self._run)
                self._globals.register()
        return self._globals

    def find(self, name: str) -> Value | Missing:
        child = self._run.project.imports.child(self.stem, name)
        names = self.open()
        value = names.get(name) if names else MISSING
        return module_at(child, self._run) if value is MISSING and child else value

    def attribute(self, name: str) -> Value:
        value = self.find(name)
        return Unknown(make_key(self.stem, name), f"{self.name}.{name}", UNRESOLVED) if value is MISSING else value


class Globals(Namespace):
    def __init__(self, source: Source, run: Run) -> None:
        super().__init__(source.tree, Frame(run, source, None))

    def missing(self, name: str) -> None:
        frame = self.frame
        path, imports = frame.source.path, frame.run.project.imports
        if name in {"__file__", "__name__", "__package__"}:
            dotted = imports.dotted_name(path)
            package = dotted if path.endswith("__init__.py") else dotted.rpartition(".")[0]
            frame.locals.setdefault(name, literal({"__file__": path, "__name__": dotted}.get(name, package)))
        elif name == "__doc__":
            frame.locals[name] = literal(ast.get_docstring(frame.source.tree) or "")
        for star in _stars(frame.source, frame.source.tree):
            stem = imports.resolve(path, star.module or "", star.level)
            if stem and (value := module_at(stem, frame.run).find(name)) is not MISSING:
                frame.locals.setdefault(name, value)

    def complete(self, name: str) -> None:
        fill_global(self, name)

    def register(self) -> None:
        """Run the statements by which a module enters itself in some registry, or sets up another module."""
        run = self.frame.run
        on_road = {hop.function.name for hop in run.route.road if hop.function}
        if self.frame.source.tree in run.route.targets or run.goal:
            return  # A scout is steered to its provider, and needs no registry to find it.
        with run.setup(2 * budget.ASIDE_STEPS):
            for index, name in _registrations(self.frame.source, self.frame.source.tree):
                if name not in on_road and name != "main" and (self._is_own(name) or _seeds(self.statements[index])):
                    run.step()
                    self.run(index)

    def import_plugins(self) -> None:
        """Open the modules that are imported and never used, since that is done for what they register."""
        for name in () if self.frame.run.goal else _unused_imports(self.frame.source, self.frame.source.tree):
            with self.frame.run.setup(2 * budget.ASIDE_STEPS):
                if self._is_own(name) and isinstance(module := self.get(name), Module):
                    module.open()

    def _is_own(self, name: str) -> bool:
        """Whether a name is a function of this module, or is imported from the project."""
        imports, path = self.frame.run.project.imports, self.frame.source.path
        match self.statements[self.writers[name][0]] if name in self.writers else None:
            case ast.ImportFrom(module, level=level):
                return imports.resolve(path, module or "", level) is not None
            case ast.Import(aliases):
                return imports.resolve(path, aliases[0].name) is not None
            case statement:
                return isinstance(statement, DEFINITIONS)


def _seeds(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and last_name(statement.value) == "seed"


@remembered
def _unused_imports(source: Source, tree: ast.Module) -> list[str]:
    imports = (each for each in statements_of(source, tree) if isinstance(each, (ast.Import, ast.ImportFrom)))
    names = (name for statement in imports for name in sorted(writes_of(statement).bound))
    return [name for name in names if name.islower() and source.scan(_is_never_used, name.encode())]


def _is_never_used(data: bytes, name: bytes) -> bool:
    uses = (b" %b." % name, b"%b(" % name, b"=%b" % name, b"(%b" % name)
    return not any(use in data for use in uses) and data.count(b" " + name) <= 1


@remembered
def _stars(source: Source, tree: ast.Module) -> list[ast.ImportFrom]:
    if not source.says(b"import *"):
        return []
    return [each for each in statements_in(tree.body) if isinstance(each, ast.ImportFrom) and each.names[0].name == "*"]


@remembered
def _registrations(source: Source, tree: ast.Module) -> list[tuple[int, str]]:
    found = []
    for index, statement in enumerate(statements_of(source, tree)):
        calls = getattr(statement, "decorator_list", ())
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            calls = [statement.value]
        found += [(index, name) for call in calls if (name := root_name(call))]
        if isinstance(statement, (ast.Assign, ast.AugAssign, ast.For)):
            bound, changed = all_writes(statement)
            names = changed | bound if type(statement) is ast.AugAssign else changed
            found += [(index, name) for name in sorted(names)]
        if isinstance(statement, ast.ClassDef) and statement.bases and source.says(b"__init_subclass__"):
            found.append((index, statement.name))
    return found


def module_at(stem: str, run: Run) -> Module:
    if stem not in run.modules:
        run.modules[stem] = Module(stem, run)
    return run.modules[stem]


def globals_of(source: Source, run: Run) -> Globals:
    with run.meter(budget.RUN_STEPS):
        names = module_at(stem_of(source.path), run).open()
    # A module that is hidden by a package of the same name can still be run.
    return names if names and names.frame.source is source else Globals(source, run)


def imported(dotted: str, place: Place, level: int = 0) -> Value:
    run = place.run
    if stem := run.project.imports.resolve(place.frame.source.path, dotted, level):
        return module_at(stem, run)
    if level:
        return place.unknown(UNRESOLVED, dotted)
    top, *rest = dotted.split(".")
    value: Value = external(top, run)
    for name in rest:
        value = get_attribute(value, name, place)
    return value


def execute_import(node: ast.Import, frame: Frame) -> None:
    place = Place(frame, node)
    for alias in node.names:
        top = alias.name.partition(".")[0]
        write_name(alias.asname or top, imported(alias.name if alias.asname else top, place), place)


def execute_from(node: ast.ImportFrom, frame: Frame) -> None:
    place = Place(frame, node)
    module = imported(node.module or "", place, node.level)
    for alias in node.names:
        if alias.name != "*":
            write_name(alias.asname or alias.name, get_attribute(module, alias.name, place), place)
