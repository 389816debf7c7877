"""Instructor, which wraps any provider's client and asks for an answer in the shape of a class."""

from prefixlint.apis.clients import as_coroutine, client_option, host_of
from prefixlint.apis.frameworks.framework_draft import FrameworkDraft
from prefixlint.apis.frameworks.tools import schema_tool
from prefixlint.apis.frameworks.versions import Releases
from prefixlint.apis.hosts import HOSTS_BY_PROVIDER, Host
from prefixlint.apis.markers import KEY
from prefixlint.apis.objects import LibraryObject, library_call, with_texts
from prefixlint.cache.models import BEDROCK
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.mappings import copied
from prefixlint.evaluate.values import Builtin, Missing, Seq, Unknown, Value, known
from prefixlint.libraries.jinja import render
from prefixlint.request import BadMarker, Family, Marker, Section

API = "instructor"
RELEASES = Releases(("instructor",), (1,), (2,))
_WRAPPERS = ("anthropic", "openai", "genai", "gemini", "vertexai", "bedrock", "litellm", "groq", "mistral", "cohere")
_MAKERS = ("anthropic", "openai", "azure_openai", "genai", "google", "gemini", "vertexai", BEDROCK)
_PATHS = frozenset({"chat", "completions", "messages", "responses"})
_METHODS = frozenset({"create", "create_with_completion", "create_partial", "create_iterable"})


class Client(LibraryObject):
    def __init__(self, provider: str, call: Call) -> None:
        super().__init__("Instructor", Call(call.place, keywords=call.keywords))
        self.provider, self.wrapped = provider, call.get(0, "client")

    def attribute(self, name: str, place: Place) -> Value | Missing:
        if name in _PATHS:
            return self
        return Builtin(self._create) if name in _METHODS else super().attribute(name, place)

    @property
    def host(self) -> Host:
        if self.provider == "openai":
            url = client_option(self.wrapped, "base_url") if type(self.wrapped) is Unknown else self.option("base_url")
            return host_of(url)
        return HOSTS_BY_PROVIDER.get(self.provider, Host.MAKER if self.provider in _MAKERS else Host.OTHER)

    def _create(self, call: Call) -> Value:
        is_async = self.option("async_client") is True or "Async" in getattr(self.wrapped, "name", "")
        with as_coroutine(call, is_async=is_async):
            return InstructorDraft(call, self).send()


class InstructorDraft(FrameworkDraft):
    def __init__(self, call: Call, client: Client) -> None:
        arguments = copied(call.keywords, call.place)
        arguments.items.update(zip(("response_model", "messages"), call.args, strict=False))
        if (model := client.option("model") or arguments.items.get("modelId")) is not None:
            arguments.items.setdefault("model", model)
        super().__init__(call, API, RELEASES, arguments, client.host)
        self.is_claude = client.provider == "anthropic"
        self.takes_points = client.provider == BEDROCK
        if self.is_claude:
            self.request.family = Family.CLAUDE
        if self.takes_points or "Bedrock" in getattr(client.wrapped, "name", ""):
            self.request.platform = BEDROCK
        schema = self.argument("response_model")
        is_tool = "JSON" not in getattr(client.option("mode"), "name", "")
        if schema is not None and is_tool:
            self.add_tools(Seq([schema_tool(schema, self.place)]), self.span_of("response_model"))
        self.add_system(self._rendered(self.arguments.items.get("system")), self.span_of("system"))
        messages = self._rendered(self.arguments.items.get("input") or self.argument("messages"))
        self.add_messages(messages, self.span_of("messages"), lifts_system="all" if self.is_claude else "leading")
        if schema is not None and not is_tool:
            self.add_system(schema_tool(schema, self.place), self.span_of("response_model"))

    def mark_message(self, marker: Marker, content: Value, section: Section) -> None:
        problem = f"`{KEY}` is on the message, where only a content block can have it"
        remedy = "make `content` a list of blocks, and mark the last one"
        if not self.is_claude:
            super().mark_message(marker, content, section)
        elif section is Section.SYSTEM:
            self.drop(marker.span, f"Instructor drops a `{KEY}` that is on a system message", remedy)
        else:
            self.reject(BadMarker(marker.span, problem, remedy))

    def _rendered(self, value: Value) -> Value:
        """With a `context`, all text is a Jinja template."""
        if (given := self.arguments.items.get("context")) is None:
            return value
        context = copied(given, self.place)
        return with_texts(value, lambda text: render(text, context, self.place))


@library_call("instructor.", *(f"from_{name}" for name in _WRAPPERS), "from_provider", "patch")
def _client(name: str, call: Call) -> Value:
    if name == "patch":
        return Client("anthropic" if "Anthropic" in getattr(call.get(0, "client"), "name", "") else "openai", call)
    if name != "from_provider":
        return Client(name.removeprefix("from_"), call)
    model = call.get(0, "model")
    options = copied(call.keywords, call.place)
    options.items["model"] = model
    return Client((known(model) or "").partition("/")[0], Call(call.place, keywords=options))
