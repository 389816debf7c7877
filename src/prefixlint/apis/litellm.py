"""LiteLLM, which takes chat messages for any provider and can place markers itself."""

from prefixlint.apis.clients import as_coroutine, host_of, is_mentioned, send_together
from prefixlint.apis.entrances import entrance
from prefixlint.apis.hosts import Host
from prefixlint.apis.injection import inject_markers
from prefixlint.apis.markers import KEY
from prefixlint.apis.openai import ChatDraft
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.mappings import copied, entry, update
from prefixlint.evaluate.registry import matcher, sender
from prefixlint.evaluate.values import MISSING, Dict, Missing, Seq, Unknown, Value, known
from prefixlint.request import BadMarker, Family, Marker, Section

API = "litellm"
_GLOBAL_SWITCH = b"litellm.enable_anthropic_prompt_caching = True"
"""It may be set in any module."""
_ROUTES = {"openrouter": Host.OPENROUTER, "deepseek": Host.DEEPSEEK, "litellm_proxy": Host.UNSEEN}
_CALLS = rb"\b(?:a?completion|a?responses|batch_completion)(?=\s*[(,)]| *\r?\n)"

entrance(b"litellm", _CALLS)
entrance(b"router.acompletion", _CALLS)
entrance(b"router.completion", _CALLS)


class LiteLLMDraft(ChatDraft):
    def __init__(self, call: Call, arguments: Dict) -> None:
        route = (known(entry(arguments, "model")) or "").partition("/")[0]
        url = arguments.items.get("api_base") or arguments.items.get("base_url")
        host = _ROUTES.get(route) or (Host.MAKER if route == "anthropic" else host_of(url))
        super().__init__(call, API, arguments, Host.MAKER if host is Host.CLAUDE_AS_OPENAI else host)

    def read_marker(self, holder: Value) -> Marker | None:
        """What is stripped for a provider that caches by itself is no loss."""
        is_stripped = self.request.family is Family.AUTOMATIC and self.host in {Host.MAKER, Host.DEEPSEEK}
        return None if is_stripped and not self.request.is_model_assumed else super().read_marker(holder)

    def mark_message(self, marker: Marker, content: Value, section: Section) -> None:
        if type(content) is Seq and self.request.family is Family.CLAUDE and self.ends[-1].role in {"system", "user"}:
            problem = f"LiteLLM drops a `{KEY}` that stands beside list content"
            self.reject(BadMarker(marker.span, problem, "put it on the last block of `content`", refused=False))
        else:
            self.mark(section, marker)

    def add_markers(self) -> None:
        if self.takes_cache_control:
            inject_markers(self)
            is_marked = any(block.marker for block in self.blocks)
            is_global = bool(self.call.run.project.mentioning(_GLOBAL_SWITCH))
            if entry(self.arguments, "enable_prompt_caching") is True or is_global:
                for section in () if is_marked else (Section.SYSTEM, Section.MESSAGES):
                    self.mark(section, Marker(self.span_of("enable_prompt_caching"), automatic=True))
        super().add_markers()


def _arguments(call: Call, names: tuple[str, str] = ("model", "messages")) -> Dict:
    arguments = copied(call.keywords, call.place)
    arguments.items.update(zip(names, call.args, strict=False))
    return arguments


def _routed(arguments: Dict, router: Call) -> Dict:
    """A router's model is the name of a deployment, which has arguments of its own."""
    wanted, listed = known(entry(arguments, "model")), router.get(0, "model_list")
    deployments = listed.items if type(listed) is Seq else []
    chosen = next((each for each in deployments if wanted and known(entry(each, "model_name")) == wanted), None)
    own = entry(chosen, "litellm_params")
    routed = copied(router.get(None, "default_litellm_params"), router.place)
    update(routed, None if own is MISSING else own, router.place)
    update(routed, arguments, router.place)
    model = entry(own, "model")
    routed.items["model"] = router.place.unknown(name="deployment") if model is MISSING else model
    return routed


def _send(call: Call, arguments: Dict, *, is_responses: bool = False) -> Value:
    draft = LiteLLMDraft(call, arguments)
    if is_responses:
        draft.add_responses()
    else:
        draft.add_chat()
    return draft.send()


@sender(API)
def _send_as_told(call: Call) -> Value:
    return _send(call, _arguments(call))


@matcher("completion", "acompletion", "responses", "aresponses")
def _call(callee: Unknown, call: Call) -> Value | Missing:
    """Applications often reach it through a lazy proxy or a router of their own."""
    given, name = call.keywords, callee.name.rpartition(".")[2]
    has_prompt = given.rest or {"messages", "input"} & given.items.keys()
    if not callee.name.startswith("litellm.") and not (has_prompt and is_mentioned(b"litellm", call)):
        return MISSING
    is_responses = name.endswith("responses")
    arguments = _arguments(call, ("input", "model")) if is_responses else _arguments(call)
    if "Router()" in callee.name and callee.parent and callee.parent.made_by:
        arguments = _routed(arguments, callee.parent.made_by)
    with as_coroutine(call, is_async=name.startswith("a")):
        return _send(call, arguments, is_responses=is_responses)


@matcher("batch_completion")
def _batch(callee: Unknown, call: Call) -> Value | Missing:
    """Its conversations are sent from threads, all at once."""
    if not callee.name.startswith("litellm."):
        return MISSING
    arguments, sent_before = _arguments(call), len(call.run.requests)
    replies = []
    for messages in call.items(1, "messages"):
        arguments.items["messages"] = messages
        replies.append(_send(call, arguments))
    send_together(call.run.requests[sent_before:], call)
    return Seq(replies)
