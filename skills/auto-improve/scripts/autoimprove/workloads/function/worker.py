"""The harness's end of one worker process. It is suspended except while it carries out an order."""

import contextlib
import json
import os
import time
from typing import Any, Self

from autoimprove.process import Cost, OverLimit, system
from autoimprove.process.child import tail
from autoimprove.process.command import describe_exit
from autoimprove.workloads.function import runtimes
from autoimprove.workloads.sandbox import Sandbox

Answer = dict[str, Any]
LONGEST_ANSWER = 32 * 2**20
SHORTEST_WAIT = 0.0005  # seconds off a core that the messages to and fro cannot explain


class Worker:
    def __init__(
        self, sandbox: Sandbox, language: str, seed: int, function: str = "", watch_memory: bool = False
    ) -> None:
        """Starts loading; `receive` waits for that. With no function, this is an input generator."""
        self.sandbox = sandbox
        self.patience: float | None = None  # overrides the sandbox's allowance
        environment = sandbox.environment(seed)
        # The roots are set by `load`, so that the project cannot shadow what the worker itself imports.
        environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
        their_orders, self._orders = os.pipe()
        self._answers, their_answers = os.pipe()
        try:
            role = "caller" if function else "input_generator"
            command = runtimes.worker_command(sandbox.context, language, their_orders, their_answers, role)
            self.child = sandbox.start(command, environment, (their_orders, their_answers), watch_memory)
        finally:
            os.close(their_orders)
            os.close(their_answers)
        root = sandbox.context.frozen.root
        self.send(
            "load",
            function=function,
            keywords=bool(sandbox.context.brief.workload.record),
            roots=[str(folder) for folder in (*sandbox.import_roots(), sandbox.cwd, sandbox.copy.project)],
            copy=str(sandbox.copy.project),
            trees=[str(root)],
            targets=[str(root / name) for name in sandbox.context.original.files],
        )

    def ask(self, do: str, **details: Any) -> Answer:
        self.send(do, **details)
        return self.receive()

    def send(self, do: str, **details: Any) -> None:
        self._step = "workload" if do == "run" else do
        self._limit = self.patience or self.sandbox.allowance(self._step)
        line = json.dumps({"do": do, **details}).encode() + b"\n"
        self._cpu = system.cpu_seconds(self.child.pid)
        self._main, self._queued = system.scheduled_seconds(self.child.pid)
        self._late = system.own_queued_seconds()
        self._began = time.perf_counter()
        self.child.resume()
        with contextlib.suppress(BrokenPipeError):  # `receive` says how it died
            os.write(self._orders, line)

    def receive(self) -> Answer:
        """The answer, with the harness's own reading of what it took under `cost`."""
        line = self._read_line()
        cost = self._stop_clocks()
        try:
            answer: Answer = dict(json.loads(line), cost=cost)
        except (ValueError, TypeError):
            raise self.sandbox.fault("crashed", "it wrote to the worker's own channel") from None
        if "error" in answer:
            raise self.sandbox.fault("crashed", str(answer["error"]))
        if not system.LINUX_TIMING:  # where a worker's own count of its waits leaves out sleeps and locks
            answer["waited"] = cost.own - cost.cpu > SHORTEST_WAIT
        self.sandbox.took(self._step, cost.wall)
        return answer

    def _stop_clocks(self) -> Cost:
        """Queueing is read at once, since stopping adds to it. CPU time is exact only once the worker has stopped."""
        pid = self.child.pid
        wall = time.perf_counter() - self._began
        late = system.own_queued_seconds() - self._late
        queued = max(0.0, system.scheduled_seconds(pid)[1] - self._queued)
        self.child.suspend()
        cpu = system.cpu_seconds(pid) - self._cpu
        main = system.scheduled_seconds(pid)[0] - self._main
        return Cost(wall, cpu, queued, late, helpers=cpu - main if main else 0.0)

    def _read_line(self) -> bytes:
        line, until = b"", time.monotonic() + self._limit
        try:
            while not line.endswith(b"\n") and len(line) < LONGEST_ANSWER:
                chunk = os.read(self._answers, 1 << 16) if self.child.wait(until, self._answers) else b""
                if not chunk:
                    self.child.wait(until)
                    ending = describe_exit(self.child.end()[0])
                    raise self.sandbox.fault(
                        "crashed", f"{tail(self.child.log)}\n(the process ended: {ending})".strip()
                    )
                line += chunk
        except OverLimit as over:
            if over.limit == "time":
                raise self.sandbox.fault("timeout", f"it was stopped after {self._limit:.3g} s") from None
            raise self.sandbox.fault("crashed", str(over)) from None
        return line

    def close(self) -> None:
        self.child.end()
        os.close(self._orders)
        os.close(self._answers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
