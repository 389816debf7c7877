"""Runs the checked program in the abstract: one path at a time, with symbols for what cannot be known."""
