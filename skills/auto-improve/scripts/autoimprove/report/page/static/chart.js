// The progress chart. It plots marks: { made, x, y, low, high, base, band }, with no y for a try that has no score.

/**
 * A try is measured against the best so far, and the machine's speed drifts between tries.
 * So gains are chained from the baseline, which puts every try on one scale: its gain over the original.
 */
function gainMarks(head, tries) {
  const start = head.baseline?.value ?? 1;
  const sign = head.better === "lower" ? -1 : 1;
  let [best, base, band] = [start, 0, head.baseline?.band ?? 0];
  let [winner, round] = [null, null];
  const overOriginal = (gain) => base + (gain * (Math.abs(best) || 1)) / (Math.abs(start) || 1);
  return tries.map((made) => {
    if (winner && (made.round === null || made.round !== round)) {
      [base, best, winner] = [overOriginal(winner.gain), best + sign * winner.gain * (Math.abs(best) || 1), null];
    }
    [round, band] = [made.round, made.band ?? band];
    const mark = { made, x: made.number, base, band: overOriginal(band) - base };
    if (made.gain === null) return mark;
    if (made.keep) winner = made;
    const [low, high] = (made.interval ?? [made.gain, made.gain]).map(overOriginal);
    return { ...mark, y: overOriginal(made.gain), low, high };
  });
}

function scoreMarks(tries) {
  const rounds = Map.groupBy(tries, (made) => made.round);
  return tries.map((made) => {
    const [peers, y] = [rounds.get(made.round), made.details.score ?? undefined];
    const x = made.round + ((peers.indexOf(made) - (peers.length - 1) / 2) * 0.5) / peers.length;
    return { made, x, y, low: y, high: y, band: 0 };
  });
}

function ticks(low, high, most, least = 0) {
  const rough = Math.max((high - low) / most, least);
  const step = [1, 2, 5, 10].map((size) => size * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** The kept tries set the scale. One that is ten times slower is pinned to the edge, not left to flatten the rest. */
function gainExtent(marks, holdout) {
  const scored = marks.filter((mark) => mark.y !== undefined);
  const tops = scored.map((mark) => (mark.made.keep ? mark.high : mark.y));
  const top = Math.max(0.02, ...tops, ...marks.map((mark) => mark.base + mark.band), holdout?.high ?? 0);
  const lowest = Math.min(0, ...scored.map((mark) => mark.low), ...marks.map((mark) => mark.base - mark.band));
  const bottom = Math.min(Math.max(lowest, -Math.max(0.1, top / 2)), holdout?.low ?? 0);
  return [bottom - (top - bottom) * 0.06, top + (top - bottom) * 0.06];
}

function drawChart(head, tries, width, select) {
  const image = head.kind === "image";
  const marks = image ? scoreMarks(tries) : gainMarks(head, tries);
  const final = !image && head.outcome?.verdict;
  const holdout = final?.interval ? { y: final.gain, low: final.interval[0], high: final.interval[1] } : null;
  const perfect = Math.max(1, ...tries.map((made) => made.details.of ?? 0));
  const [bottom, top] = image ? [0, perfect * 1.06] : gainExtent(marks, holdout);
  const hasLane = marks.some((mark) => mark.y === undefined);
  const [left, right, floor] = [image && !hasLane ? 28 : 58, width - (holdout ? 72 : 8), image ? 150 : 210];
  const [lane, axis] = [floor + 16, floor + (hasLane ? 44 : 20)];
  const [first, last] = [image ? -0.5 : 0, Math.max(3, Math.round(marks.at(-1).x)) + 0.5];
  const x = (value) => left + ((value - first) / (last - first)) * (right - left);
  const y = (value) => floor - ((Math.min(top, Math.max(bottom, value)) - bottom) / (top - bottom)) * (floor - 6);
  const radius = Math.max(1.8, Math.min(4.5, (right - left) / marks.length / 2));
  const text = (anchor, x, y, content) => svg("text", { x, y, "text-anchor": anchor }, content);
  const whisker = (at, { low, high }) => low !== high && svg("path.whisker", { d: `M${at} ${y(low)}V${y(high)}` });

  const kept = marks.filter((mark) => mark.made.keep && mark.y !== undefined);
  const origin = image ? kept[0] : { x: first, y: 0 };
  const steps = origin && `M${x(origin.x)} ${y(origin.y)}${kept.map((m) => `H${x(m.x)}V${y(m.y)}`).join("")}H${right}`;
  const band = marks.map((mark, index) => {
    const [from, to] = [x(marks[index - 1]?.x ?? first), x(mark.x)];
    return mark.band ? `M${from} ${y(mark.base - mark.band)}H${to}V${y(mark.base + mark.band)}H${from}z` : "";
  });

  function point(mark) {
    const [{ made }, at] = [mark, x(mark.x)];
    const size = made.keep ? Math.max(radius, 3.5) : radius;
    const cross = `M${at - size} ${lane - size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}`;
    const arrow = `M${at - size} ${floor - 2 * size}h${2 * size}L${at} ${floor}z`;
    const shape =
      mark.y === undefined
        ? svg("path.cross", { d: cross })
        : mark.y < bottom
          ? svg("path", { d: arrow })
          : svg("circle", { cx: at, cy: y(mark.y), r: size });
    const result = image ? points(made) : made.gain !== null && percent(made.gain);
    const title = svg("title", `${dotted(nameOf(made), words(made.reason), result)}\n${made.note}`);
    return svg(`g.mark.${toneOf(made)}`, { onclick: () => select(made.number) }, title, whisker(at, mark), shape);
  }

  const label = `Progress of ${count(tries.length, "try", "tries")}, ${kept.length} kept. Each is listed below.`;
  const chart = svg(
    `svg.chart.${radius < 3 ? "dense" : ""}`,
    { viewBox: `0 0 ${width} ${axis + 6}`, role: "img", "aria-label": label },
    ticks(bottom, top, 6, image ? 1 : 0.01).map((value) => [
      svg(`path.grid.${value ? "" : "zero"}`, { d: `M${left} ${y(value)}H${width}` }),
      text("end", left - 10, y(value) + 4, image ? value : percent(value, 0)),
    ]),
    ticks(image ? 0 : 1, last, width / 64, 1).map((value) => text("middle", x(value), axis, `${value}`)),
    hasLane && text("end", left - 10, lane + 4, "no score"),
    svg("path.band", { d: band.join("") }),
    steps && svg("path.best", { d: steps }),
    [...marks.filter((mark) => !mark.made.keep), ...marks.filter((mark) => mark.made.keep)].map(point),
    holdout && [
      svg("path.grid.divide", { d: `M${right + 8} 0V${floor}` }),
      svg(
        "g.holdout",
        svg("title", dotted("Holdout", percent(holdout.y), range(final.interval))),
        whisker(width - 32, holdout),
        svg("path", { d: `M${width - 32} ${y(holdout.y) - 6}l6 6l-6 6l-6 -6z` }),
      ),
      text("middle", width - 32, axis, "holdout"),
    ],
  );
  const keys = { good: "kept", plain: image ? "lost" : "reverted", noise: band.some(Boolean) && "noise band" };
  return [
    h(
      "header",
      h("h2", image ? "Checks passed, by iteration" : "Gain over the original, by try"),
      h("p.legend", Object.entries(keys).map(([tone, name]) => name && h(`span.${tone}`, name))),
    ),
    chart,
  ];
}
