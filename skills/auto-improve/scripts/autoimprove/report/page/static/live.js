// The dashboard: the list of runs, the form, and the stream that feeds them.

async function ask(path, body) {
  const post = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, post).catch(() => Promise.reject(new Error("the dashboard is not running")));
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const main = h("main", { tabindex: -1 });
const runList = h("nav", { "aria-label": "Runs" });
const connection = h("p.connection", { role: "status" });
const links = new Map();
let [stream, view, cursor, shownId] = [];

function sourceFor(id) {
  const path = (number, what) => `/runs/${encodeURIComponent(id)}/${number}/${what}`;
  return {
    diff: async (number) => (await ask(path(number, "diff"))).text(),
    picture: (number) => path(number, "picture"),
    send: async (number, feedback) => (await ask(path(number, "feedback"), feedback)).json(),
  };
}

function message(title, text) {
  if (view) route(); // if the run comes back, it must come from its first try
  fill(main, h("div.empty", icon("logo"), h("h1", title), h("p", prose(text))));
}

/** Links are kept and refilled, so that an update does not take the focus away. */
function listRuns(runs) {
  for (const [id, link] of links) if (!runs.some((run) => run.id === id)) (link.remove(), links.delete(id));
  for (const run of runs.toReversed()) {
    if (!links.has(run.id)) runList.prepend(links.set(run.id, h("a", { href: `#${run.id}` })).get(run.id));
    const facts = dotted(run.id.split("-")[0], run.kind, run.kind && count(run.tries, "try", "tries"));
    fill(links.get(run.id), h("b", run.goal), h("span", stateBadge(run.state), facts));
    links.get(run.id).setAttribute("aria-current", run.id === shownId);
  }
  const shown = runs.find((run) => run.id === shownId);
  if (!shownId && runs.length) location.replace(`#${runs[0].id}`);
  else if (!shownId)
    message(
      "No runs yet",
      "One appears here as soon as you run `auto-improve start` beside a brief, or start an illustration.",
    );
  else if (!shown) message("No such run", `This project has no run ${shownId}.`);
  else if (shown.error) message("This run cannot be read", shown.error);
}

function showRun(event) {
  if (!view) fill(main, (view = new RunView(sourceFor(shownId))).element);
  if (!view.head) links.get(shownId)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  view.update(JSON.parse(event.data));
  cursor = event.lastEventId;
}

/** A hidden tab lets go: a browser allows six connections to a host, and the ledger keeps what it missed. */
function connect() {
  stream?.close();
  if (document.hidden) return;
  stream = new EventSource(`/events?${new URLSearchParams({ run: shownId, after: view ? cursor : "" })}`);
  stream.addEventListener("runs", (event) => listRuns(JSON.parse(event.data)));
  stream.addEventListener("run", showRun);
  stream.onopen = () => fill(connection, h("span.state.good", "Live"));
  stream.onerror = () => {
    fill(connection, h("span.state.bad", "Reconnecting"));
    stream.close(); // a browser gives up for good on some errors, so the page does the retrying
    setTimeout(() => stream.readyState === EventSource.CLOSED && connect(), 1000);
  };
}

function route() {
  [shownId, view] = [location.hash.slice(1), null];
  connect();
}

function illustrationForm() {
  const field = (label, control) => h("label", label, control);
  const options = (entries) => entries.map(([value, label]) => h("option", { value }, label));
  const [problem, style] = [h("p.notice.bad", { role: "alert" }), h("p.quiet")];
  const placement = h("select", { name: "placement", required: "" });
  const submit = h("button.primary", "Start");
  const generators = Object.entries({ gemini: "Gemini", openai: "OpenAI images", svg: "SVG by a text model" });

  async function onsubmit(event) {
    event.preventDefault();
    const order = Object.fromEntries(new FormData(event.target));
    Object.assign(submit, { disabled: true, textContent: "Starting…" });
    fill(problem);
    try {
      location.hash = (await (await ask("/illustrate", { ...order, iterations: +order.iterations })).json()).run;
      dialog.close();
    } catch (error) {
      fill(problem, prose(error.message));
    }
    Object.assign(submit, { disabled: false, textContent: "Start" });
  }

  async function open() {
    dialog.showModal();
    try {
      const { own, placements } = await (await ask("/illustrate")).json();
      const shapes = Object.entries(placements).map(([name, ratio]) => [name, `${words(name)} (${ratio.join(":")})`]);
      fill(placement, options(shapes));
      fill(
        style,
        `In ${own ? "the style of this folder's style.yaml" : "the bundled style"}. Model calls use your keys.`,
      );
      fill(problem);
    } catch (error) {
      fill(problem, prose(error.message));
    }
  }

  const form = h(
    "form",
    { onsubmit },
    h("header", h("h2", "New illustration"), style),
    field(
      "Subject",
      h("textarea", { name: "subject", required: "", rows: 3, placeholder: "a paper boat sailing towards the sun" }),
    ),
    h(
      "div.fields",
      field("Placement", placement),
      field("Generator", h("select", { name: "generator" }, options(generators))),
      field(
        "Iterations",
        h("input", { name: "iterations", type: "number", value: 10, min: 1, max: 1000, required: "" }),
      ),
    ),
    problem,
    h("footer", h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"), submit),
  );
  const dialog = h("dialog.card.start", { "aria-label": "New illustration" }, form);
  return [h("button.new", { onclick: open }, icon("plus"), "New illustration"), dialog];
}

const skip = h("button.skip", { onclick: () => main.focus() }, "Skip to the run");
document.body.append(h("aside", skip, h("header", brand(), connection), illustrationForm(), runList), main);
addEventListener("hashchange", route);
document.addEventListener("visibilitychange", connect);
route();
