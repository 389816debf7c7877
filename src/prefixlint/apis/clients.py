"""What can be told of the client object that a method is called on."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefixlint.apis.hosts import Host, host_at
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import copied, entry, update
from prefixlint.evaluate.values import MISSING, Dict, Missing, Unknown, Value
from prefixlint.request import Event, Happening, Request


def client_option(method: Unknown, *names: str) -> Value | Missing:
    """An argument that the client was made with, such as `base_url`."""
    link: Unknown | None = method
    while link is not None:
        if link.made_by is not None:
            for name in names:
                if (value := link.made_by.find(None, name)) is not MISSING:
                    return value
            link = next((arg for arg in link.made_by.args if type(arg) is Unknown and arg.made_by), link.parent)
        else:
            link = link.parent
    return MISSING


def spelled(value: Value | Missing) -> str:
    """The known parts of a string, such as a URL."""
    return "".join(part.text or "" for part in getattr(value, "parts", ()))


def host_of(url: Value | Missing) -> Host:
    return Host.MAKER if url is MISSING or url is None else host_at(spelled(url))


@contextmanager
def as_coroutine(call: Call, *, is_async: bool = True) -> Iterator[None]:
    """The first request that a coroutine sends starts together with others, until it is awaited."""
    run, sent_before = call.run, len(call.run.requests)
    yield
    if is_async and len(run.requests) > sent_before:
        run.leave_in_flight(run.requests[sent_before])


def send_together(requests: list[Request], call: Call) -> None:
    """The library starts these from threads, all at once."""
    wave = call.run.fresh()
    for request in requests:
        request.wave = wave
        request.events += (Event(Happening.FAN_OUT, call.span),)


def is_mentioned(word: bytes, call: Call) -> bool:
    """Whether the file of a call names a library, which is the only clue to a client that is passed in."""
    return call.place.frame.source.path in call.run.project.mentioning(word)


def with_extra_body(arguments: Dict, place: Place) -> Dict:
    """The SDKs merge `extra_body` into what they send."""
    if type(extra := entry(arguments, "extra_body")) is Dict:
        arguments = copied(arguments, place)
        update(arguments, extra, place)
    return arguments
