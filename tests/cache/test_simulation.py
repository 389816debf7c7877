from dataclasses import replace

import pytest

from prefixlint.cache import simulation
from prefixlint.cache.models import ModelTable, family_of
from prefixlint.cache.simulation import Cache, Miss
from prefixlint.cache.tokens import TokenCounter
from prefixlint.request import Block, Marker, Part, Request, Section, Setting
from prefixlint.span import Span

HERE = Span("/app.py", 1)
LONG = "Follow the policy. " * 2000


def block(*texts, section=Section.MESSAGES, ttl=None, implicit=False, **more):
    parts = tuple(Part(text) if isinstance(text, str) else Part(None, key=text) for text in texts)
    return Block(section, "", parts, marker=ttl and Marker(HERE, ttl, implicit=implicit), **more)


def system(*texts, **more):
    return block(*texts or [LONG], section=Section.SYSTEM, **more)


def request(*blocks, model="claude-sonnet-4-6", time=0, wave=None, **settings):
    chosen = {name: Setting((Part(value),), HERE) for name, value in settings.items()}
    return Request("test", HERE, family_of(model), blocks, model, settings=chosen, time=time, wave=wave)


def conversation(length, model="claude-sonnet-4-6", implicit=False, first=None, **more):
    blocks = [first or system(), *(block(f"turn {index}", message=index, **more) for index in range(1, length))]
    return request(*blocks[:-1], replace(blocks[-1], marker=Marker(HERE, implicit=implicit)), model=model)


def send(*requests):
    cache = Cache(ModelTable(), TokenCounter())
    return [cache.send(each) for each in requests]


def test_a_write_then_a_read():
    first, second = send(*(request(system(ttl="5m"), block(question)) for question in ("Why?", "How?")))
    assert (first.read, first.read_through, first.paid) == (0, -1, first.written * 1.25 + first.plain)
    assert (second.read, second.written, second.read_through) == (first.written, 0, 0)
    assert second.paid == pytest.approx(second.read * 0.1 + second.plain)
    assert second.near_miss is None


def test_without_a_marker_claude_caches_nothing():
    assert [(each.read, each.written) for each in send(request(system()), request(system()))] == [(0, 0)] * 2


def test_turns_of_10_15_and_35_blocks():
    _, second, third = send(*map(conversation, (10, 15, 35)))
    assert (second.read_through, second.near_miss) == (9, None)
    assert third.read == 0
    assert (third.near_miss.reason, third.near_miss.through, third.near_miss.distance) == (Miss.TOO_FAR_BACK, 14, 20)
    assert third.near_miss.tokens == second.read + second.written
    assert send(conversation(15), conversation(34))[1].read_through == 14


@pytest.mark.parametrize("kind", ["tool_use", "tool_result"])
def test_a_run_of_tool_blocks_is_one_position(kind):
    assert send(conversation(1), conversation(60, type=kind))[1].read_through == 0


def test_a_near_miss_counts_only_what_was_not_read():
    first, second = send(*(conversation(length, first=system(ttl="5m")) for length in (5, 40)))
    assert second.read_through == 0
    assert second.near_miss.tokens == first.written - second.read


def test_a_read_renews_the_entry_and_silence_ends_it():
    outcomes = send(*(request(system(ttl="5m"), time=time) for time in (0, 300, 600, 901)))
    assert [each.read_through for each in outcomes] == [-1, 0, 0, -1]
    miss = outcomes[-1].near_miss
    assert (miss.reason, miss.age, miss.ttl) == (Miss.EXPIRED, 301, "5m")


def test_each_ttl_pays_for_its_own_stretch():
    first, later = send(*(request(system(ttl="1h"), block(LONG, ttl="5m"), time=time) for time in (0, 1000)))
    assert first.paid == later.read * 2 + later.written * 1.25
    assert (later.read_through, later.near_miss.through) == (0, 1)


