"""The pytest plugin. Every test run imports it, so it loads nothing until the fixture is used."""

import pytest


@pytest.fixture
def prompt_cache(monkeypatch: pytest.MonkeyPatch) -> object:
    """Records what the model SDKs send and answers them offline. End with `prompt_cache.assert_stable()`."""
    # Pytest looks at every name of a plugin, which would load a lazy import too.
    from prefixlint.traffic.fixture.recorder import PromptCache  # noqa: PLC0415

    return PromptCache(monkeypatch)
