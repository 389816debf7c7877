"""Every limit on the evaluator's work. They count work and not seconds, so results do not depend on the machine.

A step is one statement, one call or one item of a comprehension.
"""

RUN_STEPS = 40_000
"""One simulated run of the program."""
SETTLE_STEPS = 8_000
"""Past this, loops that send requests stop as soon as there are two to compare."""
CHEAP_STEPS = 1_000
"""Under this, one more pass is worth it for state that is slow to show."""
THRIFTY_STEPS = 250
"""In a large project, past this a growing history is followed only as far as it takes to see a trend."""
NEEDED_STEPS = 6_000
"""A statement whose result reaches the request."""
HASTY_STEPS = 100
"""The same, in a probe that has gone on for long."""
ASIDE_STEPS = 250
"""Any other statement on the way to the request. It is evaluated only for its effects."""
STEERING_STEPS = 30
"""In a probe, a test that decides whether the needed statements run."""
LEAST_STEPS = 12
"""With fewer left, a function is not entered."""
BYTES_PER_STEP = 1_000
"""What opening a module costs. A multiple of 1,000, since an editor keeps runs while a file's kilobytes stay."""
CHARACTERS_PER_STEP = 20_000
"""What making or searching a long text costs."""
VALUES_PER_STEP = 200
"""What printing a large container costs."""
CALL_DEPTH = 48
RECURSION = 2
"""Calls of one function that may be under way at once."""

RUNS = 5
"""Of one road, each along other branches."""
PASSES = 8
"""Turns of a loop that sends requests, and calls of an entry."""
REQUESTS = 28
"""Requests of one run."""
SAMPLES = 2
"""Items that stand for a collection of unknown size."""
ITEMS = 5_000
"""Items of one collection."""
WHILE_TURNS = 300
TEXT_LENGTH = 4_000_000
TEXT_PARTS = 600
"""Past this, neighbouring parts of known text are joined."""
INTEGER_BITS = 256
NESTING = 24
"""Containers within containers, when copying or printing."""
PRINTED_VALUES = 40_000
"""Values in one container, at any depth, when copying or printing."""
TRAIL_STEPS = 8


class OutOfStepsError(Exception):
    """The steps allowed for the work under way are used up."""
