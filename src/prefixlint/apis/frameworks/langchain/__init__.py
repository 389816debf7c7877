"""LangChain and LangGraph."""

from prefixlint.apis.frameworks.langchain import agents, chains, graphs, prompts

__all__ = ["agents", "chains", "graphs", "prompts"]
