// The top of a run: what it is, where it stands and what is left.

const UNPROVEN = {
  "no-improvement": "No real improvement",
  "failed-holdout": "Failed the holdout",
  aborted: "Aborted",
  carried: "Carried into a new run",
};

const figure = (label, value, ...rest) => h("div.figure", h("h2", label), value, rest);

function heading(head) {
  return [h("p.eyebrow", stateBadge(head.state), dotted(`Run ${head.id}`, head.kind, head.about)), h("h1", head.goal)];
}

function result(head, tries) {
  const verdict = head.outcome?.verdict;
  const measured =
    verdict &&
    dotted(`${head.metric} ${change(verdict)}`, range(verdict.interval) && `95% interval ${range(verdict.interval)}`);
  if (head.outcome?.name === "improved") {
    return figure("Gain on the holdout", h("strong.good", percent(verdict.gain)), h("p", measured));
  }
  if (head.outcome?.name === "unproved") {
    const detail = dotted("The best version is in place, but no gain is claimed", measured);
    return figure("Result", h("strong.wordy", "Unproved"), h("p", detail));
  }
  if (head.outcome) {
    const tone = head.outcome.name === "failed-holdout" ? "bad" : "";
    const target = head.outcome.restored ? "The original is in place" : "The target is left as it stood";
    const detail = dotted(target, verdict && `holdout ${percent(verdict.gain)}`, measured);
    return figure("Result", h(`strong.wordy.${tone}`, UNPROVEN[head.outcome.name]), h("p", detail));
  }
  const best = scaleFor(head, tries).marks.findLast((mark) => isKept(mark.made));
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

function bestPicture(head, tries, source) {
  const best = tries.findLast(isKept);
  if (!best) return figure("Best image", h("strong.wordy", "None yet"));
  const score = h(`strong.${best.details.score === best.details.of ? "good" : ""}`, points(best));
  return h(
    "div.champion",
    picture(best, source),
    figure(`Best image: ${nameOf(best)}`, score, h("p", best.details.subject), reasons(withResult(best, false))),
  );
}

function effort(head, tries) {
  const kept = tries.filter(isKept).length;
  const streak = isImage(head) ? count(head.flat, "stall") : `${head.flat} in a row without a keep`;
  return figure(
    isImage(head) ? "Variants kept" : "Tries kept",
    h("strong", `${kept}`, h("small", ` of ${tries.length.toLocaleString("en")}`)),
    h("p", head.flat && !head.outcome ? streak : ""),
  );
}

function budget(head) {
  const forms = {
    iterations: (value) => value.toLocaleString("en"),
    minutes: (value) => (+value.toFixed(1)).toLocaleString("en"),
    usd: (value) => `$${value.toFixed(value && value < 0.1 ? 3 : 2)}`,
  };
  const meters = Object.entries(head.budget).map(([name, { used, cap, left }]) => {
    const [form, label] = [forms[name], name === "usd" ? "dollars" : name];
    if (cap === null) return used > 0 && h("p.meter", h("span", label), h("span", `${form(used)} used, no cap`));
    const bar = h("progress", { value: left, max: cap, "aria-label": `${label} left` });
    return h("p.meter", h("span", label), h("span", h("b", form(left)), ` of ${form(cap)}`), bar);
  });
  return figure("Budget left", meters);
}

function evidence(head) {
  const checked = head.outcome?.checked ?? [];
  return checked.length && figure("What was checked", checkedList(checked));
}

function notices(head) {
  const notes = [...(head.outcome?.notes ?? []), head.outcome?.commit && `committed as ${head.outcome.commit}`];
  if (head.resume && head.state === "open" && !head.failure) notes.push(`paused: ${head.resume}`);
  const failure = head.state !== "running" && head.failure && h("p.notice.bad", { role: "alert" }, prose(head.failure));
  return [failure, present(notes).map((note) => h("p.notice", prose(note)))];
}
