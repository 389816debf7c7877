"""Jinja. Its own parser reads a template, and the tree is walked with the evaluator's values: nothing is compiled."""

from prefixlint.libraries.jinja.environments import render

__all__ = ["render"]
