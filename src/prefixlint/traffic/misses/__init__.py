"""Which earlier request each one follows, and why it could not read what that one wrote."""
