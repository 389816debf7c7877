"""The orders in which findings are listed."""

from prefixlint.finding import Finding, Loss
from prefixlint.span import Span


def dollars_per_miss(loss: Loss) -> float | None:
    """What one miss costs beyond a hit, if the model's prices are known."""
    if loss.input_price is None or loss.paid_multiple is None or loss.read_multiple is None:
        return None
    return loss.tokens * (loss.paid_multiple - loss.read_multiple) * loss.input_price / 1_000_000


def by_position(finding: Finding) -> tuple[Span, str, str]:
    return finding.span, finding.rule, finding.message


def by_loss(finding: Finding) -> tuple[float, int, tuple[Span, str, str]]:
    """The costliest miss first, then losses with no price by their size, then findings with no size."""
    loss = finding.loss or Loss(0, "")
    return -(dollars_per_miss(loss) or 0), -loss.tokens, by_position(finding)
