// One variant of an image run: its picture, and each check with its reason.

const points = ({ details }) => (details.score == null ? "no score" : `${details.score}/${details.of}`);

function picture(made, source) {
  const src = made.details.image && source.picture(made.try);
  if (!src) return h("div.picture.absent", "No image");
  const image = () => h("img", { src, alt: made.details.subject, loading: "lazy" });
  const enlarge = () => {
    const dialog = h("dialog.zoom", { onclick: () => dialog.close(), onclose: () => dialog.remove() }, image());
    document.body.append(dialog);
    dialog.showModal();
  };
  return h("button.picture", { type: "button", title: "Enlarge", onclick: enlarge }, image());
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
  const tally = dotted(`${scoring.length} passed`, skipped.length && `${skipped.length} not run`);
  const mark = (check) => h(`span.${checkTone(check)}`, { title: words(check.name) }, icon(checkTone(check)));
  const summary = h("summary", icon("more"), tally, h("span.marks", [...scoring, ...skipped].map(mark)));
  return passed.length + skipped.length && h("details.rest", summary, reasons([...passed, ...skipped]));
}

/** The words that the subject it was made from does not have are marked. */
function subjectText(subject, parent) {
  const bare = (word) => word.toLowerCase().replace(/\p{P}/gu, "");
  const known = new Set((parent ?? subject).split(" ").map(bare));
  return subject.split(" ").map((word) => [known.has(bare(word)) ? word : h("mark", word), " "]);
}

function variantCard(made, opinions, source, parent) {
  const { label, aim, subject } = made.details;
  return h(
    `article.variant.${isKept(made) ? "kept" : "lost"}`,
    { id: `try-${made.try}`, tabindex: -1, "aria-label": nameOf(made) },
    picture(made, source),
    h("header", h("h4", label ?? `${made.try}`), verdictBadge(made), h("strong", points(made))),
    h("p.subject", subjectText(subject, parent?.details.subject)),
    h("p.quiet", dotted(aim && `Aim: ${words(aim)}`, made.why)),
    reasons(withResult(made, false)),
    otherChecks(made),
    opinions.view(),
  );
}
