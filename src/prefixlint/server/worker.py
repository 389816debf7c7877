"""The one thread that touches the workspace. The main thread stays free to read edits while a check runs."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

STACK_BYTES = 256 * 2**20
"""The analysis recurses 30,000 deep, and some systems give a thread half a megabyte. Only what is used is paid for."""


class Worker:
    def __init__(self, check: Callable[[], Awaitable[None]]) -> None:
        self._check = check
        self._checking: asyncio.Task[None] | None = None
        self._has_changes = False
        self._thread = ThreadPoolExecutor(1, "analysis")
        usual = threading.stack_size(STACK_BYTES)
        self._thread.submit(int).result()  # The first job starts the thread.
        threading.stack_size(usual)

    def run[Answer](self, job: Callable[[], Answer]) -> Awaitable[Answer]:
        return asyncio.get_running_loop().run_in_executor(self._thread, job)

    def note(self, change: Callable[[], None]) -> None:
        """A check starts at once. The changes that come while it runs share the next, so there is no timer."""
        self.run(change)
        self._has_changes = True
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(self._catch_up())

    async def ask[Answer](self, question: Callable[[], Answer]) -> Answer:
        """Answer once the checks have caught up with the changes."""
        while self._checking and not self._checking.done():
            await asyncio.wait([self._checking])
        return await self.run(question)

    async def _catch_up(self) -> None:
        while self._has_changes:
            self._has_changes = False
            await self._check()
