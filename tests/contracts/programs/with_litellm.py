import litellm

MODEL = "anthropic/claude-sonnet-4-6"
MARK = {"type": "ephemeral"}
CHAT = [
    {"role": "system", "content": "Rules."},
    {"role": "user", "content": "Why?"},
    {"role": "assistant", "content": "Because."},
    {"role": "user", "content": "How?"},
]


def case_marker_on_a_message():
    litellm.completion(MODEL, [CHAT[0] | {"cache_control": MARK}, *CHAT[1:]])


def case_marker_beside_list_content():
    system = {"role": "system", "content": [{"type": "text", "text": "Rules."}], "cache_control": MARK}
    litellm.completion(MODEL, [system, *CHAT[1:]])


def case_injection_by_role():
    litellm.completion(MODEL, CHAT, cache_control_injection_points=[{"location": "message", "role": "user"}])


def case_injection_by_index():
    point = {"location": "message", "index": -1, "control": MARK | {"ttl": "1h"}}
    litellm.completion(MODEL, CHAT, cache_control_injection_points=[point])


def case_switch():
    litellm.completion(MODEL, CHAT, enable_prompt_caching=True)


def case_bedrock():
    litellm.completion("bedrock/us.anthropic.claude-sonnet-4-6", [CHAT[0] | {"cache_control": MARK}, *CHAT[1:]])


def case_router():
    own = {"model": MODEL, "cache_control_injection_points": [{"location": "message", "role": "system"}]}
    litellm.Router([{"model_name": "main", "litellm_params": own}]).completion("main", CHAT)
