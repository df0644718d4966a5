// One variant of an image run: its picture, and each check with its reason.

const points = ({ details }) => (details.score == null ? "no score" : `${details.score}/${details.of}`);

function picture(made, source) {
  const src = made.details.image && source.picture(made.number);
  if (!src) return h("div.picture.absent", "No image");
  const image = () => h("img", { src, alt: made.details.subject, loading: "lazy" });
  const enlarge = () => {
    const dialog = h("dialog.zoom", { onclick: () => dialog.close(), onclose: () => dialog.remove() }, image());
    document.body.append(dialog);
    dialog.showModal();
  };
  return h("button.picture", { type: "button", title: "Enlarge", onclick: enlarge }, image());
}

function checkList(checks) {
  const [failed, passed, skipped] = [false, true, null].map((result) => checks.filter((c) => c.passed === result));
  const tone = (check) => (check.passed ? "good" : check.passed === false ? "bad" : "plain");
  const badge = (check) => h(`span.badge.${tone(check)}`, { title: check.reason }, icon(tone(check)), words(check.name));
  const reasons = (some) => h("ul.reasons", some.map((check) => h("li", badge(check), " ", check.reason)));
  const rest = [passed.length > 0 && `${passed.length} passed`, skipped.length > 0 && `${skipped.length} not run`];
  const marks = h("span.marks", [...passed, ...skipped].map((c) => h(`span.${tone(c)}`, { title: words(c.name) }, icon(tone(c)))));
  return [
    failed.length > 0 && reasons(failed),
    rest.some(Boolean) && h("details.rest", h("summary", icon("more"), dotted(rest), marks), reasons([...passed, ...skipped])),
  ];
}

/** The words that the subject it was made from does not have are marked. */
function subjectText(subject, parent) {
  const bare = (word) => word.toLowerCase().replace(/\p{P}/gu, "");
  const known = new Set((parent ?? subject).split(" ").map(bare));
  return subject.split(" ").map((word) => [known.has(bare(word)) ? word : h("mark", word), " "]);
}

function variantCard(made, opinions, source, parent) {
  const { label, aim, subject, checks } = made.details;
  return h(
    `article.variant.${made.keep ? "kept" : "lost"}`,
    { id: `try-${made.number}`, tabindex: -1, "aria-label": nameOf(made) },
    picture(made, source),
    h("header", h("h4", label ?? `${made.number}`), verdictBadge(made), h("strong", points(made))),
    h("p.subject", subjectText(subject, parent?.details.subject)),
    h("p.quiet", dotted(aim && `Aims at ${words(aim)}`, made.why)),
    checkList(checks ?? []),
    opinions.view(),
  );
}
