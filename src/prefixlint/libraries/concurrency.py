"""Tasks, thread pools and sleeps: which requests start together, and how far apart the others are."""

import ast
import re
from collections.abc import Sequence

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.clock import is_clock
from prefixlint.evaluate.expressions import evaluate
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.iteration import collected
from prefixlint.evaluate.mappings import copied
from prefixlint.evaluate.names import external
from prefixlint.evaluate.order import UnorderedLoop
from prefixlint.evaluate.registry import matcher, model
from prefixlint.evaluate.syntax import last_name
from prefixlint.evaluate.unknowns import unmodelled
from prefixlint.evaluate.values import MISSING, Builtin, Function, Missing, Native, Partial, Seq, Unknown, Value
from prefixlint.libraries.clocks import seconds_in
from prefixlint.libraries.iterables import mapped
from prefixlint.request import Event, Happening, Kind, Request

_STOP = re.compile(r"stop|shut|clos|exit|quit|cancel", re.IGNORECASE)
_IN_TURN = "one at a time"
_HEAD_START = 2
"""Seconds in which a first request can begin its answer."""


def _start_together(requests: Sequence[Request], wave: int, place: Place) -> None:
    if place.run.memory.get(_IN_TURN) or (len(requests) > 1 and requests[1].time - requests[0].time >= _HEAD_START):
        return
    for request in requests:
        request.wave = wave
        request.events += (Event(Happening.FAN_OUT, place.span),)


def _release(place: Place) -> None:
    """Every coroutine that this function has made and not awaited now runs at once."""
    run = place.run
    waiting = [request for depth, request in run.in_flight if depth >= len(run.active)]
    run.land()
    if len(waiting) > 1:
        _start_together(waiting, run.fresh(), place)


@model("asyncio.gather", "tqdm.asyncio.tqdm.gather", "tqdm.asyncio.tqdm_asyncio.gather")
def _gather(call: Call) -> Value:
    _release(call.place)
    return Seq([_result_of(task) for task in call.args], span=call.span)


class Gate(Native):
    """Behind a lock or an event, requests that are started together may still be sent in turn."""

    sent = 0

    def enter(self, place: Place) -> None:
        self.sent = len(place.run.requests)

    def leave(self, place: Place) -> None:
        if len(place.run.requests) > self.sent:
            place.run.memory[_IN_TURN] = True

    def method_wait(self, call: Call) -> Value:
        call.run.memory[_IN_TURN] = True
        return call.unknown()

    method_acquire = method_wait


@model(
    *("asyncio.Semaphore", "asyncio.BoundedSemaphore", "asyncio.Lock", "asyncio.Event"),
    *("threading.Semaphore", "threading.BoundedSemaphore", "threading.Lock", "threading.RLock"),
)
def _gate(call: Call) -> Value:
    return Gate() if call.get(0, "value", 1) == 1 else call.unknown()


@model("asyncio.as_completed", "concurrent.futures.as_completed")
def _as_completed(call: Call) -> Value:
    _release(call.place)
    finished = collected(call.get(0, "fs"), call.place)
    if len(finished.items) > 1:
        finished.order, finished.order_start = call.place.origin(Kind.ORDER), 0
    return finished


@model("asyncio.wait", "concurrent.futures.wait")
def _wait(call: Call) -> Value:
    _release(call.place)
    for future in call.items():
        if isinstance(future, PoolFuture):
            future.method_result(call)
    return Seq([collected(call.get(0), call.place, "set"), Seq([], "set")], "tuple")


@model("asyncio.wait_for")
def _wait_for(call: Call) -> Value:
    """To wait for a stop signal with a timeout is to sleep."""
    match call.place.node:
        case ast.Call(args=[ast.Call(ast.Attribute(signal, "wait")), *_]) if _STOP.search(last_name(signal)):
            wait(seconds_in(call.get(1, "timeout")), call.place)
    return _finish(call)


@model("asyncio.run", "asyncio.shield")
def _finish(call: Call) -> Value:
    call.run.land()
    return _result_of(call.get(0))


@model("asyncio.create_task", "asyncio.ensure_future")
def _create_task(call: Call) -> Value:
    """Tasks that are made with no `await` between them start together, however they are awaited later."""
    run = call.run
    started = [r for depth, r in run.in_flight if depth >= len(run.active) and r.entry_pass == run.entry_pass]
    if len(started) > 1:
        _start_together(started, started[0].wave or run.fresh(), call.place)
    return Future(call.get(0))


@model("asyncio.to_thread", "anyio.to_thread.run_sync", "starlette.concurrency.run_in_threadpool")
def _awaitable_thread(call: Call) -> Value:
    run, sent = call.run, len(call.run.requests)
    result = _in_thread(call)
    if len(run.requests) > sent:
        run.leave_in_flight(run.requests[sent])
    return result


@matcher("run_in_executor")
def _in_executor(_callee: Unknown, call: Call) -> Value:
    work = Call(call.place, call.args[1:])
    return _in_thread(work) if getattr(call.get(0), "is_serial", False) else _awaitable_thread(work)


@model("anyio.run")
def _in_thread(call: Call) -> Value:
    return call.invoke(call.get(0), *call.args[1:], keywords=call.keywords)


class Future(Native):
    def __init__(self, result: Value) -> None:
        self.result = result

    def method_result(self, _call: Call) -> Value:
        return self.result

    def awaited(self) -> Value:
        return self.result


def _result_of(task: Value) -> Value:
    return task.result if isinstance(task, Future) else task


