"""Time one command, or compare two, by the same rules as a try."""

import random
from statistics import median
from typing import Any

from autoimprove import process
from autoimprove.errors import Failure
from autoimprove.stats import sequential
from autoimprove.stats.estimate import Pair, estimate, mad
from autoimprove.workloads.stopwatch import Stopwatch


class CommandBenchmark:
    def __init__(self, commands: list[str], warmup: int, timeout: float) -> None:
        self.commands, self.timeout, self.stopwatch = commands, timeout, Stopwatch()
        self.warmup = warmup
        self.stopwatch.warm_up([self._run(command, None) for _ in range(self.warmup) for command in commands])

    def _run(self, command: str, core: int | None) -> process.Cost:
        with process.system.on_core(core):
            result = process.run(command, timeout=self.timeout)
        if not result.ok:
            raise Failure(f"`{command}` failed, so it has no time:\n{result.tail}", "mend the command")
        return result.cost

    def _round(self) -> list[float]:
        core, order = self.stopwatch.pick_core(), random.sample(range(len(self.commands)), len(self.commands))
        seconds = {index: self.stopwatch.seconds(self._run(self.commands[index], core)) for index in order}
        return [seconds[index] for index in sorted(seconds)]

    def describe(self, runs: int) -> dict[str, Any]:
        times = [self._round()[0] for _ in range(runs)]
        figures = {"median": median(times), "mad": mad(times), "min": min(times), "max": max(times)}
        return {**figures, "runs": runs, "warmup": self.warmup}

    def compare(self, min_gain: float) -> dict[str, Any]:
        rule = sequential.Rule(min_gain)
        pairs: list[Pair] = []
        forward = backward = None
        while "better" not in (forward, backward) and not (forward and backward):
            pairs.append(Pair(*self._round()))
            if len(pairs) >= sequential.BAND_PAIRS:
                forward = sequential.decide(pairs, rule)
                backward = sequential.decide([Pair(pair.after, pair.before) for pair in pairs], rule)
        verdict = "better" if forward == "better" else "worse" if backward == "better" else "unsure"
        return {"verdict": verdict, **estimate(pairs, level=0.99)._asdict(), "pairs": len(pairs)}
