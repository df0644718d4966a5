// Seeded randomness: V8's own Math.random cannot be seeded again once it has started.

const state = new Int32Array(4);

/** Chris Doty-Humphrey's small fast counting generator, as a fraction in [0, 1). */
function next(words) {
  const sum = (words[0] + words[1] + words[3]++) | 0;
  words[0] = words[1] ^ (words[1] >>> 9);
  words[1] = words[2] + (words[2] << 3);
  words[2] = ((words[2] << 21) | (words[2] >>> 11)) + sum;
  return (sum >>> 0) / 2 ** 32;
}

function start(words, seed, stream) {
  words.set([stream, seed, seed / 2 ** 32, 1]);
  for (let round = 0; round < 12; round++) next(words);
  return words;
}

export const seedMath = (seed) => start(state, seed, 0);
Math.random = () => next(state);

/** What `generate(rng)` gets. It can be called like Math.random, and its methods have Python's names. */
export function makeRng(seed) {
  const words = start(new Int32Array(4), seed, 1);
  const random = () => next(words);
  const randint = (low, high) => low + Math.floor(random() * (high - low + 1));
  const choice = (items) => items[randint(0, items.length - 1)];
  return Object.assign(random, {
    random,
    randint,
    choice,
    choices: (items, count) => Array.from({ length: count }, () => choice(items)),
    uniform: (low, high) => low + random() * (high - low),
    gauss: (mean = 0, sigma = 1) =>
      mean + sigma * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()),
    shuffle(items) {
      for (let last = items.length - 1; last > 0; last--) {
        const other = randint(0, last);
        [items[last], items[other]] = [items[other], items[last]];
      }
      return items;
    },
  });
}
