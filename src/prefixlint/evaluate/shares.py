"""A loop or a template on the way to a request must leave steps for the request, or that would go unchecked."""

import ast
from collections.abc import Callable

from prefixlint.evaluate.budget import OutOfStepsError
from prefixlint.evaluate.copies import let_escape
from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.syntax import all_writes, contains
from prefixlint.evaluate.values import MISSING, OVER_BUDGET, Dict, Instance, Missing, Seq


def within_share[Result](place: Place, work: Callable[[], Result]) -> Result | Missing:
    """`MISSING` if the work takes more than half the steps that are left."""
    run, target = place.run, place.frame.target
    if target is None or run.is_sharing or contains(place.node, target):
        return work()
    limit = run.limit
    run.limit, run.is_sharing = (run.steps + limit) // 2, True
    try:
        return work()
    except OutOfStepsError:
        return MISSING
    finally:
        run.limit, run.is_sharing = limit, False


def forget_writes(statement: ast.stmt, frame: Frame) -> None:
    """What an unfinished statement has made so far depends on when it was stopped, so none of it may be judged."""
    bound, changed = all_writes(statement)
    for name in bound | changed:
        owner, _, key = name.rpartition(".")
        receiver = frame.locals.get(owner)
        holder = receiver.fields if type(receiver) is Instance else frame.locals
        if name in bound or isinstance(holder.get(key), (Seq, Dict)):
            let_escape([holder.get(key)])
            holder[key] = Place(frame, statement).unknown(OVER_BUDGET, name)
