"""Sending one request twice, to see whether the provider reads what it wrote."""
