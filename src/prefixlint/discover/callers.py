"""Who calls a function, makes an instance of a class, or derives from it."""

import ast
import io
import os
import re

from prefixlint.discover.references import Spot, references
from prefixlint.discover.sites import aliases_of, name_pattern
from prefixlint.evaluate.road import Hop
from prefixlint.evaluate.syntax import DEFS, SELVES, Def, last_name
from prefixlint.project.imports import stem_of
from prefixlint.project.project import Project
from prefixlint.project.source import Source, remembered
from prefixlint.project.subclasses import subclasses

MOST_FILES = 14
"""A name that more files use may stand for other things too, so each must show more than the name."""
_IMPORT = re.compile(rb"import (\([^)]*\)|(?:.*\\\r?\n)*.*)")
_IMPORTED = re.compile(rb"([\w\x80-\xff]+|\*)(?![\w.])(?:\s+as\s+(\w+))?")
_NO_KINSHIP = frozenset({"ABC", "Protocol", "Generic", "BaseModel", "object"})
_RUNNERS = frozenset({"asyncio", "subprocess", "uvicorn", "anyio", "os", "json", "re", "requests", "httpx"})
"""Modules whose functions have the names of common methods."""


class Callers:
    def __init__(self, project: Project) -> None:
        self._project = project

    def of(self, hop: Hop) -> list[Hop]:
        """The places that use the function that a hop stands in."""
        function = hop.function
        if function is None:
            return []
        if function.name == "__init__" and hop.classes:
            return self.makers(hop.source, hop.classes[-1])
        if function.name.startswith("__"):
            return []
        return self._project.memory.recall((Callers, function), lambda: self._search(hop, function))

    def makers(self, source: Source, cls: ast.ClassDef) -> list[Hop]:
        """The calls that make an instance of a class or of a subclass."""
        names = [cls.name, *(sub.name for _, sub in subclasses(self._project, cls))]
        spots = (spot for name in names for spot in self._spots(name.encode(), source, [_module_word(source)]))
        return [spot.hop for spot in spots if spot.call]

    def _search(self, hop: Hop, function: Def) -> list[Hop]:
        name = function.name.encode()
        if hop.classes:
            cls = hop.classes[-1]
            kin = [each.encode() for each in (cls.name, *map(last_name, cls.bases)) if each not in _NO_KINSHIP]
            spots = self._spots(b"." + name, hop.source, kin)
            spots = [spot for spot in spots if _may_call_method(spot, cls, function)]
        else:
            spots = self._spots(name, hop.source, [_module_word(hop.source)])
            aliases = self._project.memory.recall((aliases_of, name), lambda: aliases_of(self._project, name))
            spots += (use for alias in aliases for use in self._spots(alias, hop.source, [name]))
            spots = [spot for spot in spots if _may_call_function(spot, hop.source, function)]
        ours = hop.source.path
        return sorted((s.hop for s in spots if s.hop.function is not function), key=lambda h: h.source.path != ours)

    def _spots(self, name: bytes, home: Source, related: list[bytes]) -> list[Spot]:
        project = self._project
        pattern = re.compile(rb"%b\b" % re.escape(name)) if name.startswith(b".") else name_pattern(name)
        paths = project.memory.recall(
            (Callers, pattern),
            lambda: [path for path in project.mentioning(name) if project.recall_of(path, pattern, pattern.search)],
        )
        if len(paths) > MOST_FILES:
            if not self._is_distinctive(name.removeprefix(b".")):
                near = {home.path, *(path for word in related for path in project.mentioning(word))}
                paths = [path for path in paths if path in near]
            calling = (path for path in paths[MOST_FILES:] if name + b"(" in project.contents[path])
            paths = [*paths[:MOST_FILES], *calling]
        return [spot for path in paths for spot in references(project, path, pattern)]

    def _is_distinctive(self, name: bytes) -> bool:
        """Whether one file alone defines it, and no built-in type does."""
        is_built_in = any(hasattr(kind, name.decode()) for kind in (str, list, dict, set, io.TextIOBase))
        return not is_built_in and len(self._project.mentioning(b"def %b(" % name)) == 1


def _module_word(source: Source) -> bytes:
    return os.fsencode(os.path.basename(stem_of(source.path)))


def _may_call_method(spot: Spot, cls: ast.ClassDef, function: Def) -> bool:
    node = spot.hop.node
    if not isinstance(node, ast.Attribute):
        return False
    if isinstance(node.value, ast.Name) and node.value.id in _RUNNERS:
        return False
    is_own = isinstance(node.value, ast.Name) and node.value.id in SELVES
    if is_own and spot.hop.classes and (other := spot.hop.classes[-1]) is not cls:
        overrides = any(getattr(member, "name", None) == function.name for member in other.body)
        if other.name not in map(last_name, cls.bases) and (overrides or not other.bases):
            return False
    if function.name.startswith("_") and not is_own and spot.hop.classes[-1:] != (cls,) and not spot.call:
        return False
    is_static = "staticmethod" in map(last_name, function.decorator_list)
    return _fits(spot, function, given=0 if is_static else 1)


def _may_call_function(spot: Spot, home: Source, function: Def) -> bool:
    """Elsewhere it is reached by an import, of its name or of a module or package on its path."""
    node, source = spot.hop.node, spot.hop.source
    if isinstance(node, ast.Attribute):
        owner = last_name(node.value)
        modules = stem_of(home.path).split(os.sep)
        is_reachable = owner in modules or not {
            name for name, alias in _imports(source, None) if alias == owner
        }.isdisjoint(modules)
    else:
        is_imported = any(alias in {"*", last_name(node)} for _, alias in _imports(source, None))
        is_reachable = source is home or (is_imported and not _is_defined_around(spot.hop))
    return is_reachable and _fits(spot, function, given=0)


def _is_defined_around(hop: Hop) -> bool:
    """Whether the module, or a function around a name, has a function of that name."""
    bodies = [
        hop.source.tree.body,
        *(scope.body for scope in hop.scopes if isinstance(scope, DEFS)),
    ]
    return any(getattr(statement, "name", None) == last_name(hop.node) for body in bodies for statement in body)


@remembered
def _imports(source: Source, _node: None) -> set[tuple[str, str]]:
    """The last name of all that a file imports, with the name under which it is known there."""
    found = set()
    for clause in _IMPORT.findall(source.data):
        for name, alias in _IMPORTED.findall(clause):
            found.add((name.decode(errors="replace"), (alias or name).decode(errors="replace")))
    return found


def _fits(spot: Spot, function: Def, given: int) -> bool:
    """Whether the arguments suit the function. A use that is no call must hand the function on."""
    call, args = spot.call, function.args
    if call is None:
        is_property = any("property" in last_name(decorator) for decorator in function.decorator_list)
        return is_property or spot.is_handed_on
    positional = [arg.arg for arg in (*args.posonlyargs, *args.args)][given:]
    names = {*positional, *(arg.arg for arg in args.kwonlyargs)}
    keywords = {keyword.arg for keyword in call.keywords}
    if (len(call.args) > len(positional) and not args.vararg) or (not args.kwarg and keywords - {None} - names):
        return False
    is_spread = None in keywords or any(isinstance(arg, ast.Starred) for arg in call.args)
    required = positional[len(call.args) : len(positional) - len(args.defaults)]
    return is_spread or bool(function.decorator_list) or keywords.issuperset(required)
