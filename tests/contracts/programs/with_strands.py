from strands import Agent, tool
from strands.agent.conversation_manager import SlidingWindowConversationManager
from strands.models import BedrockModel, CacheConfig
from strands.models.anthropic import AnthropicModel

CLAUDE = {"model_id": "claude-sonnet-4-6", "max_tokens": 9}
POINT = {"cachePoint": {"type": "default"}}


@tool
def look(name: str) -> str:
    """Look something up."""
    return name


def case_config():
    model = AnthropicModel(**CLAUDE, cache_config=CacheConfig(system_prompt_ttl="1h"))
    Agent(model, tools=[look], system_prompt="Rules.")("Why?")


def case_own_point():
    model = AnthropicModel(**CLAUDE, cache_config=CacheConfig(messages_ttl=False))
    Agent(model, system_prompt=[{"text": "Rules."}, POINT, {"text": "More."}])("Why?")


def case_claudes_spelling():
    Agent(AnthropicModel(**CLAUDE), system_prompt=[{"text": "Rules.", "cache_control": {"type": "ephemeral"}}])("Why?")


def case_window():
    model = AnthropicModel(**CLAUDE, cache_config=CacheConfig())
    agent = Agent(model, conversation_manager=SlidingWindowConversationManager(window_size=2))
    agent([{"text": "Report."}, POINT, {"text": "Why?"}])
    agent("How?")
    agent("When?")


def case_bedrock():
    model = BedrockModel(streaming=False, cache_config=CacheConfig(ttl="1h"))
    Agent(model, tools=[look], system_prompt="Rules.")("Why?")


def case_bedrocks_older_switches():
    model = BedrockModel(streaming=False, cache_prompt="default", cache_tools="default")
    Agent(model, tools=[look], system_prompt="Rules.")("Why?")
