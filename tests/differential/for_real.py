"""Runs each program that arrives on a line of stdin, and answers with the system blocks of each request that it sent.

Its argument is the day on which its clock stands. An hour passes with each request.
"""

import datetime
import json
import sys
import time
from types import SimpleNamespace

START = 1_800_000_000 // 86_400 * 86_400 + int(sys.argv[1]) * 86_471
sent = []


def clock():
    return START + len(sent) * 3_661.25


class Moment(datetime.datetime):
    @classmethod
    def now(cls):
        return cls.fromtimestamp(clock(), datetime.UTC)


def create(*, system, **_):
    sent.append([block["text"] for block in system])


time.time, datetime.datetime = clock, Moment
sys.modules["anthropic"] = SimpleNamespace(Anthropic=lambda: SimpleNamespace(messages=SimpleNamespace(create=create)))

for line in sys.stdin:
    sent.clear()
    try:
        exec(json.loads(line), {"__name__": "__main__"})
    except Exception as error:
        print(json.dumps(repr(error)), flush=True)
    else:
        print(json.dumps(sent), flush=True)
