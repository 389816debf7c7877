"""Between a Python file's bytes and its text, keeping the byte order mark and the line endings."""

import io
lazy import tokenize


def decode(data: bytes) -> str:
    return data.decode(_declared(data), "surrogateescape")


def encode(text: str) -> bytes:
    """In the encoding that the text itself declares."""
    return text.encode(_declared(text[:1000].encode("ascii", "ignore")), "replace")


def _declared(data: bytes) -> str:
    try:
        name, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        "".encode(name)
    except SyntaxError, LookupError:
        return "utf-8"  # The parser will name the fault.
    return name.removesuffix("-sig")
