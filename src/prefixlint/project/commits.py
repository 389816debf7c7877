"""The files of a commit, copied to a temporary folder.

The repository is not trusted, and its configuration can name programs. So git is asked only for stored objects, which
needs no checkout, index, filter or hook, and it may use no transport to fetch one that is missing.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from prefixlint.errors import UserError
from prefixlint.project.reading import largest

_GIT = ("git", "--no-pager", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
_LINK = b"120000"
_BATCH_BYTES = 16_000_000


@contextmanager
def copy_of_commit(repository: Path, ref: str) -> Iterator[Path]:
    commit = _resolve(repository, ref)
    with tempfile.TemporaryDirectory(prefix="prefixlint-") as folder:
        copy = Path(folder).resolve() / repository.name
        (copy / ".git").mkdir(parents=True)
        links = {}
        try:
            for mode, name, data in _files(repository, commit) if commit else ():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                if mode == _LINK:
                    links[copy / name] = os.fsdecode(data)
                else:
                    (copy / name).write_bytes(data)
        except OSError as error:
            raise UserError(f"`--since` cannot copy the files of `{ref}`: {error.strerror}") from error
        # Last, so that nothing is written through one.
        for link, target in links.items():
            with suppress(OSError, ValueError):
                link.symlink_to(target)
        yield copy


def _resolve(repository: Path, ref: str) -> str | None:
    """None for `HEAD` on a branch with no commit yet, as the hook meets it in a new repository."""
    _git(repository, "rev-parse", "--git-dir")
    try:
        return _git(repository, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
    except UserError as error:
        if ref == "HEAD":
            return None
        is_shallow = _git(repository, "rev-parse", "--is-shallow-repository").startswith(b"true")
        hint = "; this clone is shallow, so fetch it first" if is_shallow else ""
        raise UserError(f"`--since`: git knows no commit `{ref}`{hint}") from error


def _files(repository: Path, commit: str) -> Iterator[tuple[bytes, PurePath, bytes]]:
    batches: list[list[tuple[bytes, PurePath, bytes, int]]] = [[]]
    room = _BATCH_BYTES
    for row in _git(repository, "ls-tree", "-r", "-l", "-z", "--full-tree", commit).split(b"\0")[:-1]:
        facts, _, path = row.partition(b"\t")
        mode, kind, oid, size = facts.split()
        name = PurePath(os.fsdecode(path))
        if kind == b"blob" and not size.isdigit():
            raise UserError(f"`--since`: this clone lacks the content of `{name}` in that commit")
        if kind != b"blob" or int(size) > largest(name) or name.anchor or {"..", ".git"} & {*name.parts}:
            continue
        if room < 0:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append((mode, name, oid, int(size)))
        room -= int(size)
    for batch in batches:
        output = _git(repository, "cat-file", "--batch", given=b"".join(oid + b"\n" for _, _, oid, _ in batch))
        start = 0
        for mode, name, _, length in batch:
            start = output.index(b"\n", start) + 1
            yield mode, name, output[start : start + length]
            start += length + 1


def _git(repository: Path, *arguments: str, given: bytes = b"") -> bytes:
    command = [*_GIT, "-C", str(repository), *arguments]
    try:
        done = subprocess.run(command, input=given, capture_output=True, env=os.environ | _ENVIRONMENT, check=False)
    except OSError as error:
        raise UserError(f"`--since` needs git, which cannot be started: {error.strerror}") from error
    if done.returncode:
        cause = " ".join(done.stderr.decode(errors="replace").split())
        raise UserError(f"`--since`: git failed: {cause}")
    return done.stdout
