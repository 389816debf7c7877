"""Collects garbage between checks, and never searches the syntax trees and values of a whole project."""

import gc
import sys

SLACK_BLOCKS = 100_000
"""Some 10 MB. The heap may grow by this much before it is worth a search."""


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

    def sweep(self) -> None:
        """After an edit. It searches only what edits have made."""
        if sys.getallocatedblocks() > self._blocks + SLACK_BLOCKS:
            gc.collect()
            self._blocks = sys.getallocatedblocks()
