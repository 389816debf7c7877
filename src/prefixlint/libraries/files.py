"""Paths and files. The project's own files are read; what the program writes is kept, to be read back."""

import ast
import codecs
import os
from pathlib import PurePath

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.comparisons import claim
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import sample
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.registry import METHODS, MODELS, Method, Model, model
from prefixlint.evaluate.symbols import derived, origins_of, slot_of
from prefixlint.evaluate.text import EMPTY, concatenate, from_parts
from prefixlint.evaluate.values import MISSING, OUTSIDE, Missing, Native, Seq, Text, Unknown, Value, known, literal
from prefixlint.finding import Skipped
from prefixlint.request import Happening, Kind, Part
from prefixlint.span import Span

MAX_LISTED = 60
_LONGEST_PATH = 4096
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_LISTING = "files"
_OF_THE_TASK = frozenset({Kind.ITEM, Kind.INPUT})


class FilePath(Native):
    type_names = ("Path", "PurePath", "PathLike")

    def __init__(self, text: Text) -> None:
        self.text = text

    def plain(self) -> Text:
        return self.text

    def operate(self, operator: type[ast.operator], other: Value, place: Place, *, is_left: bool) -> Value | Missing:
        if operator is not ast.Div:
            return MISSING
        return joined([self, other] if is_left else [other, self], place)

    def attribute(self, name: str, place: Place) -> Value | Missing:
        if name not in {"parent", "name", "stem", "suffix"}:
            return super().attribute(name, place)
        text = self.text if name == "parent" or self.text.known is not None else self._last_piece()
        if text.known is None:
            piece = to_text(derived(name, [text], place.span, "str"), place)
        else:
            piece = literal(str(getattr(PurePath(text.known), name)), place.span)
        return FilePath(piece) if name == "parent" else piece

    def _last_piece(self) -> Text:
        """A file's name does not change with its folder, which may be a temporary one."""
        parts = self.text.parts
        slash = max((index for index, part in enumerate(parts) if "/" in (part.text or "")), default=0)
        return from_parts([_as_listed(part) for part in parts[slash:]])

    def field_parents(self, place: Place) -> Value:
        path = self.text.known
        if path is None or len(path) > _LONGEST_PATH:
            return place.unknown()
        return Seq([path_at(str(parent)) for parent in PurePath(path).parents])

    def method_resolve(self, _call: Call) -> Value:
        return self if self.text.known is None else path_at(os.path.normpath(self.text.known))

    method_absolute = method_expanduser = method_resolve

    def method_as_posix(self, _call: Call) -> Value:
        return self.text

    def method_joinpath(self, call: Call) -> Value:
        return joined([self, *call.args], call.place)

    def method_with_name(self, call: Call) -> Value:
        parent = self.attribute("parent", call.place)
        return joined([None if parent is MISSING else parent, call.get(0)], call.place)

    def method_with_suffix(self, call: Call) -> Value:
        path, suffix = self.text.known, known(call.get(0))
        return self if path is None or suffix is None else path_at(os.path.splitext(path)[0] + suffix)

    def method_relative_to(self, call: Call) -> Value:
        rest, of_base = derived("relative", [self.text], call.span, "str"), origins_of(call.values)
        rest.origins = tuple(origin for origin in rest.origins if origin not in of_base)
        return FilePath(to_text(rest, call.place))

    def located(self, place: Place) -> str | None:
        """The absolute path. A relative one is tried from the project's root, then from beside the code."""
        path, project = self.text.known, place.run.project
        if path is None or len(path) > _LONGEST_PATH:
            return None
        bases = (project.root, os.path.dirname(place.frame.source.path))
        options = [os.path.normpath(os.path.join(base, path)) for base in bases]
        return next((option for option in options if project.is_file(option)), options[0])

    def method_exists(self, call: Call) -> Value:
        project, path = call.run.project, self.located(call.place)
        if self._slot in call.run.memory or (path and (project.is_file(path) or project.is_folder(path))):
            return True
        call.run.memory["sought", self._slot] = call.run.serial, call.place.frame
        is_packaged = os.path.isabs(self.text.known or "") and project.holds(path or "")
        return claim("other", self.text, None, call.place, usually=False if is_packaged else None)

    def method_is_file(self, call: Call) -> Value:
        path = self.located(call.place)
        return False if path and call.run.project.is_folder(path) else self.method_exists(call)

    def method_is_dir(self, call: Call) -> Value:
        path = self.located(call.place)
        return False if path and call.run.project.is_file(path) else self.method_exists(call)

    @property
    def _slot(self) -> tuple[str, object]:
        return "file", slot_of(self.text)

    def method_read_text(self, call: Call) -> Value:
        return self.read(call, call.get(0, "encoding"))

    def read(self, call: Call, encoding: Value = None) -> Value:
        written: Value = call.run.memory.get(self._slot)
        if written is not None:
            return written
        path, project = self.located(call.place), call.run.project
        text = project.text_in(path, known(encoding) or "utf-8") if path else None
        if path and text and text.startswith("\ufffd\ufffd") and (project.read(path) or b"").startswith(_UTF_16):
            call.run.skipped.add(Skipped(path, "saved as UTF-16, and not opened with that encoding"))
        elif path and text is not None:
            return literal(text, Span(path, 1))
        content = derived("content", [self.text], call.span, "str")
        content.name, content.reason = call.place.label, OUTSIDE
        content.origins = tuple(origin for origin in content.origins if origin.kind in _OF_THE_TASK)
        return content

    method_read_bytes = read

    def method_write_text(self, call: Call, *, appends: bool = False) -> Value:
        before = call.run.memory.get(self._slot, EMPTY) if appends else EMPTY
        call.run.memory.setdefault("written files", {})[self._slot] = self
        self._note_kept(call)
        call.run.memory[self._slot] = concatenate([before, to_text(call.get(0), call.place)], call.place)
        return None

    method_write_bytes = method_write_text

    def method_unlink(self, call: Call) -> Value:
        call.run.memory.pop(("sought", self._slot), None)
        return None

    def _note_kept(self, call: Call) -> None:
        """A function that finds no file, and makes a value to put there, does so only once."""
        sought_at, seeker = call.run.memory.pop(("sought", self._slot), (0, None))
        for origin in origins_of(call.args) if seeker is call.place.frame else ():
            if origin.instance > sought_at:
                call.run.note(Happening.KEPT, origin.span)

    def method_open(self, call: Call) -> Value:
        if "w" in (known(call.get(0, "mode")) or ""):
            call.run.memory[self._slot] = EMPTY
        return OpenFile(self, call.place, encoding_given(call, call.args[1:3]))

    def method_glob(self, call: Call, prefix: str = "") -> Value:
        """The file system lists names in an order of its own."""
        pattern, folder = known(call.get(0, "pattern", literal("*"))), self.text.known
        found: list[Value] = []
        if pattern is not None and folder is not None and os.path.isabs(folder):
            found += map(path_at, call.run.project.glob(folder, prefix + pattern)[:MAX_LISTED])
        is_cut = len(found) == MAX_LISTED
        if not found:
            listing = call.derived(self.text)
            listing.name, listing.reason = _LISTING, OUTSIDE
            count = call.run.sample_count if pattern is None or prefix or set(pattern) & set("*?[") else 1
            call.run.samplings += 1
            found += (FilePath(to_text(sample(listing, index, call.place), call.place)) for index in range(count))
        if pattern == "*" and folder:
            found += self._written_inside(folder, call)
        order = call.place.origin(Kind.ORDER, fresh=False) if len(found) > 1 else None
        return Seq(found, span=call.span, order=order, has_escaped=is_cut)

    def _written_inside(self, folder: str, call: Call) -> list[FilePath]:
        """The files that the program has made there, under names that it was given."""
        written: dict[object, FilePath] = call.run.memory.get("written files", {})
        return [path for path in written.values() if path.text.known is None and _starts_with(path.text, folder + "/")]

    def method_rglob(self, call: Call) -> Value:
        return self.method_glob(call, "**/")

    method_iterdir = method_glob


