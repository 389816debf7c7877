"""`os` and `glob` functions that list a folder, in the order that the file system happens to give."""

import os
import re
from collections.abc import Callable

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.iteration import sample
from prefixlint.evaluate.registry import model
from prefixlint.evaluate.values import MISSING, Missing, Seq, Value, known, literal
from prefixlint.libraries.files import MAX_LISTED, FilePath, joined
from prefixlint.request import Kind

_SORTS_IN_PLACE = re.compile(rb"\.sort\(|\[:\] = sorted\(")


def _listing(folder: Value, pattern: Value, call: Call, convert: Callable[[FilePath], Value | Missing]) -> Value:
    listing = joined([folder], call.place).method_glob(Call(call.place, [pattern]))
    assert isinstance(listing, Seq)
    converted = (convert(path) for path in listing.items if isinstance(path, FilePath))
    listing.items = [item for item in converted if item is not MISSING]
    return listing


@model("os.listdir")
def _listdir(call: Call) -> Value:
    return _listing(call.get(0, "path", literal(".")), literal("*"), call, lambda p: p.attribute("name", call.place))


@model("os.scandir")
def _scandir(call: Call) -> Value:
    return _listing(call.get(0, "path", literal(".")), literal("*"), call, lambda path: path)


@model("glob.glob", "glob.iglob")
def _glob(call: Call) -> Value:
    pattern = known(call.get(0, "pathname"))
    if pattern is None:
        return _listing(call.get(0, "pathname"), None, call, FilePath.plain)
    folder = os.path.dirname(pattern.partition("*")[0])
    return _listing(literal(folder), literal(pattern[len(folder) :].lstrip("/")), call, FilePath.plain)


@model("os.walk")
def _walk(call: Call) -> Value:
    top = joined([call.get(0, "top")], call.place).text.known
    if top and os.path.isabs(top) and call.run.project.is_folder(top) and (walked := _walk_project(top, call)):
        return walked
    tree = call.derived()
    folder, names = sample(tree, 0, call.place), _listing(tree, None, call, FilePath.plain)
    return Seq([Seq([folder, Seq([]), names], "tuple")])


def _walk_project(top: str, call: Call) -> Seq | None:
    """Folders come in the file system's order, unless the loop sorts each list of them in place."""
    project, frame = call.run.project, call.place.frame
    paths = project.glob(top, "**/*")
    if not paths or len(paths) > MAX_LISTED:
        return None
    order = call.place.origin(Kind.ORDER, fresh=False)

    def names(folder: str, *, of_folders: bool) -> Seq:
        inside = [path for path in paths if os.path.dirname(path) == folder and project.is_folder(path) == of_folders]
        return Seq([call.text(os.path.basename(path)) for path in inside], order=order if len(inside) > 1 else None)

    folders = {each: names(each, of_folders=True) for each in (top, *filter(project.is_folder, paths))}
    rows: list[Value] = [
        Seq([call.text(folder), inner, names(folder, of_folders=False)], "tuple") for folder, inner in folders.items()
    ]
    is_sorted = _SORTS_IN_PLACE.search(
        frame.source.lines_of(frame.function.node if frame.function else call.place.node)
    )
    can_vary = frame.function and not is_sorted and any(inner.order for inner in folders.values())
    return Seq(rows, span=call.span, order=order if can_vary else None, order_start=1)
