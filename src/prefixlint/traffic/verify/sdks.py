"""Sends a probe with its provider's own SDK, and with the body as it was recorded."""

import json
import os
import re
from typing import Any, override
from urllib.parse import urlsplit

from prefixlint.access import check_address
from prefixlint.cache.models import BEDROCK
from prefixlint.errors import UserError
from prefixlint.traffic.logs.wires import CONVERSE, GEMINI, MESSAGES
from prefixlint.traffic.verify.probe import Probe
from prefixlint.traffic.verify.sender import Sender, sdk_named

_OWN_MODELS = frozendict(
    anthropic=re.compile(r"claude-[^@]*$"), openai=re.compile(r"(?:chat)?gpt-(?!oss)|o\d|codex|ft:")
)


def sender_for(probe: Probe, timeout: float) -> Sender:
    if probe.wire is GEMINI:
        return _Gemini(probe, timeout)
    is_boto = probe.request.platform == BEDROCK and (probe.wire is CONVERSE or "anthropic_version" in probe.body)
    return (_Bedrock if is_boto else _AnthropicOrOpenAI)(probe, timeout)


class _AnthropicOrOpenAI(Sender):
    def __init__(self, probe: Probe, timeout: float) -> None:
        super().__init__(probe, timeout)
        name, client = ("anthropic", "Anthropic") if probe.wire is MESSAGES else ("openai", "OpenAI")
        self.key_name, self._sdk = f"{name.upper()}_API_KEY", sdk_named(name, name)
        check_address(variable := f"{name.upper()}_BASE_URL")
        try:
            self._client = getattr(self._sdk, client)(timeout=timeout, max_retries=0)
        except getattr(self._sdk, f"{client}Error"):
            raise self.no_key() from None
        self.host = self._client.base_url.netloc.decode()
        # Many hosts serve these APIs, and a prompt that was meant for one must not go to another by default.
        is_own = _OWN_MODELS[name].match(probe.model) and probe.recorded_host in ("", self.host)
        if not (is_own or os.environ.get(variable)):
            raise UserError(f"this request was not meant for {self.host}; set {variable} to where it should go")
        self.check_keys(self._client.api_key, getattr(self._client, "auth_token", None))
        if not (self.secrets or getattr(self._client, "credentials", None)):
            raise self.no_key()

    @override
    def post(self) -> Any:
        body, sdk = {"model": self.probe.model, **self.probe.body}, self._sdk
        betas = body.pop("betas", None)
        headers = {"anthropic-beta": ",".join(map(str, betas))} if isinstance(betas, list) else {}
        try:
            return self._client.post(self.probe.wire.path, body=body, cast_to=str, options={"headers": headers})
        except sdk.APITimeoutError:
            raise self.timed_out() from None
        except sdk.APIConnectionError:
            raise self.unreachable() from None
        except sdk.APIStatusError as error:
            raise self.refused(error.status_code, error.body) from None


class _Bedrock(Sender):
    key_name = "AWS_BEARER_TOKEN_BEDROCK or your AWS credentials"

    def __init__(self, probe: Probe, timeout: float) -> None:
        super().__init__(probe, timeout)
        boto3, self._errors = sdk_named("boto3", "boto3"), sdk_named("botocore.exceptions", "boto3")
        config = sdk_named("botocore.config", "boto3").Config(
            connect_timeout=timeout, read_timeout=timeout, retries={"total_max_attempts": 1}
        )
        self.check_keys(*map(os.environ.get, ("AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN")))
        try:
            self._client = boto3.Session().client("bedrock-runtime", config=config)
        except self._errors.NoRegionError:
            raise UserError("verify needs a region: set AWS_DEFAULT_REGION") from None
        except self._errors.BotoCoreError, ValueError:
            raise UserError("boto3 cannot use your AWS profile, credentials or endpoint") from None
        self.host = urlsplit(self._client.meta.endpoint_url).netloc.rpartition("@")[2]
        self._body = json.dumps({key: value for key, value in probe.body.items() if key != "modelId"}).encode()
        # As arguments, the images and documents of a recorded body would be encoded a second time.
        self._client.meta.events.register("before-call.*.Converse", lambda params, **_: params.update(body=self._body))

    @override
    def post(self) -> Any:
        errors, model = self._errors, self.probe.model
        try:
            if self.probe.wire is CONVERSE and "schemaVersion" not in self.probe.body:
                return self._client.converse(modelId=model)
            return self._client.invoke_model(modelId=model, body=self._body)["body"].read().decode(errors="replace")
        except errors.ReadTimeoutError:
            raise self.timed_out() from None
        except errors.ConnectionError, errors.HTTPClientError:
            raise self.unreachable() from None
        except errors.ClientError as error:
            raise self.refused(error.response["ResponseMetadata"]["HTTPStatusCode"], error.response["Error"]) from None
        except errors.BotoCoreError:
            raise self.no_key() from None


class _Gemini(Sender):
    key_name = "GEMINI_API_KEY"

    def __init__(self, probe: Probe, timeout: float) -> None:
        super().__init__(probe, timeout)
        self._sdk, self._httpx = sdk_named("google.genai", "google-genai"), sdk_named("httpx2", "httpx2")
        self._auth_error = sdk_named("google.auth.exceptions", "google-genai").GoogleAuthError
        options = {
            "timeout": max(1, round(timeout * 1000)),
            "retry_options": {"attempts": 1},
            "httpx_client": self._httpx.Client(),
            "extra_body": {key: value for key, value in probe.body.items() if key != "model"},
        }
        self.check_keys(*map(os.environ.get, (self.key_name, "GOOGLE_API_KEY")))
        check_address("GOOGLE_GEMINI_BASE_URL")
        try:
            self._client = self._sdk.Client(http_options=options)
        except ValueError, self._auth_error:
            raise self.no_key() from None
        self.host = urlsplit(self._client._api_client._http_options.base_url).netloc.rpartition("@")[2]
        if "aiplatform" in probe.recorded_host and not self._client.vertexai:
            raise UserError(f"this request was not meant for {self.host}; set GOOGLE_GENAI_USE_VERTEXAI=true")

    @override
    def post(self) -> Any:
        try:
            # `extra_body` takes the place of these contents.
            reply = self._client.models.generate_content(model=self.probe.model, contents="-")
        except self._httpx.TimeoutException:
            raise self.timed_out() from None
        except self._httpx.TransportError:
            raise self.unreachable() from None
        except self._sdk.errors.APIError as error:
            raise self.refused(error.code, error.details) from None
        except self._auth_error:
            raise self.no_key() from None
        except ValueError:
            return None
        return reply.model_dump(include={"usage_metadata"})
