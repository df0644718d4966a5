// The form for a new illustration.

const GENERATORS = { gemini: "Gemini", openai: "OpenAI images", svg: "SVG by a text model" };

function illustrationForm() {
  const field = (label, control) => h("label", label, control);
  const options = (entries) => entries.map(([value, label]) => h("option", { value }, label));
  const number = (name, limits) => h("input", { name, type: "number", ...limits });
  const [problem, style] = [h("p.notice.bad", { role: "alert" }), h("p.quiet")];
  const placement = h("select", { name: "placement", required: "" });
  const submit = h("button.primary", "Start");
  let checking;

  /** Closing the form ends the check. Nothing is started until that has passed and the form has closed itself. */
  async function onsubmit(event) {
    event.preventDefault();
    const typed = Object.fromEntries(new FormData(event.target));
    const order = { ...typed, iterations: +typed.iterations, usd: typed.usd ? +typed.usd : null };
    Object.assign(submit, { disabled: true, textContent: "Starting…" });
    fill(problem);
    checking = new AbortController();
    try {
      await ask("/illustrate?check", order, checking.signal);
      if (dialog.open) {
        dialog.close();
        location.hash = await ask("/illustrate", order);
      }
    } catch (error) {
      if (error.name !== "AbortError") complain(error);
    }
    Object.assign(submit, { disabled: false, textContent: "Start" });
  }

  function complain(error) {
    fill(problem, prose(error.message));
    if (!dialog.open) dialog.showModal();
  }

  async function open() {
    dialog.showModal();
    fill(problem);
    try {
      const { own, placements } = JSON.parse(await ask("/illustrate"));
      const shapes = Object.entries(placements).map(([name, ratio]) => [name, `${words(name)} (${ratio.join(":")})`]);
      const chosen = placement.value;
      fill(placement, options(shapes));
      if (chosen in placements) placement.value = chosen;
      const source = own ? "the style of this folder's style.yaml" : "the bundled style";
      fill(style, `In ${source}. Model calls use your keys.`);
    } catch (error) {
      complain(error);
    }
  }

  const example = "a paper boat sailing towards the sun";
  const form = h(
    "form",
    { onsubmit },
    h("header", h("h2", "New illustration"), style),
    field("Subject", h("textarea", { name: "subject", required: "", rows: 3, maxlength: 4000, placeholder: example })),
    h(
      "div.fields",
      field("Placement", placement),
      field("Generator", h("select", { name: "generator" }, options(Object.entries(GENERATORS)))),
      field("Iterations, of three images each", number("iterations", { value: 10, min: 1, max: 1000, required: "" })),
      field("Dollar cap", number("usd", { value: 2, min: 0.01, step: 0.01, placeholder: "none" })),
    ),
    problem,
    h("footer", h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"), submit),
  );
  const dialog = h("dialog.card.start", { "aria-label": "New illustration", onclose: () => checking?.abort() }, form);
  return [h("button.new", { onclick: open }, icon("plus"), "New illustration"), dialog];
}
