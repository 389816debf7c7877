"""Tells tests, examples and docs from the program itself."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from prefixlint.project.reading import read_bytes

EXAMPLE_FOLDERS = frozenset({"examples", "example", "samples", "demos", "cookbook"})
_DOC_FOLDERS = frozenset({"docs", "doc"})
_PROJECT_FILES = ("pyproject.toml", "setup.py", ".git")
_TEST_CODE = re.compile(rb"def test|pytest|unittest|TestCase")


def holds_modules(name: str, entries: Collection[str]) -> bool:
    """Whether all that lies below a folder is plainly there to be imported."""
    return name == "src" or ("__init__.py" in entries and not any(file in entries for file in _PROJECT_FILES))


def is_aside_folder(path: str, name: str, *, in_package: bool) -> bool:
    if name == "tests":
        return True
    if in_package:
        return False
    if name in _DOC_FOLDERS:
        return not os.path.exists(os.path.join(path, "__init__.py"))
    return name == "test" or name in EXAMPLE_FOLDERS


def is_test_file(path: str, name: str, *, in_package: bool) -> bool:
    if name == "conftest.py":
        return True
    if not (name.startswith("test_") or name.endswith("_test.py") or name == "tests.py"):
        return False
    if not in_package:
        return True
    # A package can have a real `test_runner.py` or `ab_test.py`.
    try:
        return _TEST_CODE.search(read_bytes(path)) is not None
    except OSError:
        return True


def first_aside(top: Path, folder: Path) -> Path | None:
    """The outermost folder of tests, examples or docs on the way from `top` down to `folder`."""
    in_package = False
    for name in folder.relative_to(top).parts:
        entries = [file for file in ("__init__.py", *_PROJECT_FILES) if os.path.exists(top / file)]
        in_package = in_package or holds_modules(top.name, entries)
        top /= name
        if is_aside_folder(str(top), name, in_package=in_package):
            return top
    return None
