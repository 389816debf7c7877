from llama_index.core import ChatPromptTemplate
from llama_index.core.llms import CacheControl, CachePoint, ChatMessage, MessageRole, TextBlock
from llama_index.llms.anthropic import Anthropic

POINT = CachePoint(cache_control=CacheControl(type="ephemeral"))
CHAT = [
    ChatMessage(role=MessageRole.SYSTEM, content="Rules."),
    ChatMessage(role="user", content="Why?"),
    ChatMessage(role="assistant", content="Because."),
    ChatMessage(role="system", content="More."),
    ChatMessage(role="user", content="How?"),
]


def case_cache_point():
    system = ChatMessage(role="system", blocks=[TextBlock(text="Rules."), POINT])
    question = ChatMessage(role="user", blocks=[TextBlock(text="Report."), POINT, TextBlock(text="Why?")])
    Anthropic(model="claude-opus-5").chat([system, question])


def case_marker_on_a_message():
    marked = ChatMessage("Why?", additional_kwargs={"cache_control": {"type": "ephemeral"}})
    Anthropic(model="claude-opus-5").chat([marked])


def case_top_level():
    Anthropic(model="claude-opus-5").chat(CHAT, cache_control={"type": "ephemeral"})


def case_cache_idx():
    Anthropic(model="claude-opus-5", cache_idx=2).chat(CHAT)


def case_cache_idx_on_an_unlisted_model():
    Anthropic(model="claude-opus-4-7", cache_idx=-1).chat(CHAT)


def case_template():
    template = ChatPromptTemplate([ChatMessage(role="system", content="Serve {shop}."), ChatMessage(content="{asked}")])
    Anthropic(model="claude-opus-5").predict(template.partial_format(shop="the depot"), asked="Why?")
