"""Compares the requests of a run, to find what changes between them and how much text is lost to it."""
