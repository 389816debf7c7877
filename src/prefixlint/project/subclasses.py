"""The classes that derive from a class, found without parsing the files that hold none."""

import ast
import re

from prefixlint.project.project import Project
from prefixlint.project.source import Source

MOST_SUBCLASSES = 14


def subclasses(project: Project, cls: ast.ClassDef, mentioning: bytes = b"") -> list[tuple[Source, ast.ClassDef]]:
    """Its direct subclasses, in the files that have a word."""
    name = cls.name.encode()
    pattern = re.compile(rb"\nclass (\w+)(?:\[[^\]\n]*\])?\((?:[^()]*\W)?%b\b" % re.escape(name))
    found: list[tuple[Source, ast.ClassDef]] = []
    for path in project.mentioning(name):
        names = project.recall_of(path, pattern, pattern.findall)
        is_wanted = names and len(found) < MOST_SUBCLASSES and mentioning in project.contents[path]
        if is_wanted and (source := project.source(path)):
            classes = (node for node in source.tree.body if isinstance(node, ast.ClassDef) and node is not cls)
            found += ((source, node) for node in classes if node.name.encode() in names)
    return found
