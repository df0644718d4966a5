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

  const kept = marks.filter((mark) => isKept(mark.made) && mark.y !== undefined);
  const origin = image ? kept[0] : { x: first, y: scale.start };
  const steps = origin && `M${x(origin.x)} ${y(origin.y)}${kept.map((m) => `H${x(m.x)}V${y(m.y)}`).join("")}H${right}`;
  const bandEnds = marks.filter((mark, at) => mark.base !== marks[at + 1]?.base || mark.band !== marks[at + 1]?.band);
  const band = bandEnds.map((mark, index) => {
    const [from, to] = [x(bandEnds[index - 1]?.x ?? first), x(mark.x)];
    return mark.band ? `M${from} ${y(mark.base - mark.band)}H${to}V${y(mark.base + mark.band)}H${from}z` : "";
  });

  function point(mark) {
    const [{ made }, at] = [mark, x(mark.x)];
    const size = isKept(made) ? Math.max(radius, 3.5) : radius;
    const cross = `M${at - size} ${lane - size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}`;
    const arrow = `M${at - size} ${floor - 2 * size}h${2 * size}L${at} ${floor}z`;
    let shape;
    if (mark.y === undefined) shape = svg("path.cross", { d: cross });
    else if (mark.y < bottom) shape = svg("path", { d: arrow });
    else shape = svg("circle", { cx: at, cy: y(mark.y), r: size });
    const bar = (isKept(made) || !dense) && whisker(at, mark);
    const result = image ? points(made) : made.gain !== null && percent(made.gain);
    const title = svg("title", `${dotted(nameOf(made), words(made.reason), result)}\n${made.note}`);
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
    [...marks.filter((mark) => !isKept(mark.made)), ...marks.filter((mark) => isKept(mark.made))].map(point),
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
  const keys = { good: "kept", plain: image ? "lost" : "reverted", noise: band.some(Boolean) && scale.band };
  return [
    h(
      "header",
      h("h2", scale.title),
      h(
        "p.legend",
        Object.entries(keys).map(([tone, name]) => name && h(`span.${tone}`, name)),
      ),
    ),
    chart,
  ];
}
