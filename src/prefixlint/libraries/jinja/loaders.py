"""Where an environment finds a template by its name."""

import os
from collections.abc import Callable, Iterable
from pathlib import PurePath

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import entry
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.registry import MODELS, model
from prefixlint.evaluate.values import MISSING, Native, Seq, Text, Value, known, literal
from prefixlint.libraries.files import joined


class Loader(Native):
    def __init__(self, find: Callable[[str, Place], Value]) -> None:
        self.find = find
        """Gives the text, an unknown where the place to look cannot be seen, or None."""


def load(loader: Value, name: str, place: Place) -> Value:
    return loader.find(name, place) if isinstance(loader, Loader) else place.unknown(name=name)


def _first_found(results: Iterable[Value]) -> Value:
    """A folder that cannot be seen is presumed not to override a template that the project ships."""
    best = None
    for result in results:
        if type(result) is Text:
            return result
        best = best or result
    return best


def _in_folders(folders: list[Value], encoding: Value = None) -> Loader:
    def read(folder: Value, name: str, place: Place) -> Value:
        file, project = joined([folder, literal(name.lstrip("/"))], place), place.run.project
        path, base = file.located(place), joined([folder], place).located(place)
        is_absent = path and base and project.is_folder(base) and not project.is_file(path)
        return None if is_absent else file.read(Call(place), encoding)

    return Loader(
        lambda name, place: None if ".." in name.split("/") else _first_found(read(f, name, place) for f in folders)
    )


def beside_code(place: Place) -> Loader:
    """Flask's default: `templates` in the application's package, which is this file's folder or one above it."""
    project = place.run.project
    folders = (os.path.join(parent, "templates") for parent in PurePath(place.frame.source.path).parents)
    return _in_folders([literal(folder) for folder in folders if project.is_folder(folder)])


@model("jinja2.FileSystemLoader", "jinja2.loaders.FileSystemLoader")
def _file_system(call: Call) -> Value:
    folders = call.get(0, "searchpath")
    return _in_folders(folders.items if type(folders) is Seq else [folders], call.get(1, "encoding"))


@model("jinja2.PackageLoader", "jinja2.loaders.PackageLoader")
def _package(call: Call) -> Value:
    package = MODELS["importlib.resources.files"](Call(call.place, [call.get(0, "package_name")]))
    return _in_folders([joined([package, call.get(1, "package_path", literal("templates"))], call.place)])


@model("jinja2.DictLoader", "jinja2.loaders.DictLoader")
def _dictionary(call: Call) -> Value:
    def find(name: str, place: Place) -> Value:
        found = entry(call.get(0, "mapping"), name)
        return None if found is MISSING else to_text(found, place)

    return Loader(find)


@model("jinja2.FunctionLoader", "jinja2.loaders.FunctionLoader")
def _function(call: Call) -> Value:
    def find(name: str, place: Place) -> Value:
        found = Call(place).invoke(call.get(0, "load_func"), literal(name))
        return found.items[0] if type(found) is Seq and found.items else found

    return Loader(find)


@model("jinja2.ChoiceLoader", "jinja2.loaders.ChoiceLoader")
def _choice(call: Call) -> Value:
    loaders = call.items(0, "loaders")
    return Loader(lambda name, place: _first_found(load(loader, name, place) for loader in loaders))


@model("jinja2.PrefixLoader", "jinja2.loaders.PrefixLoader")
def _prefix(call: Call) -> Value:
    def find(name: str, place: Place) -> Value:
        prefix, _, rest = name.partition(known(call.get(1, "delimiter")) or "/")
        loader = entry(call.get(0, "mapping"), prefix)
        return None if loader is MISSING else load(loader, rest, place)

    return Loader(find)