def test_a_wave_cannot_read_its_own_writes():
    outcomes = send(*(request(system(ttl="5m"), wave=wave) for wave in (1, 1, 1, 2, 2)))
    assert [each.read_through for each in outcomes] == [-1, -1, -1, 0, 0]
    assert [each.near_miss and each.near_miss.reason for each in outcomes[:3]] == [None, *[Miss.NOT_READY] * 2]


@pytest.mark.parametrize(
    ("change", "read_through"),
    [
        ({"model": "claude-opus-4-6"}, -1),
        ({"speed": "fast"}, 0),
        ({"tool_choice": "any"}, 1),
        ({"thinking": "adaptive"}, 1),
        ({"cache_key": "other"}, 2),
    ],
)
def test_what_a_setting_invalidates(change, read_through):
    blocks = block(LONG, section=Section.TOOLS, ttl="5m"), system(ttl="5m"), block("Why?", ttl="5m")
    assert send(request(*blocks), request(*blocks, **change))[1].read_through == read_through


@pytest.mark.parametrize(
    ("parts", "model", "is_read"),
    [
        (["Be brief."], "claude-sonnet-4-6", False),
        (["Be brief.", 7], "claude-sonnet-4-6", True),
        (["Be brief."], "claude-unlisted", True),
        (["Follow the policy. " * 240], "claude-sonnet-4-6", False),
        (["Follow the policy. " * 270], "claude-sonnet-4-6", True),
    ],
)
def test_minimums(parts, model, is_read):
    same = request(system(*parts, ttl="5m"), model=model)
    assert (send(same, same)[1].read_through == 0) is is_read


@pytest.mark.parametrize(
    ("model", "reads_the_head"), [("claude-sonnet-4-6", False), ("gpt-6-sol", False), ("gpt-4o", True), ("llama", True)]
)
def test_a_changing_tail_in_one_block(model, reads_the_head):
    first, second = send(*(request(system(LONG, key, ttl="5m"), model=model) for key in (1, 2)))
    assert (second.read, second.read_through) == (first.written if reads_the_head else 0, -1)


def test_automatic_matching_stops_where_the_text_differs():
    first, second = send(*(request(system(LONG + word + LONG), model="gpt-4o") for word in ("a", "b")))
    assert first.paid == first.written
    assert second.read == pytest.approx(first.written / 2, rel=0.02)


def test_a_short_head_is_not_read_for_the_unknown_text_after_it():
    assert send(*(request(system("Now: ", key, LONG), model="gpt-4o") for key in (1, 2)))[1].read == 0


def test_a_model_without_a_cache():
    assert send(*[request(system(), model="gpt-4")] * 2)[1].read == 0


def test_openai_looks_back_only_from_its_implicit_marker():
    def read_through(earlier, later, implicit):
        return send(*(conversation(length, "gpt-6-sol", implicit) for length in (earlier, later)))[1].read_through

    assert [read_through(5, 25, True), read_through(5, 26, True), read_through(5, 6, False)] == [4, -1, -1]
    assert read_through(1, 60, True) == 0


def test_openai_writes_its_latest_four_markers():
    many = request(system(ttl="30m"), *(block(str(index), ttl="30m") for index in range(4)), model="gpt-6-sol")
    assert send(many, request(system(ttl="30m"), model="gpt-6-sol"))[1].read == 0


def test_openai_bills_all_before_a_long_ttl_at_its_price():
    [outcome] = send(request(system(ttl="30m"), block("Why?", ttl="12h"), model="gpt-6-sol"))
    assert outcome.paid == outcome.written * 2.5


def test_an_empty_request():
    assert send(request(), request(model="gpt-4o")) == [(0, 0, 0, 0, -1, None)] * 2


def test_long_expired_entries_are_dropped_and_live_ones_kept(monkeypatch):
    monkeypatch.setattr(simulation, "FIRST_SWEEP", 50)
    cache = Cache(ModelTable(), TokenCounter())
    for step in range(500):
        outcome = cache.send(request(system(ttl="1h"), block(str(step), ttl="5m"), time=step * 3000))
        assert outcome.read_through == (0 if step else -1)
    assert len(cache) <= 50
