// One variant of an image run: its picture, and each check with its reason.

const points = ({ details }) => (details.score == null ? "no score" : `${details.score}/${details.of}`);

const bestOf = (run) => run.tries[run.head.best - 1] ?? run.tries.findLast(wasKept);

function picture(run, made) {
  const src = made.details.image && run.source.picture(made.try);
  if (!src) return h("div.picture.absent", "No image");
  const image = h("img", { src, alt: made.details.subject, loading: "lazy" });
  return h("button.picture", { type: "button", title: "Enlarge", onclick: () => enlarge(run, made) }, image);
}

function enlarge(run, made) {
  const [image, caption] = [h("img"), h("figcaption", { "aria-live": "polite" })];
  function move(step) {
    const drawn = run.tries.filter((other) => other.details.image);
    made = drawn.at((drawn.indexOf(made) + step) % drawn.length);
    Object.assign(image, { src: run.source.picture(made.try), alt: made.details.subject });
    const title = dotted(nameOf(made), points(made), made === bestOf(run) ? "best" : verdictWord(made));
    fill(caption, h("b", title), h("p.quiet", made.details.subject));
  }
  const buttons = h(
    "p.actions",
    h("button", { onclick: () => move(-1) }, "Previous"),
    h("button", { onclick: () => move(1) }, "Next"),
    h("button", { onclick: () => dialog.close(), autofocus: "" }, "Close"),
  );
  const events = {
    onclick: (event) => [dialog, image].includes(event.target) && dialog.close(),
    onkeydown: (event) => move({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0),
    onclose: () => dialog.remove(),
  };
  const content = h("figure", image, caption, buttons);
  const dialog = h("dialog.card.zoom", { "aria-label": "Enlarged image" }, events, content);
  move(0);
  document.body.append(dialog);
  dialog.showModal();
}

function bestPicture(run) {
  function shown([best, isChosen]) {
    if (!best) return figure("Best image", h("strong.wordy", run.head.outcome ? "None" : "None yet"));
    const title = `Best image: ${nameOf(best)}${isChosen ? ", your choice" : ""}`;
    const score = h(`strong.${best.details.of && best.details.score === best.details.of ? "good" : ""}`, points(best));
    const about = [h("p", best.details.subject), reasons(withResult(best, false)), takeAway(run, best)];
    return h("div.champion", picture(run, best), figure(title, score, about));
  }
  function read() {
    const best = bestOf(run);
    return [best, best && thumbOf(run.feedbackOn(best)) === "best", !best && run.head.state, run.head.has_svg];
  }
  return run.bind(h("div.lead"), read, shown);
}

const checkTone = (check) => (check.passed ? "good" : check.passed === false ? "bad" : "plain");
const withResult = (made, result) => made.details.checks.filter((check) => check.passed === result);

function reasons(checks) {
  const badge = (check) => h(`span.badge.${checkTone(check)}`, icon(checkTone(check)), words(check.name));
  const items = checks.map((check) => h("li", badge(check), " ", check.reason));
  return h("ul.reasons", items);
}

/** What did not fail, folded away. The gate earns no point, so counting it would contradict the score. */
function otherChecks(made) {
  const [passed, skipped] = [withResult(made, true), withResult(made, null)];
  const scoring = passed.filter((check) => check.name !== "shows_subject");
  const earned = scoring.length === made.details.score ? `${scoring.length} passed` : "no points without the subject";
  const tally = dotted(earned, skipped.length && `${skipped.length} not run`);
  const mark = (check) => h(`span.${checkTone(check)}`, { title: words(check.name) }, icon(checkTone(check)));
  const summary = h("summary", icon("more"), tally, h("span.marks", [...scoring, ...skipped].map(mark)));
  return passed.length + skipped.length && h("details.rest", summary, reasons([...passed, ...skipped]));
}

/** With what was removed from, and added to, the subject that it was made from. */
function subjectText(subject, parent = subject) {
  return changes(parent, subject).map(({ same, removed, added }) => [
    same,
    removed && h("del", removed),
    added && h("ins", added),
  ]);
}

function variantCard(run, made) {
  const { label, aim, subject } = made.details;
  const parent = run.tries.findLast((earlier) => wasKept(earlier) && earlier.round < made.round) ?? run.tries[0];
  const badges = (isBest) => [verdictBadge(made), isBest && h("span.badge.live.chosen", icon("best"), "best")];
  return h(
    `article.variant.${wasKept(made) ? "kept" : "lost"}`,
    { id: `try-${made.try}`, tabindex: -1, "aria-label": nameOf(made) },
    picture(run, made),
    h(
      "header",
      h("h4", label ?? `${made.try}`),
      run.bind(h("span.verdict"), () => made === bestOf(run), badges),
      h("strong", points(made)),
    ),
    h("p.subject", subjectText(subject, parent.details.subject)),
    h("p.quiet", dotted(aim && `Aim: ${words(aim)}`, made.why)),
    reasons(withResult(made, false)),
    otherChecks(made),
    feedbackView(run, made),
  );
}
