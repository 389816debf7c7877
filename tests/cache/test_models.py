import pytest

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.models import ModelSettingError, ModelTable, family_of
from prefixlint.request import Family

TABLE = ModelTable()
BEDROCK_HAIKU = "anthropic.claude-haiku-4-5-20251001-v1:0"


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("claude-haiku-4-5-20251001", "claude-haiku-4-5"),
        ("claude-haiku-4-5@20251001", "claude-haiku-4-5"),
        ("claude-opus-5@default", "claude-opus-5"),
        ("claude-3-5-haiku-latest", "claude-3-5-haiku"),
        ("claude-sonnet-4-0", "claude-sonnet-4"),
        ("claude-opus-4-6[1m]", "claude-opus-4-6"),
        ("anthropic/claude-sonnet-4-6", "claude-sonnet-4-6"),
        ("anthropic:claude-sonnet-4-6", "claude-sonnet-4-6"),
        ("vertex_ai/claude-haiku-4-5@20251001", "claude-haiku-4-5"),
        ("openrouter/anthropic/claude-sonnet-5.5", "claude-sonnet-5-5"),
        ("openrouter:anthropic/claude-sonnet-5.5:thinking", "claude-sonnet-5-5"),
        (f"us-gov.{BEDROCK_HAIKU}", BEDROCK_HAIKU),
        (f"bedrock:us.{BEDROCK_HAIKU}", BEDROCK_HAIKU),
        (f"bedrock/converse/global.{BEDROCK_HAIKU}", BEDROCK_HAIKU),
        (f"arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.{BEDROCK_HAIKU}", BEDROCK_HAIKU),
        ("bedrock/claude-haiku-4-5", BEDROCK_HAIKU),
        ("eu.amazon.nova-pro-v1:0", "amazon.nova-pro-v1:0"),
        ("us.openai.gpt-5.6-sol", "openai.gpt-5.6-sol"),
        ("openai:gpt-4o-2024-08-06", "gpt-4o"),
        ("ft:gpt-4o-mini-2024-07-18:acme::abc123", "gpt-4o-mini"),
        ("openai:o3", "o3"),
        ("gpt-5-chat-latest", "gpt-5-chat-latest"),
        ("gemini/gemini-2.5-flash", "gemini-2.5-flash"),
        ("models/gemini-2.5-pro", "gemini-2.5-pro"),
        ("deepseek/deepseek-v4-flash", "deepseek-flash"),
    ],
)
def test_spellings(spelling, expected):
    assert TABLE.lookup(spelling).id == expected


@pytest.mark.parametrize(
    "spelling",
    ["", "claude-sonnet-4-9", "gpt-5.9", "llama3:8b", "arn:aws:bedrock:us-east-1:1:application-inference-profile/x1"],
)
def test_a_near_name_is_not_a_match(spelling):
    assert TABLE.lookup(spelling) is None


def test_every_row_is_found_by_its_own_id_and_is_sourced():
    rows = TABLE.matching()
    assert len({row.id for row in rows}) == len(rows) > 150
    for row in rows:
        assert TABLE.lookup(row.id) == row
        assert row.source
        assert row.date
        assert row.write_multipliers.keys() <= FAMILIES[row.family].ttl_seconds.keys()


def test_bedrock_has_its_own_minimum():
    assert TABLE.lookup("claude-opus-4-7").minimum == 2048
    on_bedrock = TABLE.lookup("claude-opus-4-7", "bedrock")
    assert (on_bedrock.minimum, on_bedrock.is_disputed) == (4096, True)


def test_a_row_borrowed_from_another_host_is_disputed():
    assert not TABLE.lookup("claude-3-7-sonnet-latest", "bedrock").is_disputed
    assert TABLE.lookup("claude-3-7-sonnet-latest").is_disputed


def test_traits():
    assert (TABLE.lookup("gpt-4o").minimum, TABLE.lookup("gpt-4o").is_disputed) == (1024, True)
    assert not TABLE.lookup("gpt-6-sol").is_disputed
    assert not TABLE.lookup("gpt-4").can_cache
    assert TABLE.lookup("claude-fable-5-2").binds_thinking
    assert not TABLE.lookup("claude-opus-5").binds_thinking
    assert TABLE.lookup("gpt-6.2-sol").instructions_last
    assert not TABLE.lookup("gpt-6.1-sol").instructions_last


@pytest.mark.parametrize(
    ("model_id", "family"),
    [
        ("claude-next-9", Family.CLAUDE),
        ("amazon.nova-pro-v1:0", Family.CLAUDE),
        ("gpt-5.5", Family.AUTOMATIC),
        ("gpt-5.10", Family.OPENAI_BREAKPOINTS),
        ("openai/gpt-7-nova", Family.OPENAI_BREAKPOINTS),
        ("azure/gpt-35-turbo", Family.AUTOMATIC),
        ("o3", Family.AUTOMATIC),
        ("gemini-2.5-pro", Family.AUTOMATIC),
        ("gpt-oss-120b", Family.UNKNOWN),
    ],
)
def test_family_of(model_id, family):
    assert family_of(model_id) is family


def test_an_override_covers_other_spellings_and_settles_a_dispute():
    model = ModelTable({"claude-opus-5-6": {"minimum-tokens": 2000}}).lookup("anthropic/claude-opus-5-6@default")
    assert (model.minimum, model.is_disputed, model.input_price) == (2000, False, 4)


def test_like_starts_from_a_known_row():
    table = ModelTable({"House-Model": {"like": "claude-haiku-4-5", "input-price": 7}})
    model = table.lookup("House-Model")
    assert (model.id, model.minimum, model.input_price, model.family) == ("House-Model", 4096, 7, Family.CLAUDE)
    assert table.matching("house") == [model]
    assert table.lookup("claude-haiku-4-5").input_price == 1


@pytest.mark.parametrize("settings", [{"like": "nothing"}, {"minimum-tokens": -1}, {"input-price": "3"}, {"size": 1}])
def test_a_wrong_override_names_its_key(settings):
    with pytest.raises(ModelSettingError, match=next(iter(settings))):
        ModelTable({"mine": settings})


def test_matching():
    assert [model.id for model in TABLE.matching("claude-*-5-2")] == ["claude-fable-5-2", "claude-mythos-5-2"]
    assert [model.id for model in TABLE.matching("openai:gpt-4o-2024-08-06")] == ["gpt-4o"]
