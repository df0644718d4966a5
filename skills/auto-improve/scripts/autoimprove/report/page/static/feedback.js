// Thumbs and notes on one try. What is shown comes back from the ledger, so it is what was really stored.

const thumbOf = (given) => given.findLast((item) => item.thumb)?.thumb ?? "";
const thumbIcon = (thumb) => thumb && icon(thumb);

/** Whether anything will still be proposed, and so read the feedback. */
const isHeard = (head) => head.can_resume || head.state === "running" || !(head.outcome || head.over);

function feedbackFlag(run, made) {
  const mark = (given) => [thumbIcon(thumbOf(given)), given.some((item) => item.note) && "note"];
  return run.bind(h("span.flag"), () => run.feedbackOn(made), mark);
}

function feedbackView(run, made) {
  const said = ({ thumb, note }) => note || { up: "Thumbs up", down: "Thumbs down", best: "Chosen as best" }[thumb];
  const listed = (given) => given.map((item) => h("li", thumbIcon(item.thumb), said(item)));
  const given = run.bind(h("ul.given"), () => run.feedbackOn(made), listed);
  return run.isLive ? h("div.feedback", given, feedbackForm(run, made)) : given;
}

function feedbackForm(run, made) {
  const note = h("input", { "aria-label": `Note on ${nameOf(made)}`, maxlength: 4000 });
  const status = h("p.status", { role: "status" });

  async function send(thumb) {
    const text = note.value;
    if (!thumb && !text.trim()) return;
    note.value = "";
    try {
      const answer = await run.source.post(`${made.try}/feedback`, { thumb, note: text });
      fill(status, answer || (text && !isHeard(run.head) && "Saved with this run only: no proposal will read it."));
    } catch (error) {
      note.value ||= text;
      fill(status, h("span.bad", `Not saved: ${error.message}`));
    }
  }

  /** A press takes a thumb back, unless it comes with a note, or is the second half of a double click. */
  function press(event) {
    const { value, ariaPressed } = event.currentTarget;
    if (event.detail < 2) send(ariaPressed === "true" && !note.value.trim() ? "none" : value);
  }

  const button = (value, label, content) =>
    h("button", { type: "button", value, title: label, "aria-label": label, onclick: press }, content);
  const buttons = present([
    ["up", "down"].map((value) => button(value, `Thumbs ${value} on ${nameOf(made)}`, icon(value))),
    made.details.image && button("best", `Choose ${nameOf(made)} as best`, icon("best")),
  ]);
  run.watch(
    () => [thumbOf(run.feedbackOn(made)), isHeard(run.head)],
    ([thumb, heard]) => {
      for (const each of buttons) each.ariaPressed = each.value === thumb;
      note.placeholder = heard ? "Note for the next proposal" : "Note (no proposal will read it)";
    },
  );
  const onsubmit = (event) => (event.preventDefault(), send(""));
  return [h("form", { onsubmit }, note, buttons), status];
}
