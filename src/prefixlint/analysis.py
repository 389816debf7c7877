"""From a project to its findings: find the requests, run the roads to them, and ask each rule."""

import gc
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

import prefixlint.apis
import prefixlint.libraries
from prefixlint.cache.models import ModelTable
from prefixlint.cache.tokens import TokenCounter
from prefixlint.discover.callers import Callers
from prefixlint.discover.leads import find_leads
from prefixlint.discover.links import Links
from prefixlint.discover.prompts import PROMPT_WORDS
from prefixlint.discover.runs import Runner
from prefixlint.discover.search import Search
from prefixlint.discover.sites import find_sites
from prefixlint.discover.tracing import Tracer
from prefixlint.evaluate.values import DECLARED_STABLE
from prefixlint.finding import Finding, InternalError, RequestSite, Skipped
from prefixlint.project.project import Project
from prefixlint.request import Request, Section, Trace
from prefixlint.rules.judge import judge
from prefixlint.span import Span
lazy from prefixlint.project.islands import islands

_MODEL_WORDS = (b"openai", b"anthropic", b"litellm", b"langchain", b"genai", b"claude")
"""In a project with none of these, `system=` and `tools=` mean something else."""
_LLM = re.compile(rb"llms?(?![a-z])")
"""One more such word, but not as it stands in `fullmatch`."""
_PROMPTS = (Section.SYSTEM, Section.TOOLS)
_BYTES_PER_LOOKING_STEP = 400
WHOLE_BYTES = 32_000_000
"""Past this much code, packages that no import joins are checked in turn, so that their syntax trees can be freed."""
_WORTH_COLLECTING = 1_000_000
RECURSION_LIMIT = 30_000
"""The evaluator recurses as deeply as the checked code nests, in each of the calls that it is inside."""


@dataclass
class Analysis:
    findings: list[Finding]
    sites: list[RequestSite]
    errors: list[InternalError]
    traces: list[Trace]
    skipped: set[Skipped] = field(default_factory=set)
    """Prompts, data files and templates that cannot be decoded or parsed."""

    def add(self, other: Analysis) -> None:
        self.findings += other.findings
        self.sites += other.sites
        self.errors += other.errors
        self.traces += other.traces
        self.skipped |= other.skipped


def analyse(
    project: Project, table: ModelTable, counter: TokenCounter, progress: Callable[[int, int], None] | None = None
) -> Analysis:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    if project.size <= WHOLE_BYTES or not _uses_models(project):
        return _analyse_whole(project, table, counter, progress)

    def analyse_island(paths: tuple[str, ...]) -> Analysis:
        with project.part(paths) as part:
            return _analyse_whole(part, table, counter, progress)

    whole = Analysis([], [], [], [])
    for paths in islands(project):
        whole.add(project.memory.recall(paths, partial(analyse_island, paths)))
        if sum(len(project.contents[path]) for path in paths) > _WORTH_COLLECTING:
            gc.collect()
    return whole


def _uses_models(project: Project) -> bool:
    project.search_for([*_MODEL_WORDS, b"llm"])
    says_llm = (project.recall_of(path, _LLM, _LLM.search) for path in project.mentioning(b"llm"))
    return any(map(project.mentioning, _MODEL_WORDS)) or any(says_llm)


def _analyse_whole(
    project: Project, table: ModelTable, counter: TokenCounter, progress: Callable[[int, int], None] | None
) -> Analysis:
    prefixlint.apis.load(project, (*PROMPT_WORDS, *_MODEL_WORDS, b"llm"))
    runner, callers = Runner(project), Callers(project)
    uses_models = _uses_models(project)
    with runner.ahead(
        [(find_leads, section) for section in _PROMPTS if uses_models], steps=project.size // _BYTES_PER_LOOKING_STEP
    ):
        search = Search(runner, callers, find_sites(project))
        traces = Tracer(runner, callers).trace(search.roots, progress)
        sections = _PROMPTS[::-1] if search.nodes or uses_models else ()
        leads = [lead for section in sections for lead in runner.recall(find_leads, section)]
    requests = [*(node.request for node in search.nodes), *(request for trace in traces for request in trace.requests)]
    traces = [*traces, *Links(runner, callers, search.nodes, traces).traces(leads)]
    return Analysis(judge(traces, table, counter), _summarise(requests, traces), runner.errors, traces, runner.skipped)


def _summarise(requests: Iterable[Request], traces: list[Trace]) -> list[RequestSite]:
    by_site: dict[Span, list[Request]] = {}
    for request in requests:
        by_site.setdefault(request.span, []).append(request)
    final: dict[Span, list[Request]] = {}
    for request in (request for trace in traces for request in trace.requests if not request.is_linked):
        final.setdefault(request.span, []).append(request)
    return [
        RequestSite(
            span,
            sent[0].api,
            tuple(sorted({request.model for request in final.get(span, sent) if request.model})),
            max(len(request.own_markers()) for request in sent),
            span in final and all(map(_is_understood, final[span])),
        )
        for span, sent in by_site.items()
    ]


def _is_understood(request: Request) -> bool:
    """What a user asks is never known. The tools, the system text and the model can be."""
    shared = (block for block in request.blocks if block.section is not Section.MESSAGES)
    parts = (part for block in shared for part in block.parts)
    is_text_known = all(part.text is not None or part.origins or part.reason == DECLARED_STABLE for part in parts)
    return is_text_known and request.is_certain and request.model is not None
