"""The rules. Each has a Markdown page beside its code."""