class OpenFile(Native):
    def __init__(self, path: FilePath, place: Place, encoding: Value = None) -> None:
        self.path = path
        self.encoding = encoding
        self.place = place

    def method_read(self, call: Call) -> Value:
        return self.path.read(call, self.encoding)

    def method_readlines(self, call: Call) -> Value:
        text = self.method_read(call)
        return METHODS["str", "splitlines"](text, Call(call.place, [True])) if type(text) is Text else text

    def method_write(self, call: Call) -> Value:
        return self.path.method_write_text(call, appends=True)

    def plain(self) -> Value:
        return self.method_readlines(Call(self.place))


def encoding_given(call: Call, candidates: list[Value]) -> Value:
    """Its position differs from one function to the next."""
    return call.get(None, "encoding", next(filter(known, candidates), None))


def _starts_with(text: Text, start: str) -> bool:
    return "".join("\0" if part.text is None else part.text for part in text.parts).startswith(start)


def _as_listed(part: Part) -> Part:
    is_listed = part.name == _LISTING + "[]"
    return part._replace(origins=tuple(o for o in part.origins if o.kind in _OF_THE_TASK)) if is_listed else part


def path_at(path: str) -> FilePath:
    return FilePath(literal(path))


def joined(pieces: list[Value], place: Place) -> FilePath:
    texts = [to_text(piece, place) for piece in pieces]
    if all(text.known is not None for text in texts):
        return path_at(str(PurePath(*(text.known or "" for text in texts))))
    return FilePath(concatenate([piece for text in texts for piece in (literal("/"), text)][1:], None))


