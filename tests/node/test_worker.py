"""Calling JavaScript: what is checked, what is on the clock, and what a rejection says."""

import pytest

from autoimprove.errors import Failure
from autoimprove.process import system

SUM = "export const work = (numbers) => numbers.reduce((a, b) => a + b, 0);"
LIST = "export const work = (numbers) => [numbers.length];"
BURN = "const burn = () => { for (const from = process.cpuUsage(); process.cpuUsage(from).user < 8000; ); };\n"


def test_a_wrong_result_comes_with_a_small_input(bench):
    rejection = bench.start(SUM).rejection(SUM.replace("a + b", "a + Math.min(b, 50)"))
    assert rejection.reason == "incorrect"
    given, expected, got = rejection.why.splitlines()
    assert given.count(",") < 3 and expected.startswith("expected: ") and got.startswith("got: ")


def test_changed_arguments_crashes_and_endless_promises_are_rejected(bench):
    bench.start(SUM)
    assert "the arguments" in bench.rejection(SUM.replace("numbers.reduce", "numbers.sort().reduce")).why
    crash = bench.rejection("\nexport function work(numbers) { return numbers.no.such; }")
    assert crash.reason == "crashed" and "TypeError" in crash.why and "(work.mjs:2:" in crash.why
    assert "node.mjs" not in crash.why
    assert "nothing will ever settle" in bench.rejection("export const work = () => new Promise(() => {});").why
    assert "work.mjs:2" in bench.rejection("\nexport const work = ) 1;").why
    assert "exports no function `work`; it exports: walk" in bench.rejection("export const walk = 1;").why


def test_errors_compare_also_inside_promises_and_generators(bench):
    source = "export async function* work(numbers) { yield numbers[0]; await null; throw new RangeError('a'); }"
    assert "oracle.ignore: [messages]" in bench.start(source).rejection(source.replace("'a'", "'other words'")).why
    assert "raises TypeError" in bench.rejection(source.replace("Range", "Type")).why
    assert bench.rejection(source.replace("async ", "").replace("await ", "")).reason == "incorrect"


def test_a_rejected_promise_is_a_crash_unless_it_is_part_of_the_result(bench):
    bench.start("export const work = () => [Promise.reject(new Error('kept'))];").trial()
    stray = "export const work = () => (Promise.reject(new Error('lost')), [Promise.reject(new Error('kept'))]);"
    assert "Error: lost" in bench.rejection(stray).why


def test_both_sides_draw_the_same_random_numbers(bench):
    bench.start("export const work = () => Math.random();").trial("export const work = () => +Math.random();")
    assert bench.rejection("export const work = () => (Math.random(), Math.random());").reason == "incorrect"


@pytest.mark.parametrize(
    ("original", "deferring"),
    [
        (
            LIST,
            "export const work = (n) => { const r = []; queueMicrotask(() => (burn(), r.push(n.length))); return r; };",
        ),
        ("export const work = async () => 1;", "export const work = async () => (await null, burn(), 1);"),
        ("export function* work() { yield 1; }", "export function* work() { burn(); yield 1; }"),
        (
            "export const work = () => ({ get a() { return 1; } });",
            "export const work = () => ({ get a() { burn(); return 1; } });",
        ),
    ],
    ids=["microtask", "promise", "generator", "getter"],
)
def test_work_that_is_put_off_is_still_charged(bench, original, deferring):
    assert bench.start(original).trial(BURN + deferring, calls=2).values["time"].after > 0.004


def test_a_wait_is_charged_and_a_result_filled_in_later_is_wrong(bench):
    bench.start("export const work = async () => [1];")
    sleeping = "export const work = () => new Promise((done) => setTimeout(done, 10, [1]));"
    assert bench.trial(sleeping, calls=2).values["time"].after > 0.008
    late = "export const work = async () => { const r = []; setTimeout(() => r.push(1), 5000); return r; };"
    assert bench.rejection(late).reason == "incorrect"


def test_worker_threads_count_as_parallel_and_node_s_own_threads_do_not(bench):
    threaded = f"""
    import {{ Worker, isMainThread, parentPort }} from "node:worker_threads";
    {BURN}
    parentPort?.on("message", (count) => (burn(), parentPort.postMessage(count)));
    const worker = isMainThread && new Worker(new URL(import.meta.url));
    export const work = (numbers) => new Promise((done) => worker.once("message", done).postMessage(numbers.length));
    """
    bench.start("export const work = async (numbers) => numbers.map((n) => Array(9000).fill({ n })).length;").trial()
    bench.trial(threaded)
    serial, parallel = (stopwatch.parallel for stopwatch in bench.workload.stopwatches.values())
    assert parallel and serial == (not system.cores())  # where nothing can be pinned, all code is timed as parallel


def test_class_instances_reach_the_function_and_a_javascript_check(bench):
    source = """
    export class Bag { constructor(items) { this.items = items; } get size() { return this.items.size; } }
    export const work = (bag, when) => new Bag(new Set([bag.size, when.getTime()]));
    """
    judge = """
    import { Bag } from "./work.mjs";
    export const generate = (rng) => [new Bag(new Set(rng.choices([1n, 2n, 3n], 9))), new Date(rng.randint(9, 99))];
    export const check = ([bag], result) => result instanceof Bag && result.size === 2 && result.items.has(bag.size);
    """
    bench.start(source, judge, oracle={"properties": "inputs.mjs:check"}).trial(source.replace("when.getTime()", "8"))
    why = bench.rejection(source.replace("bag.size, ", "")).why
    assert "Bag { items: Set" in why and "check returned false" in why


def test_a_python_judge_can_feed_and_check_a_commonjs_method(bench):
    source = "module.exports = { api: { step: 1, work(n) { return new Map([['next', n + this.step]]); } } };"
    judge = """
    def generate(rng):
        return (rng.randrange(99),)
    def check(arguments, result):
        return result == {"next": arguments[0] + 1}
    """
    bench.start(source, judge, "work.cjs", "inputs.py", "api.work", oracle={"properties": "inputs.py:check"}).trial()
    assert "check returned False" in bench.rejection(source.replace("step: 1", "step: 2")).why


def test_a_generator_that_returns_no_array_is_told_so(bench):
    with pytest.raises(Failure, match="must return an array of one call's arguments"):
        bench.start(SUM, "export const generate = () => 'text';").trial()


def test_memory_and_a_tolerance_work_as_for_python(bench):
    bench.start("export const work = () => new Float64Array(2e7).fill(2)[0];", oracle={"tolerance": "1%"})
    original = bench.session.original
    lean = original.replace({"work.mjs": b"export const work = () => 2.001;"})
    peaks = bench.workload.trial(original, lean, 1, "memory").values["memory"]
    assert peaks.before - peaks.after > 1e8
