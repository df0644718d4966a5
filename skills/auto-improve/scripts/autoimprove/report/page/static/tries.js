// One try of a code, text or prompt run: a row that opens to show why, what moved and the diff.

const nameOf = (made) => (made.details.label ? `variant ${made.details.label}` : `try ${made.try}`);

const FATES = {
  undone: "It was kept, and then undone.",
  replaced: "It was kept, and then replaced by a fix.",
  dropped: "It was kept, but `finish` dropped it, since it no longer contributed.",
  "failed-holdout": "It was kept, but it failed the holdout, so it was not delivered.",
  "not-delivered": "It was kept, but the run ended without it.",
};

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

function tryBody(run, made) {
  const facts = dotted(
    change(made),
    made.fixes && `measured against the version before try ${made.fixes}`,
    made.samples && count(made.samples, "sample"),
    made.band && `noise band ±${(made.band * 100).toFixed(1)}%`,
    `judged in ${made.seconds.toFixed(1)} s`,
    made.usd && `$${made.usd.toFixed(4)}`,
    made.paired && "paired mutation",
  );
  return h(
    "div.body",
    h("p.quiet", facts),
    made.notes.map((note) => h("p.quiet", prose(note))),
    run.bind(h("p"), () => made.fate, (fate) => fate && prose(FATES[fate])),
    made.checked.length && h("div", h("h3", "Checked"), checkedList(made.checked)),
    made.why && h(`pre.why.${toneOf(made)}`, made.why),
    movedExamples(made.details),
    loadedDiff(made.try, run.source),
    feedbackView(run, made),
    run.isLive && undoControl(run, made),
  );
}

function tryRow(run, made) {
  const { fixed, broken } = made.details;
  const summary = h(
    "summary",
    h("span.number", `${made.try}`),
    run.bind(h("span.verdict"), () => made.fate, () => verdictBadge(made)),
    h("span.note", made.note),
    h(
      "span.tally",
      feedbackFlag(run, made),
      dotted(made.fixes && `fix of try ${made.fixes}`, fixed && `fixed ${fixed.length}, broke ${broken.length}`),
    ),
    h("span.gain", made.gain !== null && percent(made.gain)),
    h("span.interval", range(made.interval)),
  );
  // A body is built when it is first opened, which is what keeps a thousand rows quick.
  const ontoggle = () => row.childElementCount === 1 && row.append(tryBody(run, made));
  const row = h(`details.try.${wasKept(made) ? "kept" : "lost"}`, { id: `try-${made.try}`, ontoggle }, summary);
  return row;
}
