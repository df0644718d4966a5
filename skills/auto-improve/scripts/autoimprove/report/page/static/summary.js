// The top of a run: what it is, where it stands and what is left.

const UNPROVEN = {
  "no-improvement": "No real improvement",
  "failed-holdout": "Failed the holdout",
  aborted: "Aborted",
  carried: "Carried into a new run",
};

const figure = (label, value, ...rest) => h("div.figure", h("h2", label), value, rest);

function heading(head) {
  const about = dotted(`Run ${head.id}`, head.place && `in ${head.place}`, head.kind, head.about);
  return [h("p.eyebrow", stateBadge(head.state), about), h("h1", head.goal)];
}

function delivered(head, tries) {
  const last = tries.findLast(stands);
  if (head.outcome.restored) return "The original is in place";
  if (!last) return "The target is left as it was committed";
  const dropped = tries.slice(0, last.try).filter((made) => made.fate === "dropped");
  const without = dropped.length ? `, without ${dropped.map(nameOf).join(" and ")}` : "";
  return `The version of try ${last.try} is in place${without}`;
}

function result(head, tries) {
  const verdict = head.outcome?.verdict;
  const measured =
    verdict &&
    dotted(`${head.metric} ${change(verdict)}`, range(verdict.interval) && `95% interval ${range(verdict.interval)}`);
  if (head.outcome?.name === "improved") {
    const details = [measured, delivered(head, tries)].map((text) => h("p", text));
    return figure("Gain on the holdout", h("strong.good", percent(verdict.gain)), details);
  }
  if (head.outcome?.name === "unproved") {
    const detail = dotted(`${delivered(head, tries)}, but no gain is claimed`, measured);
    return figure("Result", h("strong.wordy", "Unproved"), h("p", detail));
  }
  if (head.outcome) {
    const tone = head.outcome.name === "failed-holdout" ? "bad" : "";
    const target = head.outcome.name === "carried" ? "The new run has the target" : delivered(head, tries);
    const detail = dotted(target, verdict && `holdout ${percent(verdict.gain)}`, measured);
    return figure("Result", h(`strong.wordy.${tone}`, UNPROVEN[head.outcome.name]), h("p", detail));
  }
  const best = scaleFor(head, tries).marks.findLast((mark) => stands(mark.made));
  const reach = head.baseline?.detectable && `smallest detectable gain ${percent(head.baseline.detectable)}`;
  return figure(
    best && isScored(head) ? "Score so far" : "Gain so far",
    best ? h("strong", isScored(head) ? best.y.toFixed(2) : percent(best.y)) : h("strong.wordy", "None yet"),
    h(
      "p",
      dotted(`${head.metric} ${units(head.start)} at the start`, best ? "not yet confirmed on the holdout" : reach),
    ),
  );
}

function effort(head, tries) {
  const [kept, gone] = [tries.filter(wasKept).length, tries.filter((made) => made.fate)];
  const fates = [...Map.groupBy(gone, verdictWord)].map(([fate, some]) => `${some.length} ${fate}`);
  const streak = isImage(head) ? count(head.flat, "stall") : `${head.flat} in a row without a keep`;
  return figure(
    isImage(head) ? "Variants kept" : "Tries kept",
    h("strong", `${kept - gone.length}`, h("small", ` of ${tries.length.toLocaleString("en")}`)),
    h("p", dotted(fates, head.flat && !head.outcome && streak)),
  );
}

function budget(head) {
  const forms = {
    iterations: (value) => value.toLocaleString("en"),
    minutes: (value) => (+value.toFixed(1)).toLocaleString("en"),
    usd: (value) => `$${value.toFixed(value && value < 0.1 ? 3 : 2)}`,
  };
  const meters = Object.entries(head.budget).map(([name, { used, cap }]) => {
    const [form, label] = [forms[name], name === "usd" ? "dollars" : name];
    if (cap === null) return used > 0 && h("p.meter", h("span", label), h("span", `${form(used)}, no cap`));
    const bar = h("progress", { value: used, max: cap, "aria-label": `${label} used` });
    const amount = h("span", h(`b.${used >= cap ? "caution" : ""}`, form(used)), ` of ${form(cap)}`);
    return h("p.meter", h("span", label), amount, bar);
  });
  return figure("Budget used", meters);
}

function shares({ outcome }) {
  if (!outcome?.changes.length) return null;
  const row = (cell, ...texts) => h("tr", texts.map((text) => h(cell, text)));
  const rows = outcome.changes.map(({ tries, note, share, size, places }) =>
    row("td", tries.join(", "), note, `${Math.round(share * 100)}%`, size, h("code", places)),
  );
  const table = h("table.shares", row("th", "Try", "Change", "Share of the gain", "Lines", "Where"), rows);
  return figure("What was delivered", table, rows.length > 1 && h("p", outcome.method));
}

function evidence(head) {
  const checked = head.outcome?.checked ?? [];
  return checked.length && figure("What was checked", checkedList(checked));
}

function notices(head) {
  const { notes, commit, branch } = head.outcome ?? {};
  const inGit = [commit && `committed as ${commit}`, branch && `the branch \`${branch}\` has a commit for each change`];
  const isPaused = isImage(head) && head.state === "open";
  return [
    head.trouble && attach(notice(head.trouble, head.state === "running" ? "caution" : "bad"), { role: "alert" }),
    head.state === "spent" && notice(`spent: ${head.next}`, "caution"),
    isPaused && notice(`paused: to go on, ${head.can_resume ? "press Resume, or " : ""}${head.next}`),
    present([notes, inGit]).map((note) => notice(note)),
  ];
}

function listTitle(head, tries) {
  if (tries.length) return isImage(head) ? "Variants" : "Tries";
  const isComing = head.state === "running" || (head.state === "open" && !isImage(head));
  return isComing ? "Waiting for the first try" : "No tries";
}

function unheard(head, tries) {
  const instead = isImage(head) ? "put it in a new subject" : "tell your assistant, or for `run`, use `program.md`";
  const text = `Nothing more will be proposed, and a note here does not reach a later run. Instead, ${instead}.`;
  return tries.length && !isHeard(head) && prose(text);
}
