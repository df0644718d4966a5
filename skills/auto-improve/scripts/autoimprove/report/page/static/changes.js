// Which words differ between two texts.

const MOST_EDITS = 2000; // the search's memory grows with the square of this
const segmenter = new Intl.Segmenter("en", { granularity: "word" });
const tokensOf = (text) => Array.from(segmenter.segment(text), (token) => token.segment);

/** Myers's algorithm. For each number of edits, the furthest x on each diagonal; null if it takes too many. */
function furthestReaches(a, b) {
  const reaches = [];
  for (let edits = 0; edits <= MOST_EDITS; edits++) {
    const [last, reach] = [reaches.at(-1), new Int32Array(edits + 1)];
    reaches.push(reach);
    for (let added = 0; added <= edits; added++) {
      let x = last ? Math.max(last[added - 1] ?? 0, (last[added] ?? -1) + 1) : 0;
      const shift = 2 * added - edits; // y - x
      while (x < a.length && a[x] === b[x + shift]) x++;
      reach[added] = x;
      if (x >= a.length && x + shift >= b.length) return [reaches, added];
    }
  }
  return null;
}

/** The shortest way from `before` to `after`, as { same, removed, added } in that order within each step. */
function editSteps(before, after) {
  const [a, b] = [tokensOf(before), tokensOf(after)];
  const found = furthestReaches(a, b);
  if (!found) return [{ same: "", removed: before, added: after }];
  let [reaches, added] = found;
  const steps = [];
  let edit = { removed: "", added: "" };
  for (let edits = reaches.length - 1; edits >= 0; edits--) {
    const last = reaches[edits - 1] ?? [];
    const [byAdding, byRemoving] = [last[added - 1] ?? -1, (last[added] ?? -1) + 1];
    const from = Math.max(byAdding, byRemoving);
    steps.push({ same: a.slice(from, reaches[edits][added]).join(""), ...edit });
    if (byAdding >= byRemoving) edit = { removed: "", added: b[from + 2 * added-- - edits - 1] };
    else edit = { removed: a[from - 1], added: "" };
  }
  return steps.reverse();
}

/** Edits with no more than a space between them are joined, since a phrase is easier to read than its words. */
function changes(before, after) {
  const joined = [];
  for (const step of editSteps(before, after)) {
    const last = joined.at(-1);
    if (last && (!step.same || (step.same === " " && (step.removed || step.added)))) {
      last.removed += step.same + step.removed;
      last.added += step.same + step.added;
    } else joined.push(step);
  }
  return joined;
}
