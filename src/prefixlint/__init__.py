"""Find the code that breaks LLM prompt caching, without running it."""
