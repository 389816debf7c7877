"""From the bytes of a log to a `Request` and the usage that was reported for it."""