class TaskGroup(Native):
    def attribute(self, name: str, place: Place) -> Value | Missing:
        return Builtin(_create_task) if name == "create_task" else MISSING

    def leave(self, place: Place) -> None:
        _release(place)


@model("asyncio.TaskGroup")
def _task_group(_call: Call) -> Value:
    return TaskGroup()


class Pool(Native):
    """What its workers add to a shared container arrives in the order in which they finish."""

    def __init__(self, call: Call) -> None:
        self.is_serial = call.get(0, "max_workers", call.get(None, "processes")) == 1
        self.finishing = UnorderedLoop(call.place.origin(Kind.ORDER))
        self.wave = call.run.fresh()
        self.began = call.run.time

    def _work(self, call: Call) -> Value:
        run, sent = call.run, len(call.run.requests)
        if self.is_serial:
            return _in_thread(call)
        if run.time - self.began >= _HEAD_START:
            self.wave, self.began = run.fresh(), run.time
        self.finishing.turn += 1
        self.finishing.origin = self.finishing.origin._replace(span=call.span, label=call.place.label)
        run.unordered.append(self.finishing)
        try:
            return _in_thread(call)
        finally:
            run.unordered.remove(self.finishing)
            _start_together(run.requests[sent : sent + 1], self.wave, call.place)

    def method_submit(self, call: Call) -> Value:
        return PoolFuture(self._work(call), self)

    def method_map(self, call: Call) -> Value:
        worker = Builtin(lambda job: self._work(Call(call.place, [call.get(0), *job.args])))
        results = mapped(Call(call.place, [worker, *call.args[1:]]))
        self.wave = call.run.fresh()
        return results

    method_imap = method_map

    def method_imap_unordered(self, call: Call) -> Value:
        return _as_completed(Call(call.place, [self.method_map(call)]))


class PoolFuture(Future):
    def __init__(self, result: Value, pool: Pool) -> None:
        super().__init__(result)
        self.pool = pool

    def method_result(self, call: Call) -> Value:
        self.pool.wave = call.run.fresh()
        return self.result


@model(
    *("concurrent.futures.ThreadPoolExecutor", "concurrent.futures.ProcessPoolExecutor"),
    *("multiprocessing.Pool", "multiprocessing.pool.ThreadPool"),
)
def _pool(call: Call) -> Value:
    return Pool(call)


class Thread(Native):
    """The threads that one line makes are a pool, and a `join` ends their wave."""

    def __init__(self, call: Call) -> None:
        keywords = copied(call.get(None, "kwargs"), call.place)
        self.job = Call(call.place, [call.get(None, "target"), *call.items(None, "args")], keywords)
        self.pool: Pool = call.run.memory.setdefault((call.place.node, call.run.entry_pass), Pool(Call(call.place)))

    def method_start(self, call: Call) -> Value:
        self.pool.method_submit(Call(call.place, self.job.args, self.job.keywords))
        return None

    def method_join(self, call: Call) -> Value:
        self.pool.wave = call.run.fresh()
        return None


@model("threading.Thread", "multiprocessing.Process")
def _thread(call: Call) -> Value:
    """One that is not both started and joined here is a background task, whose start may be out of sight."""
    frame = call.place.frame
    text = frame.source.lines_of(frame.function.node) if frame.function and not call.run.is_probe else b""
    if b".start()" in text and b".join()" in text and call.get(None, "target") is not None:
        return Thread(call)
    return unmodelled(external("threading.Thread", call.run), call)


def wait(seconds: float | None, place: Place) -> None:
    if seconds and seconds > 0:
        place.run.time += seconds
        place.run.note(Happening.WAIT, place.span)


@model("time.sleep", "asyncio.sleep", "anyio.sleep", "trio.sleep")
def _sleep(call: Call) -> Value:
    seconds = seconds_in(call.get(0, "delay"))
    if seconds is None and (args := getattr(call.place.node, "args", None)):
        seconds = _about(args[0], call.place.frame)
    wait(seconds, call.place)
    return None


def _about(delay: ast.expr, frame: Frame) -> float | None:
    """A delay with some jitter added, or with the time taken off that the work took."""
    match delay:
        case ast.BinOp(base, ast.Add()) | ast.Call(ast.Attribute(attr="uniform" | "randint"), [base, _]):
            return _about(base, frame)
        case ast.BinOp(base, ast.Sub(), spent) if is_clock(evaluate(spent, frame)):
            return _about(base, frame)
        case ast.Call(ast.Name("max"), [ast.Constant(), inner] | [inner, ast.Constant()]):
            return _about(inner, frame)
        case ast.Name() | ast.Constant() | ast.Attribute() | ast.BinOp(ast.Name() | ast.Constant(), ast.Mult()):
            return seconds_in(evaluate(delay, frame))
        case _:
            return None


@model("threading.Timer")
def _timer(call: Call) -> Value:
    """A function that sets a timer for itself runs at that interval."""
    callback = call.get(1, "function")
    function = callback.function if type(callback) is Partial else callback
    if type(function) is not Function or function.node not in call.run.active:
        return unmodelled(external("threading.Timer", call.run), call)
    wait(seconds_in(call.get(0, "interval")), call.place)
    return call.unknown()


@model("threading.Event().wait")
def _wait_for_event(call: Call) -> Value:
    """With a timeout, it is a sleep that can be cut short."""
    wait(seconds_in(call.get(0, "timeout")), call.place)
    if not call.values:
        call.run.memory[_IN_TURN] = True
    return call.unknown()
