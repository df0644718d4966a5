// The dashboard: the list of runs, and the stream that feeds it.

/** The answer's text. With a body, it is a post. */
async function ask(path, body, signal) {
  const post = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { ...post, signal }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("the dashboard is not running");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

const main = h("main", { tabindex: -1 });
const runList = h("nav", { "aria-label": "Runs" });
const connection = h("p.connection", { role: "status" });
const watched = h("p.watched");
const links = new Map();
let [stream, view, cursor, shownKey] = [];

function sourceFor(key) {
  const path = (rest) => `/runs/${encodeURIComponent(key)}/${rest}`;
  return {
    diff: (number) => ask(path(`${number}/diff`)),
    picture: (number) => path(`${number}/picture`),
    svg: (number) => path(`${number}/svg`),
    post: (rest, body = {}) => ask(path(rest), body),
  };
}

function message(title, ...paragraphs) {
  if (view) route(); // if the run comes back, it must come from its first try
  fill(main, h("div.empty", icon("logo"), h("h1", title), paragraphs.map((text) => h("p", prose(text)))));
}

const numberOf = (run) => run.id.split("-")[0];

/** As on the command line, a run's number or the start of its id names it. The project's own runs come first. */
function named(runs, name) {
  const ordered = runs.toSorted((one, other) => !!one.place - !!other.place);
  return ordered.find((run) => +numberOf(run) === +name) ?? ordered.find((run) => run.key.startsWith(name));
}

/** Links are kept and refilled, so that an update does not take the focus away. */
function listRuns({ folder, runs }) {
  fill(watched, "Watching ", h("code", folder));
  for (const [key, link] of links) if (!runs.some((run) => run.key === key)) (link.remove(), links.delete(key));
  for (const run of runs.toReversed()) {
    if (!links.has(run.key)) runList.prepend(links.set(run.key, h("a", { href: `#${run.key}` })).get(run.key));
    const facts = dotted(numberOf(run), run.kind, run.kind && count(run.tries, "try", "tries"));
    const place = run.place && h("span", `in ${run.place}`);
    fill(links.get(run.key), h("b", run.goal), h("span", stateBadge(run.state), facts), place);
    links.get(run.key).setAttribute("aria-current", run.key === shownKey);
  }
  const shown = runs.find((run) => run.key === shownKey) ?? (shownKey ? named(runs, shownKey) : runs[0]);
  if (shown && shown.key !== shownKey) location.replace(`#${shown.key}`);
  else if (!shown && shownKey) message("No such run", `There is no run ${shownKey} in ${folder}.`);
  else if (!shown)
    message(
      "No runs yet",
      `A run in ${folder}, or in a subfolder or worktree of it, appears here as soon as it starts.`,
      "`auto-improve init FILE` writes a brief, and `auto-improve start` begins the run.",
      "To see the loop first, `auto-improve demo` runs it on an example in a temporary folder.",
    );
}

function showRun(event) {
  if (!view) fill(main, (view = new RunView(sourceFor(shownKey))).element);
  if (!view.head) links.get(shownKey)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  view.update(JSON.parse(event.data));
  cursor = event.lastEventId;
}

/** A hidden tab lets go: a browser allows six connections to a host, and the ledger keeps what it missed. */
function connect() {
  stream?.close();
  if (document.hidden) return;
  stream = new EventSource(`/events?${new URLSearchParams({ run: shownKey, after: view ? cursor : "" })}`);
  stream.addEventListener("runs", (event) => listRuns(JSON.parse(event.data)));
  stream.addEventListener("run", showRun);
  stream.addEventListener("unreadable", (event) => message("This run cannot be read", JSON.parse(event.data)));
  stream.onopen = () => {
    fill(connection, h("span.state.good", "Live"));
    dispatchEvent(new Event("reconnected"));
  };
  stream.onerror = () => {
    fill(connection, h("span.state.bad", "Reconnecting"));
    stream.close(); // a browser gives up for good on some errors, so the page does the retrying
    setTimeout(() => stream.readyState === EventSource.CLOSED && connect(), 1000);
  };
}

function route() {
  [shownKey, view] = [location.hash.slice(1), null];
  connect();
}

const skip = h("button.skip", { onclick: () => main.focus() }, "Skip to the run");
document.body.append(h("aside", skip, h("header", brand(), connection), illustrationForm(), runList, watched), main);
addEventListener("hashchange", route);
document.addEventListener("visibilitychange", connect);
route();
