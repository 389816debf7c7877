"""A replay as text, as JSON and as a page."""
