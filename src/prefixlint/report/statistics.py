"""`--statistics`: how many findings each rule has."""

import json
from collections import Counter

from prefixlint.report.text import render_closing
from prefixlint.result import Result


def render_statistics(result: Result, *, as_json: bool, quiet: bool) -> str:
    counts = sorted(Counter(finding.rule for finding in result.findings).items(), key=lambda row: (-row[1], row[0]))
    if as_json:
        return json.dumps([{"rule": rule, "count": count} for rule, count in counts], indent=2) + "\n"
    width = len(str(counts[0][1])) if counts else 0
    return "".join(f"{count:>{width}}  {rule}\n" for rule, count in counts) + render_closing(result, quiet=quiet)
