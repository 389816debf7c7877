"""Schedulers: how long a program waits between two runs of a job."""

import ast
from collections.abc import Iterator

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.calls import call_from_outside
from prefixlint.evaluate.expressions import evaluate
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.loops import Rounds
from prefixlint.evaluate.modules import globals_of
from prefixlint.evaluate.registry import matcher, model
from prefixlint.evaluate.run import Run
from prefixlint.evaluate.syntax import last_name
from prefixlint.evaluate.unknowns import is_on_road
from prefixlint.evaluate.values import MISSING, Builtin, Missing, Seq, Unknown, Value, known, number
from prefixlint.libraries.clocks import Duration, duration_of, seconds_in
from prefixlint.libraries.concurrency import wait
from prefixlint.project.memory import TextOf
from prefixlint.request import DAY, MINUTE
lazy from prefixlint.libraries.cron import gap_of_fields, gap_of_line

type Job = ast.FunctionDef | ast.AsyncFunctionDef

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_UNITS = {"second": 1, "minute": MINUTE, "hour": 60 * MINUTE, "day": DAY} | dict.fromkeys(("week", *_WEEKDAYS), 7 * DAY)
_DECORATORS = frozenset({"scheduled_job", "repeat", "repeat_every", "loop", "periodic_task", "crontab", "function"})
_TASKS = frozenset({"task", "shared_task"})


def _every(seconds: float | None, call: Call) -> Value:
    return Duration(seconds) if seconds else call.unknown()


def _field(value: Value) -> str:
    """A cron field that is not known reads as no schedule."""
    if type(value) is Seq:
        return ",".join(map(_field, value.items))
    return str(value) if isinstance(value, int) else known(value) or ""


@model("celery.schedules.crontab", "huey.crontab")
def _crontab(call: Call) -> Value:
    minute, hour = (_field(call.get(index, name, call.text("*"))) for index, name in enumerate(("minute", "hour")))
    day, weekday = (_field(call.get(None, name, call.text("*"))) for name in ("day_of_month", "day_of_week"))
    return _every(gap_of_fields(minute, hour, day, weekday), call)


@model("apscheduler.triggers.cron.CronTrigger.from_crontab", "aiocron.crontab", "modal.Cron")
def _cron_line(call: Call) -> Value:
    return _every(gap_of_line(known(call.get(0, "spec")) or ""), call)


@model("apscheduler.triggers.cron.CronTrigger")
def _cron_trigger(call: Call) -> Value:
    """Fields below the smallest one that is given are at their least. Those above it match anything."""
    given = {name: _field(value) for name, value in call.keywords.items.items()}
    if not given.get("second", "0").isdigit() or given.keys().isdisjoint({"minute", "hour", "day", "day_of_week"}):
        return call.unknown()
    hour = given.get("hour", "*" if given.keys() & {"minute", "second"} else "0")
    minute = given.get("minute", "*" if "second" in given else "0")
    return _every(gap_of_fields(minute, hour, given.get("day", "*"), given.get("day_of_week", "*")), call)


@model("apscheduler.triggers.interval.IntervalTrigger", "modal.Period")
@model("discord.ext.tasks.loop", "fastapi_utils.tasks.repeat_every", "fastapi_utilities.repeat_every")
def _interval(call: Call) -> Value:
    return _every(duration_of(Call(call.place, keywords=call.keywords)), call)


def _trigger(trigger: Value, call: Call) -> Value:
    return {"interval": _interval, "cron": _cron_trigger}.get(known(trigger) or "", lambda _: trigger)(call)


@matcher("scheduled_job")
def _scheduled_job(_callee: Unknown, call: Call) -> Value:
    return _trigger(call.get(0, "trigger"), call)


@matcher("periodic_task", "repeat", "function")
def _given_schedule(_callee: Unknown, call: Call) -> Value | Missing:
    schedule = call.get(0, "schedule", call.get(None, "run_every"))
    return schedule if isinstance(schedule, Duration) else MISSING


@matcher("add_job", "add_schedule")
def _add_job(_callee: Unknown, call: Call) -> Value | Missing:
    period = _trigger(call.get(1, "trigger"), call)
    return _run_job(call.get(0, "func"), call.items(2, "args"), period, call)


@matcher("run_repeating")
def _run_repeating(_callee: Unknown, call: Call) -> Value | Missing:
    return _run_job(call.get(0, "callback"), [], call.get(1, "interval"), call)


class Every(Duration):
    """`schedule.every(20).minutes`."""

    def __init__(self, count: float, unit: float = 0) -> None:
        super().__init__(count * unit)
        self.count = count

    def attribute(self, name: str, place: Place) -> Value | Missing:
        if unit := _UNITS.get(name.removesuffix("s")):
            return Every(self.count, unit)
        return Builtin(lambda _call: self) if name in {"at", "to", "tag", "until"} else super().attribute(name, place)

    def method_do(self, call: Call) -> Value:
        if _run_job(call.get(0), call.args[1:], self, call) is MISSING and is_on_road(call.get(0), call):
            call_from_outside(call.get(0), call.place, *call.args[1:])
        return call.unknown()


@model("schedule.every", "aioschedule.every")
def _schedule_every(call: Call) -> Value:
    return Every(number(call.get(0, "interval", 1)) or 0)


def _run_job(job: Value, args: list[Value], period: Value, call: Call) -> Value | Missing:
    run, seconds = call.run, seconds_in(period)
    if not seconds or run.setting_up or not is_on_road(job, call):
        return MISSING
    rounds = Rounds(run)
    while True:
        first = len(run.requests)
        wait(seconds, call.place)
        call_from_outside(job, call.place, *args)
        rounds.record(first)
        if len(run.requests) == first or rounds.is_enough():
            return call.unknown()


def wait_for_next_run(job: Job, place: Place) -> None:
    """Let the time pass that a decorator, or Celery's beat, leaves between two calls of an entry."""
    periods = [(seconds_in(evaluate(node, frame)), Place(frame, node)) for frame, node in _schedules(job, place.frame)]
    if len(periods) == 1:
        wait(*periods[0])


def _schedules(job: Job, frame: Frame) -> Iterator[tuple[Frame, ast.expr]]:
    for decorator in job.decorator_list:
        if last_name(decorator) in _DECORATORS:
            yield frame, decorator
        elif last_name(decorator) in _TASKS:
            yield from _beat_entries(job, frame.run)


def _beat_entries(job: Job, run: Run) -> Iterator[tuple[Frame, ast.expr]]:
    """A task that the program also queues by itself keeps to no schedule."""
    project, name = run.project, job.name.encode()
    if project.mentioning(name + b".delay(") or project.mentioning(name + b".apply_async("):
        return
    words = (b"beat_schedule", b"BEAT_SCHEDULE", b"add_periodic_task")
    for path in sorted({path for word in words for path in project.mentioning(word)}):
        project.memory.reads.add(TextOf(path))
        if (source := project.source(path)) and name in source.data:
            for schedule in filter(None, (_schedule_of(job.name, node) for node in ast.walk(source.tree))):
                yield globals_of(source, run).frame, schedule


def _schedule_of(task: str, node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Dict(keys, values):
            entry = {getattr(key, "value", None): value for key, value in zip(keys, values, strict=True)}
            named = str(getattr(entry.get("task"), "value", ""))
            return entry.get("schedule") if named.rpartition(".")[2] == task else None
        case ast.Call(ast.Attribute(attr="add_periodic_task"), [schedule, ast.Call(ast.Attribute(signed)), *_]):
            return schedule if last_name(signed) == task else None
        case _:
            return None
