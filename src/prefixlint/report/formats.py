"""The output formats by name."""

lazy from prefixlint.check import Result
lazy from prefixlint.report.github import render_github
lazy from prefixlint.report.gitlab import render_gitlab
lazy from prefixlint.report.json import render_json
lazy from prefixlint.report.sarif import render_sarif
lazy from prefixlint.report.text import render_concise, render_full

FORMATS = ("full", "concise", "json", "github", "gitlab", "sarif")


def render(result: Result, output_format: str, *, calls_per_day: int | None = None, quiet: bool = False) -> str:
    match output_format:
        case "concise":
            return render_concise(result, quiet=quiet)
        case "json":
            return render_json(result, calls_per_day=calls_per_day)
        case "github":
            return render_github(result, calls_per_day=calls_per_day, quiet=quiet)
        case "gitlab":
            return render_gitlab(result)
        case "sarif":
            return render_sarif(result, calls_per_day=calls_per_day)
        case _:
            return render_full(result, calls_per_day=calls_per_day, quiet=quiet)
