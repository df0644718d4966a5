// One run. Tries are only ever added, so an update never disturbs an open row, the focus or a half-typed note.

const FIRST_ROWS = 100;

class RunView {
  /** `source` has diff(number) and picture(number), and send(number, feedback) if the page is live. */
  constructor(source) {
    this.source = source;
    this.tries = [];
    this.opinions = new Map();
    this.rounds = new Map();
    this.title = h("header.title");
    this.lead = h("div.lead");
    this.figures = h("div.figures");
    this.evidence = h("section.card.evidence");
    this.notices = h("div.notices");
    this.plot = h("section.card.plot", { hidden: "" });
    this.listTitle = h("h2");
    this.list = h("div.list");
    const onchange = (event) => {
      this.earlier?.click();
      this.list.classList.toggle("only-kept", event.target.checked);
    };
    this.filter = h("label.quiet", h("input", { type: "checkbox", onchange }), "Kept only");
    const tries = h("section.tries", h("header", this.listTitle, this.filter), this.list);
    this.element = h(
      "div.run",
      this.title,
      h("section.card.overview", this.lead, this.figures),
      this.notices,
      this.evidence,
      this.plot,
      tries,
    );
    new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(this.element);
  }

  update({ head, tries, feedback }) {
    const isFirst = !this.head;
    const image = isImage(head);
    this.head = head;
    this.add(tries, isFirst);
    for (const given of feedback) this.opinions.get(given.number)?.add(given);
    document.title = `${head.goal} · auto-improve`;
    this.element.classList.toggle("image", image);
    fill(this.title, heading(head));
    if (!image) fill(this.lead, result(head, this.tries));
    else if (isFirst || tries.length) fill(this.lead, bestPicture(head, this.tries, this.source));
    fill(this.figures, effort(head, this.tries), budget(head));
    fill(this.evidence, evidence(head));
    fill(this.notices, notices(head));
    if (this.tries.length) fill(this.listTitle, image ? "Variants" : "Tries");
    else fill(this.listTitle, head.outcome ? "No tries" : "Waiting for the first try");
    this.filter.hidden = !this.tries.length;
    this.draw();
  }

  /** A long run opens with its newest rows, from the start of a round. The rest are built when they are asked for. */
  add(tries, isFirst) {
    for (const made of tries) this.opinions.set(made.try, new Opinions(made, this.source));
    this.tries = this.tries.concat(tries);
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
    const [image, opinions] = [isImage(this.head), this.opinions.get(made.try)];
    if (made.round !== null && !this.rounds.has(made.round)) {
      const title = made.round ? `${image ? "Iteration" : "Round"} ${made.round}` : "The original subject";
      this.rounds.set(made.round, h("div"));
      list.prepend(h("section.round", h("h3", title), this.rounds.get(made.round)));
    }
    const home = this.rounds.get(made.round) ?? list;
    if (!image) return home.prepend(tryRow(made, opinions, this.source));
    const parent = this.tries.findLast((earlier) => isKept(earlier) && earlier.round < made.round);
    home.append(variantCard(made, opinions, this.source, parent));
  }

  draw() {
    if (!this.tries.length || !this.element.isConnected) return;
    this.plot.hidden = false;
    const width = this.element.clientWidth - 2 * parseFloat(getComputedStyle(this.plot).paddingLeft);
    const state = JSON.stringify([width, this.tries.length, this.head.outcome]);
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
