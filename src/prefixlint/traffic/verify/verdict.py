"""What the usage of two equal calls says of the cache."""

from prefixlint.cache.families import FAMILIES
from prefixlint.cache.models import Model
from prefixlint.request import Request
from prefixlint.traffic.logs.usage import Usage


def judge(first: Usage, second: Usage, request: Request, model: Model | None) -> tuple[bool, str]:
    """Whether the cache works, and the words for it."""
    rules, expected = FAMILIES[request.family], first.read + first.written
    if second.read and second.read >= expected:
        return True, f"The cache works: the second call read {second.read:,} of its {second.total:,} input tokens."
    if expected:
        return False, (
            f"The second call should have read {expected:,} tokens, and read {second.read:,}. The two were the same, "
            "so look for a gateway that edits requests or spreads them over several accounts or regions."
        )
    if rules.needs_markers and not any(request.markers()):
        reason = "the request has no marker"
    elif model and model.minimum and (rules.needs_markers or first.total < model.minimum):
        reason = f"the prefix may be under the minimum of {model.minimum:,} tokens, or a gateway drops the markers"
    else:
        reason = "this provider promises no hit, and may need more time or more requests"
    return False, f"Nothing was cached, and both cache fields are zero: {reason}."
