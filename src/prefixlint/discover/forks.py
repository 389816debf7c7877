"""A second process that answers questions ahead. It changes how soon an answer comes, and never the answer."""

import contextlib
import copyreg
import mmap
import os
import pickle
import signal
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import IO, Any, NoReturn, Self
lazy import fcntl

from prefixlint.discover.references import spots_on
from prefixlint.evaluate.road import Hop
from prefixlint.project.project import Project
from prefixlint.span import Span

_PIPE_BYTES = 1 << 20
_FIRST, _SECOND = 1, 2


def can_fork() -> bool:
    """A process with threads, such as the language server, cannot be forked safely."""
    return hasattr(os, "fork") and threading.active_count() == 1 and (os.process_cpu_count() or 1) > 1


class Fork[Question: Hashable, Answer]:
    """Inherits the parsed files, works through its questions in order, and sends each answer down a pipe."""

    def __init__(self, project: Project, questions: Sequence[Question], answer: Callable[[Question], Answer]) -> None:
        self._project = project
        self._work_out = answer
        self._indexes = {question: index for index, question in enumerate(questions)}
        self._answers: dict[int, Answer] = {}
        # Shared by both processes. If they take a question at the same moment, it is only answered twice.
        self._takers = mmap.mmap(-1, len(questions))
        self._pid: int | None = None

    @contextlib.contextmanager
    def running(self) -> Iterator[Self]:
        reading, writing = os.pipe()
        with contextlib.suppress(AttributeError, OSError):
            fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        with os.fdopen(reading, "rb") as self._pipe:
            try:
                self._start(writing)
                yield self
            finally:
                self._stop()

    def answer(self, question: Question) -> Answer | None:
        """None if the second process has not begun on it, and now never will, or if that process has died."""
        index = self._indexes.get(question)
        if index is None:
            return None
        if self._takers[index] != _SECOND:
            self._takers[index] = _FIRST
            return None
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while index not in self._answers:
                self._answers.update(_Reader(self._pipe, self._project).load())
        return self._answers.get(index)

    def _start(self, writing: int) -> None:
        """Ctrl-C waits until there is an id to stop the new process by. That process itself never hears it."""
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        with contextlib.suppress(OSError):  # Under a cap on processes or memory, this one answers everything.
            self._pid = os.fork()
        if self._pid == 0:
            self._pipe.close()
            self._serve(os.fdopen(writing, "wb"))
        os.close(writing)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def _stop(self) -> None:
        # Where SIGCHLD is ignored, a process that has ended is gone at once, and its id may be another's.
        with contextlib.suppress(ChildProcessError, ProcessLookupError):
            if self._pid and os.waitpid(self._pid, os.WNOHANG)[0] == 0:
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)

    def _serve(self, pipe: IO[bytes]) -> NoReturn:
        """Whatever goes wrong, the first process does the work again and reports it."""
        try:
            for question, index in self._indexes.items():
                if self._takers[index] != _FIRST:
                    self._takers[index] = _SECOND
                    writer = pickle.Pickler(pipe)
                    writer.dispatch_table = {**copyreg.dispatch_table, Hop: _address}
                    writer.dump({index: self._work_out(question)})
                    pipe.flush()
        finally:
            os._exit(0)


def _address(hop: Hop) -> tuple[Any, ...]:
    return _hop_at, (hop.span,)


def _hop_at(span: Span, project: Project) -> Hop:
    source = project.source(span.path)
    assert source is not None
    return next(spot.hop for spot in spots_on(source, span.line) if spot.hop.span == span)


class _Reader(pickle.Unpickler):
    """Syntax trees do not travel. Each side finds a hop in its own."""

    def __init__(self, pipe: IO[bytes], project: Project) -> None:
        super().__init__(pipe)
        self._project = project

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return partial(found, project=self._project) if found is _hop_at else found
