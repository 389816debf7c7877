"""LangChain's prompt templates."""

import ast

from prefixlint.apis.frameworks.langchain.messages import PACKAGES, Message, PromptValue, message, to_messages
from prefixlint.apis.frameworks.langchain.runnables import Runnable
from prefixlint.apis.objects import is_function, joined, library_call, listed, of_kind, plain_objects, with_texts
from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.attributes import get_attribute
from prefixlint.evaluate.formats import brace_format
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.iteration import items_of, rebuilt
from prefixlint.evaluate.mappings import copied, entry, update
from prefixlint.evaluate.registry import matcher
from prefixlint.evaluate.symbols import derived
from prefixlint.evaluate.text import from_parts
from prefixlint.evaluate.values import MISSING, Builtin, Dict, Missing, Seq, Text, Unknown, Value, known, literal
from prefixlint.libraries.jinja import render
from prefixlint.request import Part
from prefixlint.span import Span

_ROLES = {
    "PromptTemplate": "",
    "ChatPromptTemplate": "human",
    "SystemMessagePromptTemplate": "system",
    "HumanMessagePromptTemplate": "human",
    "AIMessagePromptTemplate": "ai",
}
"""By class, the role of the message that `from_template` makes."""

plain_objects(PACKAGES, MessagesPlaceholder=("variable_name",))


class Template(Runnable):
    """`pieces` are pairs of a role and a template, placeholders, other templates, and messages that are sent as is."""

    def __init__(self, kind: str, pieces: list[Value], call: Call) -> None:
        super().__init__(kind, Call(call.place, keywords=call.keywords))
        self.pieces = pieces
        self.partials = copied(call.get(None, "partial_variables"), call.place)

    def run(self, value: Value, call: Call) -> Value:
        variables = copied(self.partials, call.place)
        for name, given in variables.items.items():
            if (
                is_function(given)
                or type(given) is Builtin
                or (type(given) is Unknown and given.is_external and not given.made_by)
            ):
                variables.items[name] = Call(self.place).invoke(given)
        if type(value) is Text or (type(value) is Unknown and value.type != "dict" and value.origins):
            # A template with one variable takes its value bare.
            variables.rest = derived("input", [value], call.span)
        else:
            update(variables, value, call.place)
        return PromptValue([each for piece in self.pieces for each in self._filled(piece, variables, call)], call)

    def operate(self, operator: type[ast.operator], other: Value, place: Place, *, is_left: bool) -> Value | Missing:
        if operator is not ast.Add:
            return super().operate(operator, other, place, is_left=is_left)
        return Template(self.kind, [self, *listed(other)] if is_left else [*listed(other), self], Call(place))

    def method_partial(self, call: Call) -> Value:
        template = Template(self.kind, self.pieces, Call(call.place, keywords=self.options))
        for variables in (self.partials, call.keywords):
            update(template.partials, variables, call.place)
        return template

    def method_format_prompt(self, call: Call) -> Value:
        return self.run(call.keywords, call)

    def method_format_messages(self, call: Call) -> Value:
        return Seq(to_messages(self.method_format_prompt(call), call.place))

    def method_format(self, call: Call) -> Value:
        messages = to_messages(self.method_format_prompt(call), call.place)
        if self.kind.endswith("MessagePromptTemplate") and messages:
            return messages[0]
        texts = (each.field_text(call.place) if isinstance(each, Message) else each for each in messages)
        return joined(texts, "\n", call.place)

    def _filled(self, piece: Value, variables: Dict, call: Call) -> list[Value]:
        if isinstance(piece, Template):
            return to_messages(piece.run(variables, call), call.place)
        if placeholder := of_kind(piece, "MessagesPlaceholder"):
            return _history(known(placeholder.option("variable_name")) or "", variables, call)
        role, content = _role_and_content(piece)
        if role is None:
            return to_messages(Seq([piece]), call.place)
        if role == "placeholder":
            return _history((known(content) or "").strip("{}"), variables, call)
        return [message(role, with_texts(content, lambda text: self._text(text, variables)), self.place)]

    def _text(self, template: Text, variables: Dict) -> Value:
        if known(self.option("template_format")) in {"jinja2", "mustache"}:
            return render(template, variables, self.place)
        filled, made = brace_format(template, [], variables, self.place), self.place.span
        return filled if filled.known is not None else from_parts([_at_placeholder(p, made) for p in filled.parts])


def _at_placeholder(part: Part, made: Span) -> Part:
    """A value enters the text at its placeholder, which is often some lines into the call that makes the template."""
    is_inside = len(part.trail) > 1 and part.trail[0].span == made and part.trail[1].span.path == made.path
    return part._replace(trail=part.trail[1:]) if is_inside else part


def _role_and_content(piece: Value) -> tuple[str | None, Value]:
    if type(piece) is Seq and piece.items:
        return known(piece.items[0]), piece.items[-1]
    if type(piece) is Dict:
        return known(entry(piece, "role")), piece.items.get("content")
    return ("human" if type(piece) is Text else None), piece


def _history(name: str, variables: Dict, call: Call) -> list[Value]:
    unseen = variables.rest and call.place.unknown(variables.rest.reason, "messages")
    return to_messages(variables.items.get(name, unseen), call.place)


def _of_one(kind: str, template: Value, call: Call) -> Template:
    return Template(kind, [Seq([literal(_ROLES[kind] or "human"), template], "tuple")], call)


@library_call(PACKAGES, *_ROLES)
def _template(kind: str, call: Call) -> Value:
    if kind == "ChatPromptTemplate":
        return Template(kind, list(call.items(0, "messages")), call)
    inner = call.get(None, "prompt")
    if isinstance(inner, Template) and inner.pieces:
        return _of_one(kind, _role_and_content(inner.pieces[0])[1], Call(call.place, keywords=inner.options))
    return _of_one(kind, call.get(0, "template"), call)


@library_call(PACKAGES, "FewShotPromptTemplate", "FewShotChatMessagePromptTemplate")
def _few_shot(kind: str, call: Call) -> Value:
    template, examples = call.get(None, "example_prompt"), items_of(call.get(None, "examples"), call.place)
    if not isinstance(template, Template) or not examples.items:
        shots = Seq([message("human", call.place.unknown(name="examples"), call.place)])
    else:
        filled = [each for one in examples.items for each in to_messages(template.run(one, call), call.place)]
        shots = rebuilt(examples, filled, call.place)
    if kind == "FewShotChatMessagePromptTemplate":
        return Template(kind, shots.items, call)
    shots.items = [each.field_text(call.place) if isinstance(each, Message) else each for each in shots.items]
    separator = call.get(None, "example_separator", call.text("\n\n"))
    middle = call.invoke(get_attribute(separator, "join", call.place), shots)
    text = joined([call.get(None, "prefix"), middle, call.get(None, "suffix")], known(separator) or "", call.place)
    return _of_one("PromptTemplate", text, call)


@matcher("from_messages", "from_template")
def _from(callee: Unknown, call: Call) -> Value | Missing:
    kind = callee.parent.name.rpartition(".")[2] if callee.parent else ""
    if not callee.name.startswith(PACKAGES) or kind not in _ROLES:
        return MISSING
    if callee.name.endswith("from_messages"):
        return Template(kind, list(call.items(0, "messages")), call)
    return _of_one(kind, call.get(0, "template"), call)
