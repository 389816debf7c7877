"""What can be told of the client object that a method is called on."""

from prefixlint.evaluate.values import MISSING, Missing, Unknown, Value


def client_option(method: Unknown, *names: str) -> Value | Missing:
    """An argument that the client was made with, such as `base_url`."""
    link: Unknown | None = method
    while link is not None:
        if link.made_by is not None:
            for name in names:
                if (value := link.made_by.find(None, name)) is not MISSING:
                    return value
            link = next((arg for arg in link.made_by.args if type(arg) is Unknown and arg.made_by), link.parent)
        else:
            link = link.parent
    return MISSING


def spelled(value: Value | Missing) -> str:
    """The known parts of a string, such as a URL."""
    return "".join(part.text or "" for part in getattr(value, "parts", ()))
