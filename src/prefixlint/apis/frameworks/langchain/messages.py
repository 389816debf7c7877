"""LangChain's messages, and the many things that it accepts in their place."""

from prefixlint.apis.frameworks.histories import latest
from prefixlint.apis.objects import LibraryObject, joined, library_call, listed, of_kind, plain_objects
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import get_attribute
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import is_history, items_of
from prefixlint.evaluate.mappings import copied, dict_of, entry
from prefixlint.evaluate.symbols import key_of
from prefixlint.evaluate.values import MISSING, Dict, Missing, Seq, Text, Unknown, Value, known, literal, make_key
from prefixlint.request import Happening

PACKAGES = ("langchain", "langgraph")
_TYPES = {"SystemMessage": "system", "HumanMessage": "human", "AIMessage": "ai", "ToolMessage": "tool"}
_SPELLINGS = {"developer": "system", "user": "human", "assistant": "ai"}
_ROLES = {"human": "user", "ai": "assistant"}

plain_objects(PACKAGES, RemoveMessage=("id",))


class Message(LibraryObject):
    def __init__(self, role: str, call: Call) -> None:
        self.type = _SPELLINGS.get(role, role)
        kind = next((kind for kind, name in _TYPES.items() if name == self.type), "ChatMessage")
        super().__init__(kind, call, "content")
        self.type_names = (kind, "BaseMessage")
        self.role = _ROLES.get(self.type, self.type)
        self.options.items.setdefault("content", self.option("content_blocks"))
        self.options.items.setdefault("additional_kwargs", Dict())
        self.options.items.setdefault("id", Unknown(make_key("message", call.run.fresh()), "id", ""))

    def field_type(self, _place: Place) -> Value:
        return literal(self.type)

    def field_tool_calls(self, _place: Place) -> Value:
        return self.option("tool_calls", default=Seq([]))

    def field_text(self, place: Place) -> Value:
        texts = (entry(block, "text") if type(block) is Dict else block for block in listed(self.option("content")))
        return joined((text for text in texts if text is not MISSING), "", place)

    def field_content_blocks(self, place: Place) -> Value:
        def as_block(item: Value) -> Value:
            return item if type(item) is Dict else dict_of({"type": literal("text"), "text": item}, place.span)

        return Seq([as_block(item) for item in listed(self.option("content"))])

    def method_model_copy(self, call: Call) -> Value:
        fields = copied(self.options, call.place)
        fields.items |= copied(call.get(None, "update"), call.place).items
        return Message(self.type, Call(self.place, keywords=fields))


class PromptValue(LibraryObject):
    """What a template gives."""

    def __init__(self, messages: list[Value], call: Call) -> None:
        super().__init__("PromptValue", Call(call.place, [Seq(messages)]), "messages")

    def plain(self) -> Value | Missing:
        return self.option("messages")

    def method_to_messages(self, _call: Call) -> Value:
        return self.option("messages")


class History(LibraryObject):
    """A store of one conversation, in memory."""

    def __init__(self, call: Call) -> None:
        super().__init__("BaseChatMessageHistory", call)
        self.assign("messages", Seq(to_messages(self.option("messages"), call.place)))

    def method_add_messages(self, call: Call) -> Value:
        self._add(to_messages(call.get(0, "messages", call.get(None, "message")), call.place))
        return None

    def method_add_ai_message(self, call: Call) -> Value:
        given = call.get(0, "message")
        self._add([given if isinstance(given, Message) else message("ai", given, call.place)])
        return None

    def method_clear(self, _call: Call) -> Value:
        self.assign("messages", Seq([]))
        return None

    def _add(self, added: list[Value]) -> None:
        self.assign("messages", Seq([*listed(self.option("messages")), *added]))

    method_add_message = method_add_user_message = method_aadd_messages = method_add_messages


def message(role: str, content: Value, place: Place) -> Message:
    return Message(role, Call(place, [content]))


def to_messages(value: Value, place: Place) -> list[Value]:
    """Each is a `Message`, or an unknown such as a reply."""
    if isinstance(value, PromptValue):
        value = value.option("messages")
    if type(value) is Unknown and (is_history(value) or value.samples or value.type == "list"):
        value = items_of(value, place)
    elif type(value) is Unknown and not value.origins and value.type != "str":
        return [value]
    if (
        type(value) is Seq
        and value.kind == "tuple"
        and value.items
        and known(value.items[0]) in {*_SPELLINGS, *_TYPES.values()}
    ):
        value = Seq([value])
    return [_converted(item, place, is_alone=item is value) for item in listed(value)]


def _converted(item: Value, place: Place, *, is_alone: bool) -> Value:
    if type(item) is Seq and item.items and (role := known(item.items[0])):
        return message(role, item.items[-1], place)
    if type(item) is Dict and (role := known(entry(item, "role")) or known(entry(item, "type"))):
        converted = Message(role, Call(place, keywords=item))
        converted.assign("additional_kwargs", item)
        return converted
    is_text = type(item) is Unknown and (item.type == "str" or (is_alone and item.name != "response"))
    return message("human", item, place) if type(item) is Text or is_text else item


def add_messages(history: list[Value], added: Value, place: Place) -> list[Value]:
    """LangGraph's reducer: a message replaces the one with its id, or else is appended."""
    merged = {key_of(get_attribute(each, "id", place)): each for each in history}
    for each in to_messages(added, place):
        removal = of_kind(each, "RemoveMessage")
        identity = removal.option("id") if removal else get_attribute(each, "id", place)
        if not removal:
            merged[key_of(identity)] = each
            continue
        place.run.note(Happening.CUT, removal.place.span)
        if known(identity) == "__remove_all__" or getattr(identity, "name", "").endswith("REMOVE_ALL_MESSAGES"):
            merged.clear()
        merged.pop(key_of(identity), None)
    return list(merged.values())


def trimmed(messages: Value, call: Call) -> Value:
    """Whatever the limit, a history that reaches it loses its oldest message on each turn."""
    items, size = to_messages(messages, call.place), call.get(None, "max_tokens")
    if known(call.get(None, "strategy")) == "first" or not isinstance(size, int):
        return Seq(items)
    head = [each for each in items[:1] if of_kind(each, "SystemMessage") and call.get(None, "include_system") is True]
    # The window opens with a user's message, so its size is odd.
    return Seq(head + latest(items[len(head) :], (size - len(head) - 1) | 1, call.place))


@library_call(PACKAGES, *_TYPES)
def _message(kind: str, call: Call) -> Value:
    return Message(_TYPES[kind], call)


@library_call(PACKAGES, "InMemoryChatMessageHistory", "ChatMessageHistory")
def _history(_kind: str, call: Call) -> Value:
    return History(call)


@library_call(PACKAGES, "add_messages")
def _add_messages(_name: str, call: Call) -> Value:
    return Seq(add_messages(to_messages(call.get(0), call.place), call.get(1), call.place))
