import json
import os

import anthropic
import boto3
import httpx
import openai
import requests
from google import genai
from google.genai import types

MARK = {"type": "ephemeral"}
POINT = {"cachePoint": {"type": "default"}}
QUESTION = [{"role": "user", "content": "Why?"}]
BODY = {
    "max_tokens": 9,
    "messages": QUESTION,
    "system": [{"type": "text", "text": "Rules.", "cache_control": MARK}, {"type": "text", "text": "More."}],
    "tools": [{"name": "look", "input_schema": {"type": "object"}, "cache_control": MARK | {"ttl": "1h"}}],
}


def case_anthropic():
    anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", cache_control=MARK, **BODY)


def case_anthropic_on_bedrock():
    anthropic.AnthropicBedrock().messages.create(model="us.anthropic.claude-sonnet-4-6", **BODY)


def case_anthropic_on_vertex():
    client = anthropic.AnthropicVertex(project_id="p", region="global", access_token="dummy")
    client.messages.create(model="claude-haiku-4-5@20251001", cache_control=MARK, **BODY)


def case_httpx():
    httpx.post(os.environ["RECORDER"] + "/v1/messages", json={"model": "claude-sonnet-4-6", **BODY})


def case_requests():
    body = {"model": "gpt-4.1", "messages": [{"role": "system", "content": "Rules."}, *QUESTION]}
    requests.post(os.environ["RECORDER"] + "/chat/completions", data=json.dumps(body))


def case_converse():
    tool = {"toolSpec": {"name": "look", "inputSchema": {"json": {"type": "object"}}}}
    boto3.client("bedrock-runtime").converse(
        modelId="us.anthropic.claude-sonnet-4-6",
        messages=[{"role": "user", "content": [{"text": "Report."}, POINT, {"text": "Why?"}]}],
        system=[{"text": "Rules."}, POINT, {"text": "More."}],
        toolConfig={"tools": [tool, {"cachePoint": {"type": "default", "ttl": "1h"}}]},
    )


def case_invoke_model():
    body = json.dumps({"anthropic_version": "bedrock-2023-05-31", **BODY})
    boto3.client("bedrock-runtime").invoke_model(modelId="us.anthropic.claude-sonnet-4-6", body=body)


def case_openai_chat():
    part = {"type": "text", "text": "Rules.", "prompt_cache_breakpoint": {"mode": "explicit"}}
    messages = [{"role": "developer", "content": [part]}, *QUESTION]
    openai.OpenAI().chat.completions.create(model="gpt-5.6-terra", messages=messages)


def case_openai_responses():
    openai.OpenAI().responses.create(model="gpt-5.1", input="Why?", instructions="Rules.")


def case_claude_through_a_gateway():
    messages = [{"role": "system", "content": BODY["system"]}, *QUESTION]
    client = openai.OpenAI(base_url=os.environ["RECORDER"])
    client.chat.completions.create(model="anthropic/claude-sonnet-5.5", messages=messages)


def case_gemini():
    client, config = genai.Client(), types.GenerateContentConfig(system_instruction="Rules.")
    contents = ["Report.", types.Part.from_text(text="Why?")]
    client.models.generate_content(model="gemini-2.5-flash", contents=contents, config=config)


def case_gemini_chat():
    client = genai.Client()
    chat = client.chats.create(model="gemini-2.5-flash", config={"system_instruction": "Rules."})
    chat.send_message("Why?")
    chat.send_message("How?")


def case_gemini_cache():
    client, config = genai.Client(), {"system_instruction": "Rules.", "contents": ["Report."], "ttl": "60s"}
    client.caches.create(model="gemini-2.5-flash", config=config)
