"""Functions whose result changes only when their arguments do."""

from prefixlint.evaluate.arguments import Call
from prefixlint.evaluate.frames import Place
from prefixlint.evaluate.printing import to_text
from prefixlint.evaluate.registry import model
from prefixlint.evaluate.symbols import derived
from prefixlint.evaluate.values import Native, Unknown, Value

_DIGESTS = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3_256", "blake2b", "blake2s", "new")


@model(
    *("uuid.uuid3", "uuid.uuid5", "uuid.UUID", "zlib.crc32", "binascii.hexlify", "hex"),
    *("base64.b64encode", "base64.standard_b64encode", "base64.urlsafe_b64encode", "base64.b32encode"),
    *("urllib.parse.urlencode", "urllib.parse.quote", "urllib.parse.quote_plus", "urllib.parse.urljoin"),
    *("hmac.digest", "jwt.encode", "shlex.quote", "shlex.join", "tabulate.tabulate"),
)
def _pure(call: Call) -> Value:
    return call.derived()


@model("html.escape", "xml.sax.saxutils.escape", "markupsafe.escape")
def _escape(call: Call) -> Value:
    """Escaping changes few characters, and nothing that matters here."""
    value = call.get(0)
    return value if type(value) is Unknown else to_text(value, call.place)


class Digest(Native):
    def __init__(self, inputs: list[Value]) -> None:
        self.inputs = inputs

    def method_update(self, call: Call) -> Value:
        self.inputs.append(call.get(0))
        return None

    def method_hexdigest(self, call: Call) -> Value:
        return derived("digest", self.inputs, call.span, "str")

    method_digest = method_hexdigest

    def field_name(self, place: Place) -> Value:
        return place.unknown()


@model("hmac.new", *(f"hashlib.{name}" for name in _DIGESTS))
def _digest(call: Call) -> Value:
    return Digest(call.values)
