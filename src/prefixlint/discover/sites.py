"""The calls that may send a request."""

import ast
import re

from prefixlint.apis.entrances import ENTRANCES, Entrance
from prefixlint.discover.references import Spot, references
from prefixlint.evaluate.road import Hop
from prefixlint.project.project import Project


def find_sites(project: Project) -> list[Hop]:
    declared = [name.rpartition(".")[2].encode() for name in project.knowledge.request_functions]
    declared += [alias for name in declared for alias in aliases_of(project, name)]
    entrances = [*ENTRANCES, *(Entrance(name, name_pattern(name)) for name in declared)]
    found: dict[ast.AST, Spot] = {}
    for word, pattern in entrances:
        for path in project.mentioning(word):
            found |= {spot.hop.node: spot for spot in references(project, path, pattern) if _may_send(spot)}
    for spot in list(found.values()):
        found |= {use.hop.node: use for use in _uses_of_alias(project, spot)}
    return sorted((spot.hop for spot in found.values()), key=lambda hop: hop.span)


def _may_send(spot: Spot) -> bool:
    """A variable named `completion` is a reply, and a class's `create` is a factory."""
    match spot.hop.node:
        case ast.Name(name) if not spot.call:
            return spot.is_handed_on and name not in spot.hop.parameters and not spot.hop.assigns(name)
        case ast.Attribute(ast.Name(owner), "create" | "parse"):
            return not owner[0].isupper() or owner.isupper() or owner.endswith(("Completion", "Content"))
        case _:
            return spot.call is not None or spot.is_handed_on


def name_pattern(name: bytes) -> re.Pattern[bytes]:
    # Starting with the literal lets the search skip ahead to it.
    return re.compile(rb"%b\b(?<!\w%b)(?<!def %b)" % ((re.escape(name),) * 3))


def aliases_of(project: Project, name: bytes) -> list[bytes]:
    """The other names under which something is imported."""
    pattern = re.compile(rb"(?m)%b as (\w+)(?=[,)]| *(?:#|$))" % re.escape(name))
    paths = project.mentioning(name)
    return sorted({alias for path in paths for alias in project.recall_of(path, pattern, pattern.findall)})


def _uses_of_alias(project: Project, spot: Spot) -> list[Spot]:
    """An SDK method that is kept in a global or a field, bare or wrapped, sends wherever that is used."""
    hop = spot.hop
    if spot.call or not isinstance(hop.statement, (ast.Assign, ast.AnnAssign)):
        return []
    target = hop.statement.targets[0] if isinstance(hop.statement, ast.Assign) else hop.statement.target
    if isinstance(target, ast.Attribute):
        name, paths = target.attr.encode(), [hop.source.path]
    elif isinstance(target, ast.Name) and hop.function is None:
        name = target.id.encode()
        paths = project.mentioning(name)
    else:
        return []
    return [use for path in paths for use in references(project, path, name_pattern(name)) if use.call]
