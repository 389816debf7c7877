"""The orders in which findings are listed."""

from prefixlint.finding import Finding, Loss, Severity
from prefixlint.span import Span

_USUAL_PRICE = 3.0
_USUAL_READ = 0.1
"""These stand in for an unknown model's, so that its losses can be ranked. They are never shown."""


def dollars_per_miss(loss: Loss) -> float | None:
    """What one miss costs beyond a hit, if the model's prices are known."""
    if loss.input_price is None or loss.paid_multiple is None or loss.read_multiple is None:
        return None
    return loss.tokens * (loss.paid_multiple - loss.read_multiple) * loss.input_price / 1_000_000


def by_position(finding: Finding) -> tuple[Span, str, str]:
    return finding.span, finding.rule, finding.message


def by_loss(finding: Finding) -> tuple[float, int, tuple[Span, str, str]]:
    """By what a miss costs, times how often it happens. Findings with no size come last, the gravest first."""
    loss = finding.loss or Loss(0, "")
    price = _USUAL_PRICE if loss.input_price is None else loss.input_price
    surcharge = (loss.paid_multiple or 1) - (_USUAL_READ if loss.read_multiple is None else loss.read_multiple)
    return -loss.tokens * surcharge * price * loss.share, list(Severity).index(finding.severity), by_position(finding)
