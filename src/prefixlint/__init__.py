"""Find the code that breaks LLM prompt caching, without running it."""

__version__ = "0.1.0"
