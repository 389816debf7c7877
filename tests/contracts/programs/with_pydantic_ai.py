from datetime import datetime

from pydantic_ai import Agent, CachePoint
from pydantic_ai.capabilities import ProcessHistory
from pydantic_ai.messages import ModelRequest, UserPromptPart

MODEL = "anthropic:claude-sonnet-4-5"


def look(name: str) -> str:
    """Look something up."""
    return name


def now():
    return f"It is {datetime.now()}."


def case_portable_switch():
    Agent(MODEL, instructions=[now, "Rules."], tools=[look], model_settings={"cache": True}).run_sync("Why?")


def case_system_prompt_function():
    agent = Agent(MODEL, instructions="Rules.", model_settings={"anthropic_cache_instructions": "1h"})
    agent.system_prompt(now)
    agent.run_sync("Why?")


def case_cache_point():
    Agent(MODEL).run_sync(["Report.", CachePoint(), "Why?"])


def case_history():
    agent = Agent(MODEL, system_prompt="Rules.", model_settings={"anthropic_cache_messages": True})
    agent.run_sync("How?", message_history=agent.run_sync("Why?").all_messages())


def case_history_hook_is_stored():
    def stamp(messages):
        return [*messages, ModelRequest([UserPromptPart(now())])]

    agent = Agent(MODEL, capabilities=[ProcessHistory(stamp)], model_settings={"anthropic_cache": True})
    agent.run_sync("How?", message_history=agent.run_sync("Why?").all_messages())


def case_only_functions():
    settings = {"anthropic_cache_instructions": True}
    Agent("anthropic:claude-opus-5", instructions=lambda: "Rules.", model_settings=settings).run_sync("Why?")
