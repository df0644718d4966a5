// What a person can do to a run: stop it, resume it, undo a keep, and take the result away.

/** A button that waits for its `work`, and gives the answer or the refusal in the run's notices. */
function action(run, label, waiting, work) {
  async function onclick() {
    Object.assign(button, { disabled: true, textContent: waiting });
    fill(run.answer);
    try {
      const answer = await work();
      fill(run.answer, answer && answer.split("\n").map((line) => notice(line)));
    } catch (error) {
      fill(run.answer, notice(error.message, "bad"));
      run.answer.scrollIntoView({ block: "nearest" });
    }
    Object.assign(button, { disabled: false, textContent: label });
  }
  const button = h("button", { onclick }, label);
  return button;
}

function runControls(run) {
  const post = (what) => () => run.source.post(what);
  const stop = action(run, "Stop", "Stopping…", post("stop"));
  const resume = action(run, "Resume", "Resuming…", post("resume"));
  return run.bind(
    h("p.actions"),
    () => [run.head.state === "running", !!run.head.outcome, run.head.can_resume],
    ([isRunning, hasEnded, canResume]) => [canResume && !isRunning && resume, (isRunning || !hasEnded) && stop],
  );
}

function undoControl(run, made) {
  const later = () => run.tries.filter((other) => other.try > made.try && stands(other)).length;
  function offer({ keeps, isBusy }) {
    if (isBusy) return h("span.quiet", "This can be undone once the command that is at work has ended.");
    const label = keeps ? `Undo this and ${count(keeps, "later keep")}` : "Undo";
    const question = `${label}? The target goes back to how it was before try ${made.try}.`;
    return action(run, label, "Undoing…", () => confirm(question) && run.source.post(`${made.try}/undo`));
  }
  return run.bind(
    h("p.actions"),
    () => stands(made) && !run.head.outcome && { keeps: later(), isBusy: run.head.state === "running" },
    (state) => state && offer(state),
  );
}

function takeAway(run, best) {
  const download = (href, type) => h("a.button", { href, download: `best.${type}` }, `Download ${type.toUpperCase()}`);
  const onclick = () =>
    navigator.clipboard.writeText(best.details.subject).then(
      () => fill(copy, "Copied"),
      () => fill(copy, "The browser refused"),
    );
  const copy = h("button", { onclick }, "Copy subject");
  // A saved report holds only a reduced picture.
  const files = run.isLive && [
    download(run.source.picture(best.try), "png"),
    run.head.has_svg && download(run.source.svg(best.try), "svg"),
  ];
  const folder = present([run.head.place, run.head.results]).join("/");
  return [h("p.actions", files, copy), h("p", "Every image is in ", h("code", folder))];
}
