from agents import Agent, Runner, SQLiteSession, function_tool


@function_tool
def look(name: str) -> str:
    """Look something up."""
    return name


def case_instructions_function():
    agent = Agent("Helper", instructions=lambda wrapper, agent: f"{agent.name} for {wrapper.context}.", tools=[look])
    Runner.run_sync(agent, "Why?", context="Ada")


def case_breakpoint_in_the_input():
    part = {"type": "input_text", "text": "Rules.", "prompt_cache_breakpoint": {"mode": "explicit"}}
    Runner.run_sync(Agent("Helper"), [{"role": "developer", "content": [part]}, {"role": "user", "content": "Why?"}])


def case_session():
    agent, session = Agent("Helper", instructions="Rules.", model="gpt-4.1"), SQLiteSession("1")
    Runner.run_sync(agent, "Why?", session=session)
    Runner.run_sync(agent, "How?", session=session)


def case_history_by_hand():
    agent = Agent("Helper", instructions="Rules.")
    Runner.run_sync(agent, [*Runner.run_sync(agent, "Why?").to_input_list(), {"role": "user", "content": "How?"}])
