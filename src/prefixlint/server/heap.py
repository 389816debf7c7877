"""Collects garbage between checks, and never searches the syntax trees and values of a whole project."""

import gc
import sys

IDLE_SLACK = 100_000
"""In blocks, so some 10 MB. The heap may grow by this much before it is worth a search."""
BUSY_SLACK = 500_000
"""The same while the user types, when a search would hold up the next diagnostics."""


class Collector:
    def __init__(self) -> None:
        gc.disable()
        self._blocks = sys.getallocatedblocks()

    def set_aside(self) -> None:
        """After a project is opened. What edits later drop of it stays until the next time, which is a fixed amount."""
        gc.unfreeze()
        gc.collect()
        gc.freeze()
        self._blocks = sys.getallocatedblocks()

    def sweep(self, slack: int) -> None:
        """It searches only what edits have made."""
        if sys.getallocatedblocks() > self._blocks + slack:
            gc.collect()
            self._blocks = sys.getallocatedblocks()
