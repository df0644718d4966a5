"""Searches that find the same on any machine: the seeds are fixed, and the limits count inputs."""

import contextlib
import os
import random
from types import SimpleNamespace

import pytest

from autoimprove.workloads import context
from autoimprove.workloads.search import commands, functions, traced_function
from autoimprove.workloads.search.engine import SearchLimit

SEEDS = random.Random()
NEVER = 999  # seconds


@contextlib.contextmanager
def repeatable():
    run = traced_function.TracedFunction._run

    def untimed(*given):
        return [call._replace(seconds=0.0) for call in run(*given)]

    SEEDS.seed(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(context, "os", SimpleNamespace(path=os.path, urandom=SEEDS.randbytes))
        patch.setattr(traced_function.TracedFunction, "_run", untimed)
        patch.setattr(traced_function, "CALL_LIMIT", 5.0)
        patch.setattr(functions, "AT_START", SearchLimit(4000, NEVER))
        patch.setattr(functions, "AT_KEEP", SearchLimit(800, NEVER))
        patch.setattr(functions, "GENERATED_SECONDS", NEVER)
        patch.setattr(commands, "SECONDS", NEVER)
        yield
