"""The project's classes."""

import ast
from functools import cached_property

from prefixlint.evaluate.frames import Frame
from prefixlint.evaluate.namespaces import Namespace
from prefixlint.evaluate.syntax import last_name
from prefixlint.evaluate.values import MISSING, Missing, Unknown, Value

_RECORD_DECORATORS = frozenset({"dataclass", "define", "frozen", "mutable", "s", "attrs"})
_RECORD_BASES = frozenset({"BaseModel", "BaseSettings", "NamedTuple", "Struct", "SQLModel", "TypedDict"})


class Class:
    def __init__(self, node: ast.ClassDef, bases: list[Value], outer: Frame) -> None:
        self.node = node
        self.name = node.name
        self.span = outer.source.span(node)
        self.frame = Frame(outer.run, outer.source, outer, owner=self)
        self.namespace = Namespace(node, self.frame)
        parents = [base for base in bases if isinstance(base, Class)]
        inherited = [ancestor for parent in parents for ancestor in parent.mro]
        # Keeping the last of each repeated ancestor gives Python's order for all but exotic hierarchies.
        self.mro: list[Class] = [self, *reversed(dict.fromkeys(reversed(inherited)))]
        self.external_bases: list[str] = [base.name for base in bases if isinstance(base, Unknown)]
        self.external_bases += [name for parent in parents for name in parent.external_bases]
        names = self.base_names = {base.rpartition(".")[2] for base in self.external_bases}
        self.is_record: bool = (
            not _RECORD_DECORATORS.isdisjoint(map(last_name, node.decorator_list))
            or not _RECORD_BASES.isdisjoint(names)
            or any(parent.is_record for parent in parents)
        )
        self.is_enum = any(name.endswith(("Enum", "Flag")) for name in names)
        self.is_text = not names.isdisjoint({"str", "StrEnum"})
        self.is_tuple = "NamedTuple" in names

    def find(self, name: str, after: Class | None = None) -> Value | Missing:
        for cls in self.mro[self.mro.index(after) + 1 :] if after in self.mro else self.mro:
            if name in cls.namespace.writers or name in cls.frame.locals:
                value = cls.namespace.get(name)
                if value is not MISSING:
                    return value
        return MISSING

    @cached_property
    def is_singleton(self) -> bool:
        """By a decorator or a metaclass. Its constructor runs only once."""
        names = map(last_name, [*self.node.decorator_list, *(keyword.value for keyword in self.node.keywords)])
        return any("singleton" in name.lower() or name in {"cache", "lru_cache"} for name in names)

    @cached_property
    def shares_instance(self) -> bool:
        """By `__new__`. Its constructor runs each time, on the same object."""
        return self.namespace.writers.keys() >= {"__new__", "_instance"}

    @cached_property
    def declarations(self) -> dict[str, tuple[ast.AnnAssign, Class]]:
        """The annotated names of the class body, inherited ones first."""
        return {
            statement.target.id: (statement, cls)
            for cls in reversed(self.mro)
            for statement in map(_declared, cls.node.body)
            if isinstance(statement, ast.AnnAssign)
            and isinstance(statement.target, ast.Name)
            and last_name(statement.annotation) not in {"ClassVar", "KW_ONLY"}
        }


def _declared(statement: ast.stmt) -> ast.stmt:
    """attrs takes a field with no annotation too."""
    match statement:
        case ast.Assign([ast.Name() as name], ast.Call() as value) if last_name(value) in {"ib", "attrib"}:
            return ast.copy_location(ast.AnnAssign(name, ast.copy_location(ast.Name("object"), name), value, 1), name)
        case _:
            return statement