@model("pathlib.Path", "pathlib.PurePath", "pathlib.PosixPath", "anyio.Path", "importlib.resources.as_file")
def _path(call: Call) -> Value:
    return joined(call.args, call.place)


@model("pathlib.Path.cwd", "pathlib.Path.home")
def _outside_folder(call: Call) -> Value:
    return joined([call.place.unknown(OUTSIDE, call.place.label)], call.place)


@model("open", "io.open", "codecs.open", "aiofiles.open")
def _open(call: Call) -> Value:
    return joined([call.get(0, "file")], call.place).method_open(Call(call.place, call.args[1:], call.keywords))


def _through_path(name: str) -> Model:
    """An `os.path` function that does what a `Path` attribute does."""

    def apply(call: Call) -> Value:
        result = joined([call.get(0)], call.place).attribute(name, call.place)
        if name not in {"parent", "name"}:
            result = Call(call.place).invoke(None if result is MISSING else result)
        if isinstance(result, FilePath):
            return result.text
        return None if result is MISSING else result

    return apply


_OS_PATH = {"dirname": "parent", "basename": "name", "exists": "exists", "isfile": "is_file", "isdir": "is_dir"}
_OS_PATH |= dict.fromkeys(("abspath", "realpath", "normpath", "expanduser"), "resolve")
MODELS.update({f"os.path.{function}": _through_path(name) for function, name in _OS_PATH.items()})


@model("os.path.join")
def _join(call: Call) -> Value:
    return joined(call.args, call.place).text


@model("os.path.splitext")
def _splitext(call: Call) -> Value:
    path = known(call.get(0))
    return call.derived() if path is None else Seq(list(map(call.text, os.path.splitext(path))), "tuple")


def _on_unknown(name: str) -> Method:
    def apply(path: Unknown, call: Call) -> Value:
        if name == "read_text" and call.args and known(call.args[0]) is None:
            return call.derived(path, kind="str")
        method: Model = getattr(joined([path], call.place), "method_" + name)
        return method(call)

    return apply


METHODS.update({("unknown", name): _on_unknown(name) for name in ("glob", "rglob", "iterdir", "read_text")})
