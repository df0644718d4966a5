// Elements are built only here, and a string always becomes a text node, so nothing from a run is ever markup.

const present = (parts) => parts.flat(Infinity).filter(Boolean);

function attach(element, part) {
  if (Array.isArray(part)) {
    for (const inner of part) attach(element, inner);
  } else if (part?.constructor === Object) {
    for (const name in part)
      name.startsWith("on") ? (element[name] = part[name]) : element.setAttribute(name, part[name]);
  } else if (part) {
    element.append(part);
  }
  return element;
}

const builder =
  (create) =>
  (selector, ...parts) => {
    const [tag, ...classes] = selector.split(".");
    const element = create(tag);
    if (classes.length) element.setAttribute("class", classes.join(" "));
    return attach(element, parts);
  };
/** h("a.quiet", { href }, "text", child, [more]); whatever is falsy is left out. */
const h = builder((tag) => document.createElement(tag));
const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
const fill = (element, ...children) => element.replaceChildren(...present(children));

const ICONS = {
  logo: "M2 20h7v-8h6V4h7",
  good: "M5 12.5l4.5 4.5L19 7.5",
  bad: "M7 7l10 10M17 7L7 17",
  plain: "M7 12h10",
  caution: "M8 9a4 4 0 1 1 6 3.5c-1.3.8-2 1.3-2 2.5M12 20v.1",
  plus: "M12 5v14M5 12h14",
  undone: "M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  best: "M12 3.5l2.6 5.5 6 .8-4.4 4.2 1.1 6-5.3-2.9L6.7 20l1.1-6-4.4-4.2 6-.8z",
  more: "M9 6l6 6-6 6",
  up: "M3 11h4v9H3zM7 11l4-8c2 0 3 1.5 2.5 3.5L13 9h6c1.3 0 2.2 1.2 1.9 2.4l-1.6 7c-.2 1-1 1.6-2 1.6H7",
  down: "M3 13h4V4H3zM7 13l4 8c2 0 3-1.5 2.5-3.5L13 15h6c1.3 0 2.2-1.2 1.9-2.4l-1.6-7c-.2-1-1-1.6-2-1.6H7",
};
const icon = (name) => svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

function percent(gain, digits = 1) {
  const size = Math.abs(gain * 100).toFixed(digits);
  return `${+size ? (gain < 0 ? "−" : "+") : ""}${size}%`;
}
const range = (ends) => (ends && ends[0] !== ends[1] ? `${percent(ends[0])} to ${percent(ends[1])}` : "");
const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
const words = (name) => name.replaceAll(/[-_]/g, " ");
const units = (amount) => amount.replace(/ us$/, " µs");
const change = (verdict) => verdict.values?.map(units).join(" → ");
const dotted = (...parts) => present(parts).join(" · ");

/** Prose in which `commands` are set as code. */
const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

/** What follows the first line, such as a traceback, keeps its layout. */
function notice(text, tone = "") {
  const [, first, rest] = /(.*)\n?([^]*)/.exec(text);
  return h(`div.notice.${tone}`, prose(first), rest && h("pre", rest));
}

const isImage = (head) => head.kind === "image";
const wasKept = (made) => made.reason === "better";
/** A keep's `fate` says why it is no longer in the target, if it is not. */
const stands = (made) => wasKept(made) && !made.fate;
const checkedList = (items) => h("ul.checked", items.map((item) => h("li", prose(item))));

const MERELY_LOST = ["worse", "within-noise", "too-small", "unsure", "outraced", "repeat", "tie", "unconfirmed"];
function toneOf(made) {
  if (wasKept(made)) return !made.fate ? "good" : made.fate === "failed-holdout" ? "bad" : "caution";
  if (made.reason === "unverified") return "caution"; // not shown to be wrong, and not shown to be right
  return MERELY_LOST.includes(made.reason) ? "plain" : "bad";
}
const verdictWord = (made) => words(wasKept(made) ? (made.fate ?? "kept") : made.reason);
const verdictBadge = (made) =>
  h(`span.badge.${toneOf(made)}`, icon(made.fate ? "undone" : toneOf(made)), verdictWord(made));

const STATE_TONES = {
  running: "live",
  improved: "good",
  "right-first-time": "good",
  spent: "caution",
  unproved: "caution",
  "failed-holdout": "bad",
  "no-image": "bad",
  unreadable: "bad",
};
const stateBadge = (state) => h(`span.state.${STATE_TONES[state] ?? "plain"}`, words(state));
