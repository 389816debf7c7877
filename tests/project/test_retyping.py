import ast

import pytest

from prefixlint.project.retyping import retype
from prefixlint.project.source import Source

CODE = '''\
RULES = "Be kind."
class Agent:
    role = "helper"
    def prompt(self, tone="calm"):
        """Says hello."""
        return f"Hello {tone}, " + RULES
    def stop(self):
        pass
'''


def retyped(before, after, scanned=b"cache_control"):
    old, new = (Source("app.py", code.encode()) for code in (CODE, CODE.replace(before, after)))
    old.says(scanned)
    unit = retype(old, new)
    if unit:
        assert ast.dump(old.tree, include_attributes=True) == ast.dump(new.tree, include_attributes=True)
        assert old.data == new.data
    return unit and unit.lineno


@pytest.mark.parametrize(("before", "after", "line"), [("Be kind", "Be very kind", 1), ("Hello {", "Hallå där {", 4)])
def test_typing_in_a_string_keeps_the_tree(before, after, line):
    assert retyped(before, after) == line


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{tone}", "{tune}"),
        ("{tone}", "{tone!r}"),
        ("+ RULES", "% RULES"),
        ("Be kind.", ""),
        ('"Be kind."', '"""Be\nkind."""'),
        ("helper", "guide"),
        ("calm", "firm"),
        ("Says", "Waves"),
        ("Be kind", "Be cache_control"),
    ],
)
def test_any_other_edit_needs_a_new_one(before, after):
    assert retyped(before, after) is None
