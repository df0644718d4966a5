// One run. A part is redrawn only when what it shows has changed, so an update never disturbs an open row, the focus
// or a half-typed note.

const FIRST_ROWS = 100;

class RunView {
  /** `source` has diff(number) and picture(number), and svg(number) and post(path, body) if the page is live. */
  constructor(source) {
    this.source = source;
    this.isLive = !!source.post;
    this.tries = [];
    this.watchers = [];
    this.rounds = new Map();
    this.element = h("div.run");
    this.answer = h("div.notices", { role: "status" }); // to the last button that was pressed
    this.plot = h("section.card.plot", { hidden: "" });
    this.list = h("div.list");
    const onchange = (event) => {
      this.earlier?.click();
      this.list.classList.toggle("only-kept", event.target.checked);
    };
    this.filter = h("label.quiet", h("input", { type: "checkbox", onchange }), "Kept only");
    new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(this.element);
  }

  /** Calls `show` with the value of `read()`, now and after each update that changes it. */
  watch(read, show) {
    let shown = null;
    const watcher = () => {
      const value = read();
      const text = JSON.stringify(value);
      if (text !== shown) show(value);
      shown = text;
    };
    this.watchers.push(watcher);
    watcher();
  }

  bind(element, read, render) {
    this.watch(read, (value) => fill(element, render(value)));
    return element;
  }

  feedbackOn(made) {
    return this.feedback.get(made.try) ?? [];
  }

  update({ head, tries, feedback }) {
    const isFirst = !this.head;
    this.head = head;
    this.feedback = Map.groupBy(feedback, (given) => given.number);
    this.tries = this.tries.concat(tries);
    for (const made of this.tries) made.fate = head.fates[made.try];
    for (const watcher of this.watchers) watcher();
    if (isFirst) this.build();
    this.add(tries, isFirst);
    this.filter.hidden = !this.tries.length;
    this.draw();
  }

  build() {
    const image = isImage(this.head);
    const part = (selector, render) =>
      this.bind(h(selector), () => [this.head, this.tries.length], () => render(this.head, this.tries));
    const figures = part("div.figures", (head, tries) => [effort(head, tries), budget(head)]);
    const listHeader = h("header", part("h2", listTitle), this.filter);
    this.watch(() => this.tries.length, () => fill(this.answer));
    document.title = `${this.head.goal} · auto-improve`;
    this.element.classList.toggle("image", image);
    fill(
      this.element,
      h("header.title", part("div", heading), image && this.isLive && runControls(this)),
      h("section.card.overview", image ? bestPicture(this) : part("div.lead", result), figures),
      part("div.notices", notices),
      this.answer,
      part("section.card.evidence", (head) => [shares(head), evidence(head)]),
      this.plot,
      h("section.tries", listHeader, this.isLive && part("p.quiet", unheard), this.list),
    );
  }

  /** A long run opens with its newest rows, from the start of a round. The rest are built when they are asked for. */
  add(tries, isFirst) {
    let cut = isFirst ? Math.max(0, tries.length - FIRST_ROWS) : 0;
    while (cut && tries[cut].round !== null && tries[cut].round === tries[cut - 1].round) cut--;
    if (cut) {
      const onclick = () => {
        const rows = new DocumentFragment();
        for (const made of tries.slice(0, cut)) this.place(made, rows);
        this.earlier.replaceWith(rows);
        this.earlier = null;
      };
      this.earlier = h("button.earlier", { onclick }, `Show ${count(cut, "earlier try", "earlier tries")}`);
      this.list.append(this.earlier);
    }
    for (const made of tries.slice(cut)) this.place(made, this.list);
  }

  /** At the top of `list`, under a heading that the tries of one round share. */
  place(made, list) {
    const image = isImage(this.head);
    if (made.round !== null && !this.rounds.has(made.round)) {
      const title = made.round ? `${image ? "Iteration" : "Round"} ${made.round}` : "The original subject";
      this.rounds.set(made.round, h("div"));
      list.prepend(h("section.round", h("h3", title), this.rounds.get(made.round)));
    }
    const home = this.rounds.get(made.round) ?? list;
    if (image) home.append(variantCard(this, made));
    else home.prepend(tryRow(this, made));
  }

  draw() {
    if (!this.tries.length || !this.element.isConnected) return;
    this.plot.hidden = false;
    const width = this.element.clientWidth - 2 * parseFloat(getComputedStyle(this.plot).paddingLeft);
    const state = JSON.stringify([width, this.tries.length, this.head.outcome, this.head.fates]);
    if (state !== this.drawn)
      fill(
        this.plot,
        drawChart(this.head, this.tries, width, (number) => this.reveal(number)),
      );
    this.drawn = state;
  }

  reveal(number) {
    this.earlier?.click();
    const element = this.list.querySelector(`#try-${number}`);
    if (!element.checkVisibility()) this.filter.click();
    element.open = true;
    (element.matches("details") ? element.firstChild : element).focus();
    element.scrollIntoView({ block: "center" });
  }
}

addEventListener("keydown", (event) => {
  const step = { j: 1, k: -1 }[event.key];
  if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) return;
  const shown = [...document.querySelectorAll(".try, .variant")].filter((element) => element.checkVisibility());
  const next = shown[Math.max(0, shown.findIndex((element) => element.contains(event.target)) + step)];
  (next?.matches("details") ? next.firstChild : next)?.focus();
});

const brand = () => h("span.brand", icon("logo"), "auto-improve");
