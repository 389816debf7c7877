"""Requests that were really sent: reading them, replaying them through the cache model, and sending one again."""
