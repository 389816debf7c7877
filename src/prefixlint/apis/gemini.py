"""Gemini, on Google's API and on Vertex: google-genai, and the two SDKs that it replaced."""

from copy import replace

from prefixlint.apis.clients import as_coroutine, is_mentioned
from prefixlint.apis.draft import Draft
from prefixlint.apis.entrances import entrance
from prefixlint.apis.markers import KEY
from prefixlint.apis.objects import LibraryObject, chat_message, library_call, listed
from prefixlint.cache.models import family_of
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.decisions import known_truth
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import is_history, items_of
from prefixlint.evaluate.mappings import copied, dict_of, entry, update
from prefixlint.evaluate.registry import matcher
from prefixlint.evaluate.symbols import write_member
from prefixlint.evaluate.values import MISSING, Dict, Missing, Seq, Unknown, Value, known, make_key
from prefixlint.request import Advice, BadMarker, Family, Kind, Marker, Section
lazy from prefixlint.apis.frameworks.tools import definitions

API = "gemini"
CACHES = "gemini.caches"
_PACKAGES = ("google.genai.", "google.generativeai.", "vertexai.")
_IN_THE_CACHE = ("system_instruction", "tools", "tool_config")
_ADVICE = Advice("an explicit cache", "at the end of `contents`", "create the cache once, and keep its name")
_RECORDS = (
    *("GenerateContentConfig", "CreateCachedContentConfig", "ThinkingConfig", "ToolConfig", "FunctionCallingConfig"),
    *("Content", "Part", "Tool", "FunctionDeclaration", "Schema", "FunctionCall", "FunctionResponse", "Blob"),
)

entrance(b".generate_content", rb"\.generate_content(?:_stream|_async)?")
entrance(b"caches.create", rb"caches\.create")
entrance(b"interactions.create", rb"interactions\.create")
entrance(b"CachedContent.create", rb"CachedContent\.create")
for _word in (b"chats.create", b"start_chat"):
    entrance(_word, rb"\.send_message(?:_stream|_async)?")


class GeminiDraft(Draft):
    def read_marker(self, holder: Value) -> Marker | None:
        if type(entry(holder, KEY)) is Dict:
            remedy = "leave it out: Gemini caches shared prefixes by itself, or in `caches.create`"
            self.reject(BadMarker(self.span_of(KEY, holder), f"a part for Gemini cannot have `{KEY}`", remedy))
        return None


def gemini_draft(call: Call, arguments: Dict, api: str = API) -> Draft:
    """`arguments` holds the model, the contents and the fields of the config."""
    draft = GeminiDraft(call, api, Family.AUTOMATIC, arguments)
    draft.advice = _ADVICE
    draft.set_model(draft.argument("model"))
    if draft.request.model and family_of(draft.request.model) is Family.UNKNOWN:
        draft.request.family = Family.UNKNOWN
    if (name := arguments.items.get("cached_content")) is not None:
        _add_cache(draft, name)
    _add_prompt(draft, arguments)
    return draft


def _add_prompt(draft: Draft, fields: Dict) -> None:
    if (tools := fields.items.get("tools")) is not None:
        draft.add_tools(definitions(tools, draft.place), draft.span_of("tools", fields))
    system = fields.items.get("system_instruction", draft.argument("system_instruction") if fields.rest else None)
    parts = entry(system, "parts")
    draft.add_system(system if parts is MISSING else parts, draft.span_of("system_instruction", fields))
    contents = fields.items.get("contents", draft.argument("contents") if fields.rest else None)
    draft.add_messages(_messages(contents, draft.place), draft.span_of("contents", fields), lifts_system="none")


def _messages(contents: Value, place: Place) -> Value:
    """Strings and parts that stand side by side make one user message."""
    if type(contents) is Unknown and (is_history(contents) or contents.samples):
        contents = items_of(contents, place)
    messages: list[Value] = []
    loose: Seq | None = None
    for item in listed(contents):
        parts = entry(item, "parts")
        if type(item) is Dict and parts is not MISSING:
            role = "assistant" if known(entry(item, "role")) == "model" else "user"
            messages.append(chat_message(role, parts, item.spans.get("parts") or place.span))
        elif type(item) is Unknown and (item.roles or item.name.endswith(".content")):
            messages.append(item)
        elif loose is not None and entry(messages[-1], "content") is loose:
            loose.items.append(item)
        else:
            loose = Seq([item])
            messages.append(chat_message("user", loose, place.span))
    return replace(contents, items=messages) if type(contents) is Seq else Seq(messages)


def _add_cache(draft: Draft, name: Value) -> None:
    given, span = draft.arguments.items, draft.span_of("cached_content")
    for field in _IN_THE_CACHE:
        if known_truth(given.get(field)):
            draft.request.is_certain &= type(name) is not Unknown or name.key in _caches(draft.call)
            problem = f"`cached_content` is sent together with `{field}`"
            draft.reject(BadMarker(span, problem, f"put `{field}` into the cache, and leave it out of the request"))
    if type(name) is Unknown and (fields := _caches(draft.call).get(name.key)):
        _add_prompt(draft, fields)
        _freeze(draft)
        draft.set("cache_key", name, span)
    else:
        draft.add_system(draft.place.unknown(name="cached_content"), span)


def _caches(call: Call) -> dict[int, Dict]:
    """What each explicit cache holds, by the key of its name."""
    caches: dict[int, Dict] = call.run.memory.setdefault(CACHES, {})
    return caches


