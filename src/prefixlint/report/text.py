"""The `full` and `concise` formats. Both are styled, and `click.echo` drops the styles where they are not wanted."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from click import style

from prefixlint.check import Result
from prefixlint.finding import Finding, Loss, Severity
from prefixlint.ranking import dollars_per_miss
from prefixlint.report.excerpt import escape, excerpt, width
from prefixlint.report.places import Sources, shown_path, shown_place, source_line, start_column, whole_trail
from prefixlint.report.summary import summary
from prefixlint.span import Span

_COLORS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "cyan"}


def render_full(result: Result, *, calls_per_day: int | None = None, quiet: bool = False) -> str:
    paragraphs = [_paragraph(finding, result.sources, calls_per_day) for finding in result.findings]
    return "\n".join(filter(None, map(_join, (*paragraphs, _closing(result, quiet=quiet)))))


def render_concise(result: Result, *, quiet: bool = False) -> str:
    headlines = [_headline(finding, result.sources) for finding in result.findings]
    return _join(iter((*headlines, *_closing(result, quiet=quiet))))


def render_closing(result: Result, *, quiet: bool) -> str:
    return _join(_closing(result, quiet=quiet))


def _join(lines: Iterator[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _closing(result: Result, *, quiet: bool) -> Iterator[str]:
    for error in result.errors:
        level = style("internal error", fg="red", bold=True)
        yield f"{_place(error.span, result.sources)}: {level}: {escape(error.message)}"
    if not quiet:
        for file in result.skipped:
            yield f"{escape(shown_path(file.path))}: {style('skipped', fg='yellow')}: {escape(file.reason)}"
        for span, kind, message in result.notices:
            yield f"{escape(shown_place(result.sources, span))}: {style(kind, fg='cyan')}: {escape(message)}"
        yield summary(result)


def _place(span: Span, sources: Sources) -> str:
    return style(f"{escape(shown_place(sources, span))}:{start_column(sources, span)}", bold=True)


def _headline(finding: Finding, sources: Sources) -> str:
    level = style(f"{finding.severity}[{finding.rule}]", fg=_COLORS[finding.severity], bold=True)
    return f"{_place(finding.span, sources)}: {level} {escape(finding.message)}"


def _paragraph(finding: Finding, sources: Sources, calls_per_day: int | None) -> Iterator[str]:
    yield _headline(finding, sources)
    yield from _trail(finding, sources)
    if finding.loss:
        yield from _remark("cost", cost(finding.loss, calls_per_day))
    for note in finding.notes:
        yield from _remark("note", note)
    yield from _remark("fix", finding.help)
    comment = f'"# prefixlint: ignore[{finding.rule}] reason"'
    # A line of a log is not shown, and takes no comment.
    hint = f"intended? add {comment} to any line above.  " if finding.span.path in sources else ""
    yield style(f"  {hint}More: prefixlint rule {finding.rule}", dim=True)


@dataclass
class _Row:
    span: Span
    gutter: str
    notes: list[str] = field(default_factory=list)


def _rows(finding: Finding, sources: Sources) -> list[_Row]:
    """One for each source line, in the order of the trail."""
    own = finding.span
    rows: dict[tuple[str, int], _Row] = {}
    for span, note in whole_trail(finding):
        gutter = escape(shown_place(sources, span))
        row = rows.setdefault((span.path, span.line), _Row(own if span[:2] == own[:2] else span, gutter))
        if note and note not in row.notes and (row.span is not own or note != finding.label):
            row.notes.append(note)
    return list(rows.values())


def _trail(finding: Finding, sources: Sources) -> Iterator[str]:
    rows = _rows(finding, sources)
    excerpts = [excerpt(source_line(sources, row.span.path, row.span.line), row.span) for row in rows]
    gutter_width = max(width(row.gutter) for row in rows) + 3
    code_width = max((width(code.text) for row, code in zip(rows, excerpts, strict=True) if row.notes), default=0)
    for row, code in zip(rows, excerpts, strict=True):
        line = style(" " * (gutter_width - width(row.gutter)) + f"{row.gutter} |", fg="blue") + f" {code.text}"
        if row.notes:
            gap = code_width - width(code.text) + 4 if row.span.path in sources else 0
            line += " " * gap + style(escape("; ".join(row.notes)), fg="blue")
        yield line.rstrip()
        if row.span is finding.span and row.span.path in sources:
            carets = " " * width(code.before) + "^" * max(width(code.marked), 1) + f" {escape(finding.label)}"
            yield style(" " * gutter_width + " | ", fg="blue") + style(carets.rstrip(), fg=_COLORS[finding.severity])


def _remark(name: str, text: str) -> Iterator[str]:
    for index, line in enumerate(text.split("\n") if text else ()):
        yield "  " + (" " * 6 if index else style(f"{name}:".ljust(6), bold=True)) + escape(line)


def cost(loss: Loss, calls_per_day: int | None) -> str:
    amount = "at least" if loss.is_lower_bound else "about"
    text = f"{amount} {_rounded(loss.tokens):,} tokens miss the cache {loss.how_often}".rstrip()
    if loss.paid_multiple is not None:
        text += f", at {loss.paid_multiple:g}x the input price"
        if loss.read_multiple is not None:
            text += f" instead of {loss.read_multiple:g}x"
    if loss.model:
        text += f" ({loss.model})"
    if calls_per_day and (dollars := dollars_per_miss(loss)):
        daily = f"{money(dollars * calls_per_day)} a day if all {calls_per_day:,} calls miss"
        text += f"\n{amount} {money(dollars)} more for each miss, or {daily}"
    return text


def _rounded(tokens: int) -> int:
    """An estimate deserves two figures."""
    return round(tokens, 2 - len(str(tokens)))


def money(dollars: float) -> str:
    return f"${dollars:,.2f}" if dollars >= 0.1 else f"${dollars:.4f}"
