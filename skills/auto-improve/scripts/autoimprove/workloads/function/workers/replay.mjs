// Inputs from recorded calls: learn how far each may be varied, and then draw them. The rules are varying.py's.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { exportedClasses, find } from "./loading.mjs";
import { parse, rebuild } from "./rebuilding.mjs";
import { Reducer, errorIn, isLazy, settle } from "./values.mjs";

const [KEEP, MILD, BOLD] = [0, 1, 2];
const TOKEN = /(?<![\\%&A-Za-z])[A-Za-z]{2,}|[0-9]{1,15}/g;
const LARGEST_OPTION = 16;
const RECORD_ITEMS = 4;
const SPREAD = 0.1;
const COLLISIONS = 50;
const TRIALS = 2;
const REDRAWS = 8;

const between = (least, most) => least + Math.floor(Math.random() * (most - least + 1)); // the worker seeds it
const compare = (left, right) => (left < right ? -1 : +(left > right));
const isSorted = (items) => items.every((item, at) => Object(item) !== item && !(items[at - 1] > item));

/** Of one call, whose arrays and objects it changes in place. */
class Variation {
  #new = new Map();
  #taken = new Set();
  #seen = new Set();

  constructor(vocabulary, keys) {
    this.vocabulary = vocabulary;
    this.keys = keys;
  }

  argument(value, level) {
    this.level = level;
    const isOption = Number.isInteger(value) && Math.abs(value) <= LARGEST_OPTION;
    return level === KEEP || isOption ? value : this.value(value);
  }

  value(value) {
    if (this.keys.has(value) || this.#seen.has(value)) return value;
    if (typeof value === "string") return value.replace(TOKEN, (token) => this.#replaced(token, this.#token));
    if (Number.isFinite(value)) return this.#replaced(value, this.#number);
    if (Object(value) === value) {
      this.#seen.add(value);
      this.#change(value);
    }
    return value;
  }

  #replaced(old, draw) {
    if (!this.#new.has(old)) {
      let made = draw.call(this, old);
      for (let tries = 1; tries < COLLISIONS && this.#taken.has(made); tries++) made = draw.call(this, old);
      this.#taken.add(made);
      this.#new.set(old, made);
    }
    return this.#new.get(old);
  }

  #number(value) {
    if (Number.isInteger(value)) {
      const reach = Math.max(Math.floor(Math.abs(value) * SPREAD), Math.abs(value) > 1);
      return value + between(-reach, this.level === BOLD ? reach : 0);
    }
    const moved = value * (1 - SPREAD * Math.random());
    return `${value}`.includes("e") ? moved : +moved.toFixed(`${value}`.split(".")[1].length);
  }

  #token(token) {
    return /\d/.test(token) ? this.#digits(token) : this.#word(token);
  }

  #digits(digits) {
    const least = 10 ** (`${+digits}`.length - 1);
    const most = this.level === BOLD ? 10 * least - 1 : +digits;
    return +digits ? `${between(least, most)}`.padStart(digits.length, "0") : digits;
  }

  #word(word) {
    if (this.level < BOLD || this.vocabulary.has(word.toLowerCase()) || this.keys.has(word)) return word;
    const last = /^[a-f]+$/i.test(word) ? 5 : 25;
    const letter = (old) => String.fromCharCode((old < "a" ? 65 : 97) + between(0, last));
    const front = word.slice(0, between(1, word.length));
    return front.replace(/./g, letter) + word.slice(front.length);
  }

  #change(value) {
    if (Buffer.isBuffer(value)) value.write(this.value(value.toString("latin1")), "latin1");
    else if (Array.isArray(value) || (ArrayBuffer.isView(value) && value.forEach)) this.#items(value);
    else if (value instanceof Date) value.setTime(+value - between(0, 1000) * 86_400_000);
    else if (value instanceof Map || !Object.keys(value).some((key) => key.startsWith("_"))) {
      for (const [key, part] of value instanceof Map ? [...value] : Object.entries(value)) {
        this.keys.add(key);
        if (value instanceof Map) value.set(key, this.value(part));
        else Reflect.set(value, key, this.value(part));
      }
    }
  }

  #items(items) {
    const wasSorted = isSorted(items);
    items.forEach((item, at) => (items[at] = this.value(item)));
    if (items.length <= RECORD_ITEMS) return;
    if (wasSorted) items.sort(compare);
    else if (this.level === BOLD && items.every((item) => typeof item === typeof items[0])) {
      for (let at = items.length - 1; at > 1; at--) {
        const other = between(1, at);
        [items[at], items[other]] = [items[other], items[at]];
      }
    }
  }
}

/** The stored calls, and a function that turns the text of one into a function from levels to arguments. */
async function read(file) {
  const recording = JSON.parse(readFileSync(file, "utf8"));
  await find(recording.function);
  const kinds = new Map([...(await exportedClasses()).keys()].map((kind) => [kind.name, kind]));
  const vocabulary = new Set(recording.vocabulary);
  function open(text) {
    const [plain, keys] = [parse(text), new Set()];
    function varied(levels) {
      const variation = new Variation(vocabulary, keys);
      return rebuild(plain, kinds).map((value, at) => variation.argument(value, levels[at] ?? MILD));
    }
    return { varied, size: varied([]).length }; // that first variation also finds its keys
  }
  return [recording.calls, open];
}

export async function learn(caller, order) {
  const [texts, open] = await read(order.file);

  async function ending(call) {
    try {
      let result = caller.call(...call);
      if (isLazy(result)) result = await settle(result);
      if (errorIn(result)) throw errorIn(result).error;
      return `returned ${result === null ? null : typeof result}`;
    } catch (error) {
      return `threw ${error?.name}`;
    }
  }

  async function plan({ varied, size }) {
    const levels = Array(size).fill(KEEP);
    const usual = await ending(varied(levels));
    async function holds(tried) {
      for (let trial = 0; trial < TRIALS; trial++) if ((await ending(varied(tried))) !== usual) return false;
      return true;
    }
    if (await holds(Array(size).fill(BOLD))) levels.fill(BOLD);
    else {
      for (let at = 0; at < size; at++) {
        levels[at] = BOLD;
        while (levels[at] > KEEP && !(await holds(levels))) levels[at]--;
      }
    }
    return [levels, usual.startsWith("returned")];
  }

  const [plans, began] = [[], process.cpuUsage()];
  for (const [index, text] of texts.entries()) {
    plans.push([index, ...(await plan(open(text)))]);
    if (process.cpuUsage(began).user / 1e6 > order.seconds) break;
  }
  return { plans };
}

export async function generator(file) {
  const [plans, open] = await read(file);
  const calls = plans.map(([text, levels]) => open(text).varied.bind(null, levels));
  const given = new Set();
  return function generate() {
    for (let draw = 1; ; draw++) {
      const made = calls[between(0, calls.length - 1)]();
      const digest = createHash("sha1").update(new Reducer({ input: true }).plain(made)).digest("base64");
      if (given.has(digest) && draw < REDRAWS) continue;
      given.add(digest);
      return made;
    }
  };
}
