"""The `github` format: workflow commands, which GitHub Actions shows as annotations."""

from prefixlint.check import Result
from prefixlint.finding import Finding, Severity
from prefixlint.report.ci import region, remarks, repository_path
from prefixlint.report.excerpt import escape
from prefixlint.report.places import Sources, shown_place
from prefixlint.report.summary import summary
from prefixlint.span import Span

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render_github(result: Result, *, calls_per_day: int | None = None, quiet: bool = False) -> str:
    sources = result.sources
    lines = [_finding(finding, sources, calls_per_day) for finding in result.findings]
    lines += [_command("error", "internal error", span, [escape(text)], sources) for span, text in result.errors]
    if not quiet:
        lines += [_command("notice", kind, span, [escape(text)], sources) for span, kind, text in result.notices]
        lines += [_command("notice", "skipped", Span(path, 0), [escape(why)], sources) for path, why in result.skipped]
        lines.append(summary(result))
    return "".join(f"{line}\n" for line in lines)


def _finding(finding: Finding, sources: Sources, calls_per_day: int | None) -> str:
    trail = [escape(f"  {shown_place(sources, span)}: {note}").removesuffix(": ") for span, note in finding.trail]
    text = [escape(finding.message), *trail, *remarks(finding, calls_per_day)]
    return _command(_LEVELS[finding.severity], finding.rule, finding.span, text, sources)


def _command(level: str, title: str, span: Span, text: list[str], sources: Sources) -> str:
    line, column, end_line, end_column = region(sources, span)
    properties = {"title": f"prefixlint ({title})", "file": repository_path(span.path), "line": line}
    # GitHub takes columns only within one line.
    properties |= {"col": column, "endColumn": end_column} if end_line == line else {"endLine": end_line}
    pairs = (f"{key}={escape(str(value).translate(_IN_PROPERTY))}" for key, value in properties.items() if value)
    # The log shows the message alone, so it names the place too.
    message = f"{escape(shown_place(sources, span))}: " + "\n".join(text)
    return f"::{level} {','.join(pairs)}::{message.translate(_IN_MESSAGE)}"
