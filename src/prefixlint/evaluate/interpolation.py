"""f-strings and t-strings."""

import ast

from prefixlint.evaluate.frames import Frame, Place
from prefixlint.evaluate.printing import converted, formatted
from prefixlint.evaluate.text import concatenate, filled_in
from prefixlint.evaluate.values import Native, Seq, Text, Value, known, literal
lazy from prefixlint.evaluate.expressions import evaluate


def evaluate_f_string(node: ast.JoinedStr, frame: Frame) -> Text:
    pieces = []
    for piece in node.values:
        if type(piece) is ast.FormattedValue:
            place = Place(frame, piece)
            value = evaluate(piece.value, frame)
            if piece.conversion > 0:
                value = converted(value, chr(piece.conversion), place)
            text = formatted(value, known(evaluate(piece.format_spec, frame)) if piece.format_spec else "", place)
            pieces.append(filled_in(text, place.span))
        else:
            constant = evaluate(piece, frame)
            assert isinstance(constant, Text)
            pieces.append(constant)
    return concatenate(pieces, None)


class Interpolation(Native):
    type_names = ("Interpolation",)

    def __init__(self, node: ast.Interpolation, frame: Frame) -> None:
        spec = evaluate(node.format_spec, frame) if node.format_spec else literal("")
        conversion = literal(chr(node.conversion)) if node.conversion > 0 else None
        expression = literal(str(node.str))
        value = evaluate(node.value, frame)
        self.fields = {"value": value, "expression": expression, "conversion": conversion, "format_spec": spec}

    def attribute(self, name: str, place: Place) -> Value:
        return self.fields[name] if name in self.fields else place.unknown()


class TemplateString(Native):
    type_names = ("Template",)

    def __init__(self, pieces: list[Value]) -> None:
        self.pieces = pieces

    def plain(self) -> Seq:
        return Seq(self.pieces)

    def field_interpolations(self, place: Place) -> Seq:
        return Seq([piece for piece in self.pieces if isinstance(piece, Interpolation)], "tuple", place.span)

    def field_values(self, place: Place) -> Seq:
        values = [piece.fields["value"] for piece in self.pieces if isinstance(piece, Interpolation)]
        return Seq(values, "tuple", place.span)

    def field_strings(self, place: Place) -> Seq:
        strings: list[Value] = [literal("")]
        for piece in self.pieces:
            if isinstance(piece, Interpolation):
                strings.append(literal(""))
            else:
                strings[-1] = piece
        return Seq(strings, "tuple", place.span)


def evaluate_t_string(node: ast.TemplateStr, frame: Frame) -> Value:
    return TemplateString(
        [Interpolation(p, frame) if isinstance(p, ast.Interpolation) else evaluate(p, frame) for p in node.values]
    )
