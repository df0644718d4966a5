// One try of a code, text or prompt run: a row that opens to show why, what moved and the diff.

const nameOf = (made) => (made.details.label ? `variant ${made.details.label}` : `try ${made.try}`);

function diffView(text) {
  if (text === undefined) return h("p.quiet", prose("Left out to keep this file small; `auto-improve show` has it."));
  const lines = [];
  let [oldLeft, newLeft] = [0, 0]; // counted, since a removed line may itself begin with "--"
  for (const line of text.replace(/\r?\n$/, "").split(/\r?\n/)) {
    const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
    if (hunk) {
      [oldLeft, newLeft] = [hunk[1] ?? 1, hunk[2] ?? 1].map(Number);
      lines.push(h("span.hunk", line));
    } else if (line.startsWith("\\")) {
      lines.push(h("span.hunk", line.slice(2)));
    } else if (oldLeft || newLeft) {
      [oldLeft, newLeft] = [oldLeft - (line[0] !== "+"), newLeft - (line[0] !== "-")];
      lines.push(h({ "+": "ins", "-": "del" }[line[0]] ?? "span", line));
    } else if (line && !line.startsWith("--- ")) {
      lines.push(h("b", line.replace(/^\+\+\+ b\//, "").trim()));
    }
  }
  return lines.length ? h("pre.diff", lines) : h("p.quiet", "No line changed.");
}

function movedExamples({ fixed, broken }) {
  const example = (row) => {
    const [, place, text] = /^(\S+:\d+ )?(.*)/s.exec(row);
    return h("li", text, h("small.plain", place));
  };
  const side = (title, tone, rows) =>
    h(
      "div",
      h(`h3.${rows.length ? tone : "plain"}`, `${title} ${count(rows.length, "open example")}`),
      h("ul", rows.map(example)),
    );
  return fixed && h("div.moved", side("Fixed", "good", fixed), side("Broke", "bad", broken));
}

function tryBody(made, opinions, source) {
  const facts = dotted(
    change(made),
    made.samples && count(made.samples, "sample"),
    made.band && `noise band ±${(made.band * 100).toFixed(1)}%`,
    `judged in ${made.seconds.toFixed(1)} s`,
    made.usd && `$${made.usd.toFixed(4)}`,
    made.paired && "paired mutation",
  );
  const diff = h("div");
  source.diff(made.try).then(
    (text) => fill(diff, diffView(text)),
    (error) => fill(diff, h("p.bad", `The diff did not load: ${error.message}`)),
  );
  const notes = made.notes.map((note) => h("p.quiet", prose(note)));
  const why = made.why && h(`pre.why.${toneOf(made)}`, made.why);
  const checked = made.checked.length && h("div", h("h3", "Checked"), checkedList(made.checked));
  return h("div.body", h("p.quiet", facts), notes, checked, why, movedExamples(made.details), diff, opinions.view());
}

function tryRow(made, opinions, source) {
  const { fixed, broken } = made.details;
  const summary = h(
    "summary",
    h("span.number", `${made.try}`),
    verdictBadge(made),
    h("span.note", made.note, opinions.flag),
    h("span.tally", fixed && `fixed ${fixed.length}, broke ${broken.length}`),
    h(`span.gain.${isKept(made) ? "good" : ""}`, made.gain !== null && percent(made.gain)),
    h("span.interval", range(made.interval)),
  );
  // A body is built when it is first opened, which is what keeps a thousand rows quick.
  const ontoggle = () => row.childElementCount === 1 && row.append(tryBody(made, opinions, source));
  const row = h(`details.try.${isKept(made) ? "kept" : "lost"}`, { id: `try-${made.try}`, ontoggle }, summary);
  return row;
}
