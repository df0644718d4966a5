// The progress chart: every try with its interval, the best so far with its noise band, and the holdout.

function ticks(low, high, most, least = 0) {
  const rough = Math.max((high - low) / most, least);
  const step = [1, 2, 5, 10].map((size) => size * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step);
}

function drawChart(head, tries, width, select) {
  const image = isImage(head);
  const scale = scaleFor(head, tries);
  const { marks, holdout } = scale;
  const [bottom, top] = scale.extent;
  const hasLane = marks.some((mark) => mark.y === undefined);
  const left = image && !hasLane ? 28 : 58;
  const right = width - (holdout ? 72 : 8);
  const floor = image ? 130 : 200;
  const [lane, axis] = [floor + 16, floor + (hasLane ? 44 : 20)];
  const [first, last] = [image ? -0.5 : 0, Math.max(3, Math.round(marks.at(-1).x)) + 0.5];
  const x = (value) => left + ((value - first) / (last - first)) * (right - left);
  const y = (value) => floor - ((Math.min(top, Math.max(bottom, value)) - bottom) / (top - bottom)) * (floor - 6);
  const radius = Math.max(1.8, Math.min(4.5, (right - left) / marks.length / 2));
  const dense = radius < 3; // then the losers' bars would merge into a wall
  const text = (anchor, x, y, content) => svg("text", { x, y, "text-anchor": anchor }, content);
  const whisker = (at, { low, high }) => low !== high && svg("path.whisker", { d: `M${at} ${y(low)}V${y(high)}` });

  const kept = marks.filter((mark) => stands(mark.made) && mark.y !== undefined);
  const origin = image ? kept[0] : { x: first, y: scale.start };
  const steps = origin && `M${x(origin.x)} ${y(origin.y)}${kept.map((m) => `H${x(m.x)}V${y(m.y)}`).join("")}H${right}`;
  const bandEnds = marks.filter((mark, at) => mark.base !== marks[at + 1]?.base || mark.band !== marks[at + 1]?.band);
  const band = bandEnds.map((mark, index) => {
    const [from, to] = [x(bandEnds[index - 1]?.x ?? first), x(mark.x)];
    return mark.band ? `M${from} ${y(mark.base - mark.band)}H${to}V${y(mark.base + mark.band)}H${from}z` : "";
  });

  function point(mark) {
    const [{ made }, at] = [mark, x(mark.x)];
    const size = wasKept(made) ? Math.max(radius, 3.5) : radius;
    const cross = `M${at - size} ${lane - size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}`;
    const arrow = `M${at - size} ${floor - 2 * size}h${2 * size}L${at} ${floor}z`;
    let shape;
    if (mark.y === undefined) shape = svg("path.cross", { d: cross });
    else if (mark.y < bottom) shape = svg("path", { d: arrow });
    else if (made.fate) shape = svg("rect", { x: at - size, y: y(mark.y) - size, width: 2 * size, height: 2 * size });
    else shape = svg("circle", { cx: at, cy: y(mark.y), r: size });
    const bar = (wasKept(made) || !dense) && whisker(at, mark);
    const result = image ? points(made) : made.gain !== null && percent(made.gain);
    const title = svg("title", `${dotted(nameOf(made), verdictWord(made), result)}\n${made.note}`);
    return svg(`g.mark.${toneOf(made)}`, { onclick: () => select(made.try) }, title, bar, shape);
  }

  const label = `Progress of ${count(tries.length, "try", "tries")}, ${kept.length} kept. Each is listed below.`;
  const chart = svg(
    `svg.chart.${dense ? "dense" : ""}`,
    { viewBox: `0 0 ${width} ${axis + 6}`, role: "img", "aria-label": label },
    ticks(bottom, top, image ? 5 : 8, scale.step).map((value) => [
      svg(`path.grid.${value ? "" : "zero"}`, { d: `M${left} ${y(value)}H${width}` }),
      text("end", left - 10, y(value) + 4, scale.format(value)),
    ]),
    ticks(image ? 0 : 1, last, width / 64, 1).map((value) => text("middle", x(value), axis, `${value}`)),
    hasLane && text("end", left - 10, lane + 4, "no score"),
    svg("path.band", { d: band.join("") }),
    steps && svg("path.best", { d: steps }),
    [...marks.filter((mark) => !wasKept(mark.made)), ...marks.filter((mark) => wasKept(mark.made))].map(point),
    holdout && [
      svg("path.grid.divide", { d: `M${right + 8} 0V${floor}` }),
      svg(
        "g.holdout",
        svg("title", dotted("Holdout", percent(head.outcome.verdict.gain), range(head.outcome.verdict.interval))),
        whisker(width - 32, holdout),
        svg("path", { d: `M${width - 32} ${y(holdout.y) - 6}l6 6l-6 6l-6 -6z` }),
      ),
      text("middle", width - 32, axis, "holdout"),
    ],
  );
  return [h("header", h("h2", scale.title), legend(scale, image, band.some(Boolean))), chart];
}

/** Only the shapes that the chart has. */
function legend({ marks, holdout, band, extent }, image, hasBand) {
  function key({ made, y }) {
    if (y === undefined) return [`cross.${toneOf(made)}`, made.reason === "unverified" ? "unverified" : "no score"];
    if (y < extent[0]) return ["below.plain", "far below"];
    if (made.fate) return [`square.${toneOf(made)}`, verdictWord(made)];
    return stands(made) ? ["good", "kept"] : ["plain", image ? "lost" : "reverted"];
  }
  const keys = new Map(marks.map(key).map(([shape, name]) => [name, shape]));
  if (hasBand) keys.set(band, "noise");
  if (holdout) keys.set("holdout", "diamond.live");
  return h("p.legend", [...keys].map(([name, shape]) => h(`span.${shape}`, name)));
}