def _freeze(draft: Draft) -> None:
    """A cache is found by its name, so a changing value inside it costs nothing."""
    for blocks in draft.sections.values():
        for index, block in enumerate(blocks):
            parts = (p if p.is_fixed else p._replace(origins=(), key=make_key(block.span)) for p in block.parts)
            blocks[index] = replace(block, parts=tuple(parts))


def _arguments(call: Call, *positional: str) -> Dict:
    arguments = copied(call.keywords, call.place)
    arguments.items.update(zip(positional, call.args, strict=False))
    update(arguments, arguments.items.pop("config", None), call.place)
    return arguments


def _create_cache(call: Call) -> Value:
    run, fields = call.run, _arguments(call, "model")
    fields.items.setdefault("model", call.get(None, "model_name"))
    draft = gemini_draft(call, fields, CACHES)
    _freeze(draft)
    draft.request.family = Family.NAMED
    section = Section.MESSAGES if draft.sections[Section.MESSAGES] else Section.SYSTEM
    draft.mark(section, Marker(call.span, "auto"))
    draft.send()
    # After a test that cannot be decided, the cache may well be made only when there is none.
    is_made_each_time = run.memory.get((CACHES, call.span), run.guesses) == run.guesses
    run.memory[CACHES, call.span] = run.guesses
    name = call.place.changing(Kind.RANDOM) if is_made_each_time else call.place.unknown(name="cache")
    cache = call.place.unknown(name="cache")
    write_member(cache, "name", name, call.span)
    _caches(call)[name.key] = fields
    return cache


class Model(LibraryObject):
    """A `GenerativeModel`, which holds what a newer request has in its config."""

    def method_generate_content(self, call: Call) -> Value:
        arguments = copied(self.options, call.place)
        update(arguments, _arguments(call, "contents"), call.place)
        return gemini_draft(call, arguments).send()

    def method_start_chat(self, call: Call) -> Value:
        return Chat(Call(call.place, keywords=self.options), call.get(None, "history"))

    method_generate_content_async = method_generate_content


class Chat(LibraryObject):
    def __init__(self, call: Call, history: Value) -> None:
        super().__init__("Chat", call)
        self.history = list(items_of(history, call.place).items)

    def method_send_message(self, call: Call) -> Value:
        arguments = copied(self.options, call.place)
        own = arguments.items.pop("config", None)
        update(arguments, call.get(1, "config", own), call.place)
        message = call.get(0, "message", call.get(None, "content"))
        self.history.append(dict_of({"role": call.text("user"), "parts": message}, call.span))
        arguments.items["contents"] = Seq(self.history.copy())
        reply = gemini_draft(call, arguments).send()
        self.history.append(dict_of({"role": call.text("model"), "parts": reply}, call.span))
        return reply

    def method_get_history(self, _call: Call) -> Value:
        return Seq(self.history.copy())

    method_send_message_stream = method_send_message_async = method_send_message


@library_call(_PACKAGES, "GenerativeModel", "from_cached_content")
def _model(kind: str, call: Call) -> Value:
    model = Model(kind, call, "model_name")
    if kind == "GenerativeModel":
        model.assign("model", model.option("model_name"))
    else:
        cache = call.get(0, "cached_content")
        name = entry(cache, "name")
        model.assign("cached_content", cache if name is MISSING else name)
    return model


@library_call(_PACKAGES, *_RECORDS, *(name + "Dict" for name in _RECORDS))
def _record(_kind: str, call: Call) -> Value:
    return copied(call.keywords, call.place)


@library_call(_PACKAGES, "UserContent", "ModelContent")
def _content(kind: str, call: Call) -> Value:
    role = call.text(kind.removesuffix("Content").lower())
    return dict_of({"role": role, "parts": call.get(0, "parts")}, call.span)


@library_call(_PACKAGES, "from_text", "from_bytes", "from_uri", "from_data", "from_function_response")
def _part(kind: str, call: Call) -> Value:
    if kind == "from_text":
        return dict_of({"text": call.get(0, "text")}, call.span)
    field = "function_response" if kind == "from_function_response" else "inline_data"
    return dict_of({field: Seq(call.values)}, call.span)


@matcher("generate_content", "generate_content_stream", "generate_content_async")
def _generate(callee: Unknown, call: Call) -> Value | Missing:
    is_client = ".models.generate_content" in callee.name
    if not is_client and not any(is_mentioned(word, call) for word in (b"generativeai", b"vertexai")):
        return MISSING
    with as_coroutine(call, is_async=".aio." in callee.name):
        return gemini_draft(call, _arguments(call, "contents")).send()


@matcher("create")
def _create(callee: Unknown, call: Call) -> Value | Missing:
    """Other clients have chats and caches too."""
    if not callee.name.endswith(("chats.create", "caches.create", "interactions.create", "CachedContent.create")):
        return MISSING
    if not callee.name.startswith(_PACKAGES) and not ("model" in call.keywords.items and is_mentioned(b"genai", call)):
        return MISSING
    if callee.name.endswith("chats.create"):
        return Chat(call, call.get(None, "history"))
    return _interact(call) if callee.name.endswith("interactions.create") else _create_cache(call)


def _interact(call: Call) -> Value:
    arguments = _arguments(call)
    draft = gemini_draft(call, arguments)
    if call.get(None, "previous_interaction_id") is not None:
        draft.add_turn("user", call.place.unknown(name="previous_interaction_id"), call.span, is_opaque=True)
    turns = call.get(None, "input")
    if any(entry(turn, "role") is not MISSING for turn in listed(turns)):
        draft.add_messages(turns, draft.span_of("input"), lifts_system="none")
    else:
        draft.add_turn("user", turns, draft.span_of("input"))
    return draft.send()
