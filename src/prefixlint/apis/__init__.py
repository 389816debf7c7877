"""One module for each SDK or framework. It says what its calls look like, and turns each into a `Request`."""

from prefixlint.apis import anthropic, http, litellm, openai

__all__ = ["anthropic", "http", "litellm", "openai"]
