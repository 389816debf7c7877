"""Where to start evaluating: request sites, their callers, and the places where prompts are made."""
