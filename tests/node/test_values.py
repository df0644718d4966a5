"""The plain form of JavaScript values, as the harness compares it."""

import functools
import json
import subprocess

import pytest

from autoimprove.workloads import compare
from autoimprove.workloads.function.runtimes import WORKERS

PRELUDE = """
import { isDeepStrictEqual } from "node:util";
import { Reducer } from "%(workers)s/values.mjs";
import { parse, rebuild } from "%(workers)s/rebuilding.mjs";
class Point { constructor(x) { this.x = x; } }
class Other { constructor(x) { this.x = x; } }
class Secret { #x; constructor(x) { this.#x = x; } read() { return this.#x; } }
class Tally extends Map {}
class Refusal extends Error {}
const kinds = new Map([Point, Tally, Refusal].map((kind) => [kind.name, kind]));
const ring = (x) => { const node = { x }; node.next = { node }; return node; };
const clique = (n) => [...Array(n)].map((_, id) => ({ id })).map((one, _, all) => ((one.all = [...all]), one));
const kept = [[1], [2]];
const twice = (x) => [x, x];
async function text(value, options = {}) {
  const reducer = new Reducer(options);
  return reducer.complete(() => reducer.plain(value)).catch((error) => JSON.stringify(error.message));
}
"""
DIFFERENT = [
    ("undefined", "null"),
    ("NaN", "null"),
    ("Infinity", "-Infinity"),
    ("0", "-0"),
    ("1", "1n"),
    ("1", "true"),
    ("2n ** 70n", "2n ** 70n + 1n"),
    ("'a'", "new String('a')"),
    ("'\\ud800'", "'\\ud801'"),
    ("[undefined]", "[,]"),
    ("[1]", "Object.assign([1], { extra: 1 })"),
    ("[1]", "Int32Array.of(1)"),
    ("Uint8Array.of(1)", "Buffer.of(1)"),
    ("Float64Array.of(1.5)", "Float64Array.of(2.5)"),
    ("{}", "{ a: undefined }"),
    ("{}", "Object.create(null)"),
    ("{}", "Object.create({ a: 1 })"),
    ("{}", "{ [Symbol.iterator]: 1 }"),
    ("{ a: 1 }", "new Map([['a', 1]])"),
    ("new Map([[1, 1]])", "new Map([[1, 2]])"),
    ("new Map()", "new Tally()"),
    ("new Set([1, 2])", "new Set([2, 1])"),
    ("{ a: 1, b: 2 }", "{ b: 2, a: 1 }"),
    ("new WeakRef(kept[0])", "new WeakRef(kept[1])"),
    ("new Date(1)", "new Date(2)"),
    ("/a/g", "/a/i"),
    ("new URL('file:///a')", "new URL('file:///b')"),
    ("new Point(1)", "new Other(1)"),
    ("new Point(1)", "{ x: 1 }"),
    ("new Secret([1])", "new Secret([2])"),
    ("ring(1)", "ring(2)"),
    ("[Promise.resolve(1)]", "[Promise.resolve(2)]"),
    ("[[1].values()]", "[[2].values()]"),
    ("{ a: 1 }", "{ toJSON: () => ({ a: 1 }) }"),
    ("{ a: 1 }", "{ get a() { return 1; } }"),
    ("{ a: 1 }", "Object.defineProperty({}, 'a', { value: 1 })"),
    ("[1]", "Object.defineProperty([], 0, { get: () => 1, enumerable: true })"),
    ("[1]", "new Proxy([1], {})"),
    ("new Set([1])", "Object.defineProperty(new Set([1]), 'has', { value: () => true })"),
    ("new Set([1])", "Object.assign(new Set(), { [Symbol.iterator]: () => [1].values() })"),
]
ALIKE = [
    ("NaN", "0 / 0"),
    ("twice([1])", "[[1], [1]]"),
    ("clique(40)", "clique(40)"),
    ("new Secret({ a: -0 })", "new Secret({ a: -0 })"),
    ("new Point(1)", "Object.assign(new Point(1), { _cache: 5 })"),
    ("{ get a() { return 1; } }", "{ get a() { return 1; } }"),
]
TRAVELLING = [
    "[undefined, null, NaN, 'NaN', -0, -Infinity, 1e300, -(2n ** 70n), 5n, [1, , 2]]",
    "new Map([[{ a: 1 }, new Set([new Date(5), /a\\/b/gi])]])",
    "[Float32Array.of(NaN, 1.5), BigInt64Array.of(-1n), Uint8Array.of(255), Buffer.from('é'), new ArrayBuffer(2)]",
    "[new Point(ring(1)), new Tally([[1, 2]]), new Refusal('no'), new RangeError('far'), Object.create(null)]",
    "[new Date(0), new URL('file:///a?b'), clique(5), twice({}), 'a'.match(/a/)]",
    'JSON.parse(\'{"__proto__": 1, "z": 2, "a": 3}\')',
]
REFUSED = {"() => 1": "Function", "new Secret(1)": "#private", "{ get a() {} }": "getter", "[].values()": "iterator"}


@functools.cache
def evaluate(*expressions):
    """All in one process."""
    body = "".join(f"console.log({expression});\n" for expression in expressions)
    script = PRELUDE % {"workers": WORKERS.as_uri()} + body
    done = subprocess.run(["node", "--input-type=module"], input=script, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def forms(pair):
    values = [value for both in DIFFERENT + ALIKE for value in both]
    at = 2 * (DIFFERENT + ALIKE).index(pair)
    return evaluate(*(f"await text({value})" for value in values))[at : at + 2]


@pytest.mark.parametrize("pair", DIFFERENT, ids=" is not ".join)
def test_values_that_a_caller_could_tell_apart_differ(pair):
    expected, actual = forms(pair)
    assert compare.difference(expected, actual, None)
    assert compare.show(expected) != compare.show(actual) or "ring" in pair[0]


@pytest.mark.parametrize("pair", ALIKE, ids=" is ".join)
def test_values_that_mean_the_same_are_equal(pair):
    expected, actual = forms(pair)
    assert not isinstance(expected, str)  # which would be an error's message
    assert compare.difference(expected, actual, None) is None


def test_a_tolerance_spans_whole_numbers_and_both_zeros():
    expected, near, far = evaluate(*(f"await text({v}, {{floats: true}})" for v in ("[2, 0]", "[2.001, -0]", "[3, 0]")))
    assert compare.difference(expected, near, 0.01) is None
    assert compare.difference(expected, far, 0.01)


def test_inputs_arrive_as_they_were_made():
    trip = "rebuild(parse(await text(%s, {input: true})), kinds)"
    checks = [f"isDeepStrictEqual({trip % value}, {value})" for value in TRAVELLING]
    checks += [f"({trip % 'twice({})'}).reduce(Object.is)", f"Object.keys({trip % '{z: 1, a: 2}'})[0] === 'z'"]
    assert evaluate(*checks) == [True] * len(checks)


def test_an_input_that_cannot_travel_is_refused_by_name():
    messages = evaluate(*(f"await text([{value}], {{input: true}})" for value in REFUSED))
    for message, cause in zip(messages, REFUSED.values(), strict=True):
        assert cause in message and "wrapper function" in message


def test_a_result_whose_state_is_out_of_reach_is_never_taken_as_equal():
    assert "cannot be compared" in evaluate("await text(new Intl.Collator('de'))")[0]
    assert "nested too deeply" in evaluate("await text(Array(1e5).fill().reduce((rest) => [rest], []))")[0]
