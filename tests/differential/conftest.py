import json
import os
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def run_for_real():
    """Run a program in one of several processes, each with a hash seed and a clock of its own."""
    with ExitStack() as processes:

        @cache
        def process(number):
            command = [sys.executable, "-S", Path(__file__).with_name("for_real.py"), str(number)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            environment = os.environ | {"PYTHONHASHSEED": str(number)}
            return processes.enter_context(subprocess.Popen(command, env=environment, **pipes))

        def run_for_real(program, number):
            print(json.dumps(program), file=process(number).stdin, flush=True)
            return json.loads(process(number).stdout.readline())

        yield run_for_real
