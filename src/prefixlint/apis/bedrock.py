"""Amazon Bedrock through boto3 or aioboto3: Converse, and `invoke_model` with a body in the model's own form."""

from prefixlint.apis.anthropic import finish, messages_draft, refuse_top_level_marker
from prefixlint.apis.entrances import entrance
from prefixlint.apis.markers import KEY, POINT, POINT_ADVICE, misspelt_key
from prefixlint.apis.objects import from_json
from prefixlint.apis.openai import ChatDraft, chat_draft
from prefixlint.cache.models import BEDROCK
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.mappings import copied, entry, update
from prefixlint.evaluate.registry import matcher
from prefixlint.evaluate.subscripts import get_item
from prefixlint.evaluate.values import MISSING, Dict, Missing, Unknown, Value, known
from prefixlint.request import BadMarker, Family, Marker, Section

CONVERSE = "bedrock.converse"
INVOKE = "bedrock.invoke_model"

entrance(b".converse", rb"\.converse(?:_stream)?")
entrance(b".invoke_model", rb"\.invoke_model(?:_with_response_stream)?")


class ConverseDraft(ChatDraft):
    takes_points = True

    def __init__(self, call: Call, api: str, body: Dict) -> None:
        arguments = copied(body, call.place)
        if type(extra := entry(body, "additionalModelRequestFields")) is Dict:
            update(arguments, extra, call.place)
        arguments.items["model"] = get_item(body, call.text("modelId"), call.place)
        arguments.spans["model"] = body.spans.get("modelId") or call.span
        super().__init__(call, api, arguments)
        self.own_advice = POINT_ADVICE
        self.request.platform = BEDROCK
        if self.request.model is None:
            # Of the models that Bedrock caches for, nearly all need markers.
            self.request.family = Family.CLAUDE

    def read_marker(self, holder: Value) -> Marker | None:
        span = self.span_of(KEY, holder)
        if type(holder) is Dict and (key := misspelt_key(holder.items, POINT)):
            self.reject(BadMarker(self.span_of(key, holder), f"`{key}` is not a marker", f"spell it `{POINT}`"))
        if type(entry(holder, KEY)) is Dict:
            self.reject(
                BadMarker(span, f"Converse does not take `{KEY}`", f"add {POINT_ADVICE.marker} after the block")
            )
        return None

    def read_point(self, holder: Dict) -> Marker | None:
        if len(holder.items) > 1 and self.request.api == CONVERSE:
            problem = f"`{POINT}` shares its entry with content"
            return self.checked(BadMarker(self.span_of(POINT, holder), problem, "make it the next entry of the list"))
        return super().read_point(holder)

    def add_markers(self) -> None:
        """Converse has no request-wide marker."""

    def fill(self) -> ConverseDraft:
        config = self.argument("toolConfig")
        if config is not None:
            self.add_tools(get_item(config, self.call.text("tools"), self.place), self.span_of("toolConfig"))
        if (choice := entry(config, "toolChoice")) is not MISSING and entry(choice, "auto") is MISSING:
            self.set("tool_choice", choice, self.span_of("toolChoice", config))
        self.add_system(self.argument("system"), self.span_of("system"))
        self.add_messages(self.argument("messages"), self.span_of("messages"), lifts_system="none")
        for block in self.sections[Section.TOOLS]:
            if block.marker and "amazon.nova" in (self.request.model or "") and not self.request.is_model_assumed:
                remedy = "put it at the end of `system`, which covers the tools too"
                self.reject(BadMarker(block.marker.span, f"Nova takes no `{POINT}` among the tools", remedy))
        return self


@matcher("converse", "converse_stream")
def _converse(_callee: Unknown, call: Call) -> Value | Missing:
    if call.args or not (call.keywords.rest or "modelId" in call.keywords.items):
        return MISSING
    return ConverseDraft(call, CONVERSE, call.keywords).fill().send()


@matcher("invoke_model", "invoke_model_with_response_stream")
def _invoke(_callee: Unknown, call: Call) -> Value | Missing:
    """The same method makes embeddings and images."""
    model = call.find(None, "modelId")
    if model is MISSING:
        return MISSING
    body = copied(from_json(call.get(None, "body"), call.place), call.place)
    name, keys = known(model) or "", body.items.keys()
    body.items["model"] = body.items["modelId"] = model
    if "anthropic_version" in keys or ("claude" in name and "prompt" not in keys):
        draft = messages_draft(call, body, INVOKE)
        draft.request.platform = BEDROCK
        refuse_top_level_marker(draft, "`invoke_model`")
        return finish(draft)
    if "messages" not in keys:
        return MISSING
    if "nova" in name or keys & {"schemaVersion", "inferenceConfig"}:
        return ConverseDraft(call, INVOKE, body).fill().send()
    chat = chat_draft(call, body, INVOKE)
    chat.request.platform = BEDROCK
    return chat.send()
