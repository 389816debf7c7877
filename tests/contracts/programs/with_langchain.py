from datetime import datetime

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, dynamic_prompt
from langchain.chat_models import init_chat_model
from langchain_anthropic import ChatAnthropic
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_aws import ChatBedrockConverse
from langchain_core.chat_history import InMemoryChatMessageHistory
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, trim_messages
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, FewShotPromptTemplate, MessagesPlaceholder, PromptTemplate
from langchain_core.runnables import RunnablePassthrough
from langchain_core.tools import tool
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import create_react_agent

MARK = {"type": "ephemeral"}
RULES = SystemMessage([{"type": "text", "text": "Rules {as} is.", "cache_control": MARK}])
CHAT = [SystemMessage("Rules."), HumanMessage("Why?"), AIMessage("Because."), HumanMessage("How?")]
THREAD = {"configurable": {"thread_id": "1"}}
claude = ChatAnthropic(model="claude-sonnet-4-6")


@tool
def look(name: str) -> str:
    """Look something up."""
    return name


@dynamic_prompt
def timed(request):
    return f"It is {datetime.now()}."


def case_blocks():
    claude.invoke([RULES, ("user", "Why?")], cache_control=MARK)


def case_marker_on_a_message():
    first = SystemMessage("Rules.", additional_kwargs={"cache_control": MARK})
    claude.invoke([first, {"role": "user", "content": "Why?", "cache_control": MARK}])


def case_bind_then_tools():
    claude.bind(cache_control=MARK).bind_tools([look]).invoke(CHAT)


def case_tools_then_bind():
    claude.bind_tools([look]).bind(cache_control=MARK).invoke(CHAT)


def case_marked_tool():
    @tool(extras={"cache_control": MARK})
    def find(name: str) -> str:
        """Find something."""
        return name

    init_chat_model("anthropic:claude-sonnet-4-6", model_kwargs={"cache_control": MARK}).bind_tools([find]).invoke("Hi")


def case_template():
    block = {"type": "text", "text": "{{At}} {now}, {place}.", "cache_control": MARK}
    template = ChatPromptTemplate([RULES, ("system", [block]), MessagesPlaceholder("past"), ("human", "{question}")])
    given = {"question": RunnablePassthrough(), "past": lambda _: CHAT[1:3]}
    (given | template.partial(now=lambda: "noon", place="home") | claude | StrOutputParser()).invoke("When?")


def case_trimming():
    claude.invoke(trim_messages(CHAT, max_tokens=2, token_counter=len, include_system=True, start_on="human"))


def case_caching_middleware():
    middleware = [timed, AnthropicPromptCachingMiddleware(ttl="1h")]
    create_agent(claude, [look], middleware=middleware).invoke({"messages": [("user", "Why?")]})


def case_prompt_after_the_caching_middleware():
    middleware = [AnthropicPromptCachingMiddleware(), timed]
    create_agent(claude, system_prompt="Rules.", middleware=middleware).invoke({"messages": "Why?"})


def case_too_few_messages():
    middleware = [AnthropicPromptCachingMiddleware(min_messages_to_cache=3)]
    agent = create_agent(claude, system_prompt="Rules.", middleware=middleware, checkpointer=InMemorySaver())
    agent.invoke({"messages": "Why?"}, THREAD)
    agent.invoke({"messages": "How?"}, THREAD)


def case_own_middleware():
    class Note(AgentMiddleware):
        def wrap_model_call(self, request, handler):
            blocks = [*request.system_message.content_blocks, {"type": "text", "text": "Note."}]
            return handler(request.override(system_message=SystemMessage(blocks)))

    middleware = [Note(), AnthropicPromptCachingMiddleware()]
    create_agent("claude-sonnet-4-6", system_prompt="Rules.", middleware=middleware).invoke({"messages": "Why?"})


def case_bound_marker_in_an_agent():
    create_agent(claude.bind(cache_control=MARK), [look]).invoke({"messages": "Why?"})


def case_react_agent():
    create_react_agent(claude, [look], prompt=RULES).invoke({"messages": "Why?"})


def case_graph():
    def answer(state):
        return {"messages": [claude.invoke([RULES, *state["messages"]])]}

    builder = StateGraph(MessagesState)
    builder.add_node(answer)
    builder.add_edge(START, "answer")
    graph = builder.compile(checkpointer=InMemorySaver())
    graph.invoke({"messages": [("user", "Why?")]}, THREAD)
    graph.invoke({"messages": [("user", "How?")]}, THREAD)


def case_converse_points():
    system = SystemMessage([{"type": "text", "text": "Rules."}, ChatBedrockConverse.create_cache_point()])
    ChatBedrockConverse(model="us.anthropic.claude-sonnet-4-6").invoke([system, *CHAT[1:]])


def case_converse_switch():
    ChatBedrockConverse(model="us.anthropic.claude-sonnet-4-6").bind_tools([look]).invoke(CHAT, cache_control=MARK)


def case_openai():
    ChatOpenAI(model="gpt-4.1").bind_tools([look]).invoke(CHAT)


def case_gemini():
    ChatGoogleGenerativeAI(model="gemini-2.5-flash").invoke(CHAT)


def case_examples():
    example = PromptTemplate.from_template("Say {word}.")
    examples = [{"word": "yes"}, {"word": "no"}]
    prompt = FewShotPromptTemplate(prefix="Rules.", examples=examples, example_prompt=example, suffix="{asked}")
    (prompt | claude).invoke({"asked": "Why?"})


def case_message_history():
    history = InMemoryChatMessageHistory()
    history.add_user_message("Why?")
    history.add_ai_message("Because.")
    history.add_user_message("How?")
    claude.invoke([RULES, *history.messages])
