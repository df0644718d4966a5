// What the chart plots, for each kind of run. A mark is { made, x, y, low, high, base, band }: a try's value and
// interval, and the noise band around the best before it. A try with no score has no y.

/**
 * A try is measured against the best so far, and the machine's speed drifts between tries.
 * So gains are chained from the baseline, which puts every try on one scale: its gain over the original.
 */
function gainMarks(head, tries) {
  const start = head.baseline?.value ?? 1;
  const sign = head.better === "lower" ? -1 : 1;
  const levels = new Map(); // of each kept version: its gain over the original, and its value on that scale
  let band = head.baseline?.band ?? 0;
  return tries.map((made) => {
    const [base, value] = levels.get(made.incumbent) ?? [0, start];
    // Only time and memory drift. For any other number a chain of ratios would break where it passes zero.
    const size = Math.abs(["time", "memory"].includes(head.metric) ? value : (made.before ?? value)) || 1;
    const overOriginal = (gain) => base + (gain * size) / (Math.abs(start) || 1);
    band = made.band ?? band;
    const mark = { made, x: made.try, base, band: overOriginal(band) - base };
    if (made.gain === null) return mark;
    if (wasKept(made)) levels.set(made.candidate, [overOriginal(made.gain), value + sign * made.gain * size]);
    const [low, high] = (made.interval ?? [made.gain, made.gain]).map(overOriginal);
    return { ...mark, y: overOriginal(made.gain), low, high };
  });
}

/** The kept tries set the scale. One that is ten times slower is pinned to the edge, not left to flatten the rest. */
function gainExtent(marks, holdout) {
  const scored = marks.filter((mark) => mark.y !== undefined);
  const tops = scored.map((mark) => (wasKept(mark.made) ? mark.high : mark.y));
  const top = Math.max(0.02, ...tops, ...marks.map((mark) => mark.base + mark.band), holdout?.high ?? 0);
  const lowest = Math.min(0, ...scored.map((mark) => mark.low), ...marks.map((mark) => mark.base - mark.band));
  const bottom = Math.min(Math.max(lowest, -Math.max(0.1, top / 2)), holdout?.low ?? 0);
  return [bottom - (top - bottom) * 0.06, top + (top - bottom) * 0.06];
}

function gainScale(head, tries, final) {
  const marks = gainMarks(head, tries);
  const holdout = final && { y: final.gain, low: final.interval[0], high: final.interval[1] };
  const format = (value) => percent(value, 0);
  const title = "Gain over the original, by try";
  return {
    title,
    marks,
    holdout,
    start: 0,
    extent: gainExtent(marks, holdout),
    format,
    step: 0.01,
    band: "noise band",
  };
}

/** A score does not drift, and chaining would carry it past 1, so it is plotted as it was measured. */
function scoreScale(head, tries, final) {
  const { value: start, detectable } = head.baseline;
  function measured({ before, after, interval, reason }) {
    const [low, high] = interval?.map((gain) => before + gain * (before || 1)) ?? [after, after];
    return after !== null && (interval || reason === "better") ? { y: after, low, high } : {};
  }
  let base = start;
  const marks = tries.map((made) => {
    const mark = { made, x: made.try, base, band: detectable * (start || 1), ...measured(made) };
    if (stands(made)) base = made.after;
    return mark;
  });
  const holdout = final && measured(final);
  const lowest = Math.min(start, ...[...marks, holdout].map((mark) => mark?.low ?? 1));
  const [extent, format] = [[Math.max(0, lowest - 0.05), 1], (value) => value.toFixed(2)];
  return { title: "Score, by try", marks, holdout, start, extent, format, step: 0.01, band: "hard to prove" };
}

function checkScale(tries) {
  const rounds = Map.groupBy(tries, (made) => made.round);
  const marks = tries.map((made) => {
    const peers = rounds.get(made.round);
    const x = made.round + ((peers.indexOf(made) - (peers.length - 1) / 2) * 0.5) / peers.length;
    return { made, x, y: made.details.score ?? undefined };
  });
  const perfect = Math.max(1, ...tries.map((made) => made.details.of ?? 0));
  return { title: "Checks passed, by iteration", marks, extent: [0, perfect], format: String, step: 1 };
}

const isScored = (head) => head.kind === "prompt" && head.metric === "score";

function scaleFor(head, tries) {
  if (isImage(head)) return checkScale(tries);
  const final = head.outcome?.verdict?.interval && head.outcome.verdict;
  return (isScored(head) ? scoreScale : gainScale)(head, tries, final);
}
