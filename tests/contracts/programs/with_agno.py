from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.models.anthropic import Claude, SystemPromptBlock
from agno.models.openai import OpenAIChat


def look(name: str) -> str:
    """Look something up."""
    return name


def find(name: str) -> str:
    """Find something."""
    return name


def case_system_text():
    Agent(
        model=Claude(cache_system_prompt=True),
        description="A clerk.",
        role="Filing.",
        instructions=["Be brief.", "Serve {shop}."],
        dependencies={"shop": lambda: "the depot"},
        expected_output="A line.",
        additional_context="Context.",
        markdown=True,
        add_datetime_to_context=True,
    ).run("Why?")


def case_session_state():
    model = Claude(cache_system_prompt=True)
    Agent(model=model, instructions="Rules.", session_state={"n": 1}, add_session_state_to_context=True).run("Why?")


def case_tools_and_blocks():
    blocks = [SystemPromptBlock(text="More."), SystemPromptBlock(text="Late.", cache=False)]
    model = Claude(cache_system_prompt=True, extended_cache_time=True, cache_tools=True, system_prompt_blocks=blocks)
    Agent(model=model, system_message="Rules.", add_datetime_to_context=True, tools=[look, find]).run("Why?")


def case_history():
    model = Claude(request_params={"cache_control": {"type": "ephemeral"}})
    agent = Agent(model=model, db=InMemoryDb(), add_history_to_context=True, num_history_runs=1)
    agent.run("Why?")
    agent.run("How?")
    agent.run("When?")


def case_openai():
    Agent(model=OpenAIChat(id="gpt-4.1"), instructions=lambda: "Rules.").run("Why?")
