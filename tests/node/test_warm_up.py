from autoimprove.workloads.function import jit

# Each call waits for the CPU clock, so its cost does not depend on the machine's speed.
SLOW_AT_FIRST = """
let calls = 0;
const cpu = () => Object.values(process.cpuUsage()).reduce((a, b) => a + b);
export function work(numbers) {
  for (const until = cpu() + (COST); cpu() < until; );
  return numbers.length;
}
"""


def test_a_function_is_timed_after_its_time_per_call_has_levelled_off(bench):
    bench.start(SLOW_AT_FIRST.replace("COST", "calls++ < 200 ? 1000 : 200"))
    assert bench.workload.learn_warm_up() == []
    assert bench.workload.context.calibration.warm_up.get().calls >= 200
    assert bench.trial(calls=10, slices=5).values["time"].before < 600e-6


def test_a_time_per_call_that_keeps_falling_is_said_to(bench, monkeypatch):
    monkeypatch.setattr(jit, "MOST_SECONDS", 0.5)
    bench.start(SLOW_AT_FIRST.replace("COST", "100_000 / ++calls"))
    assert bench.workload.learn_warm_up() == [jit.NOT_LEVEL]


def test_a_burst_of_compiling_after_a_level_stretch_counts_as_cold():
    assert jit.cold_calls({100: 25.0, 200: 9.0, 300: 70.0, 450: 7.0, 700: 7.5, 1000: 6.5}) == 300
