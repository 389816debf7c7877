"""The files that a package ships, as `importlib.resources` and `pkgutil` find them."""

import os

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.modules import Module, imported
from prefixlint.evaluate.registry import MODELS, model
from prefixlint.evaluate.values import OUTSIDE, Value, known
from prefixlint.libraries.files import FilePath, OpenFile, encoding_given, joined, path_at


def _package_folder(package: Value, call: Call) -> Value:
    name = known(package)
    here = call.place.frame.source.path
    if package is None or name in {"", "__main__", call.run.project.imports.dotted_name(here)}:
        return path_at(os.path.dirname(here))
    module = imported(name, call.place) if name else package
    if not isinstance(module, Module) and name and "." in name:
        # A folder of data alone is a package too.
        parent, _, child = name.rpartition(".")
        return joined([_package_folder(call.text(parent), call), call.text(child)], call.place)
    if not isinstance(module, Module):
        return joined([call.unknown(OUTSIDE)], call.place)
    return path_at(module.stem if call.run.project.is_folder(module.stem) else os.path.dirname(module.stem))


@model("importlib.resources.files", "importlib_resources.files")
def _resources(call: Call) -> Value:
    return _package_folder(call.get(0, "anchor"), call)


def _resource(call: Call, last: int | None = None) -> FilePath:
    return joined([_package_folder(call.get(0), call), *call.args[1:last]], call.place)


def _resource_text(call: Call) -> FilePath:
    """With three arguments and no keyword, the last is an encoding."""
    return _resource(call, None if "encoding" in call.keywords.items else 2)


MODELS.update(
    {
        "importlib.resources.path": _resource,
        "importlib.resources.read_text": lambda call: _resource_text(call).read(
            call, encoding_given(call, call.args[2:3])
        ),
        "importlib.resources.open_text": lambda call: OpenFile(_resource_text(call), call.place),
        "importlib.resources.read_binary": lambda call: _resource(call).read(call),
        "importlib.resources.open_binary": lambda call: OpenFile(_resource(call), call.place),
        "pkgutil.get_data": lambda call: _resource(call).read(call),
    }
)
