// Thumbs and notes on one try. What is shown comes back from the ledger, so it is what was really stored.

class Opinions {
  constructor(made, source) {
    this.given = h("ul.given");
    this.flag = h("span.flag");
    this.made = made;
    this.source = source;
    this.thumb = "";
  }

  add({ thumb, note }) {
    this.thumb = thumb || this.thumb;
    const said = [thumb && icon(thumb), note || (thumb && `Thumbs ${thumb}`)];
    this.given.append(h("li", { "data-thumb": thumb }, said));
    fill(this.flag, this.thumb ? icon(this.thumb) : "note");
    this.press();
  }

  press() {
    for (const button of this.buttons ?? []) button.setAttribute("aria-pressed", button.value === this.thumb);
  }

  /** A saved report has no form. */
  view() {
    if (!this.source.send) return this.given;
    const name = nameOf(this.made);
    const note = h("input", {
      placeholder: "Note for the next proposal",
      "aria-label": `Note on ${name}`,
      maxlength: 4000,
    });
    const status = h("p.status", { role: "status" });
    const send = async (thumb) => {
      const text = note.value;
      if (!thumb && !text.trim()) return;
      note.value = "";
      try {
        const { resumed } = await this.source.send(this.made.try, { thumb, note: text });
        fill(status, resumed && "Asking for something different, if the budget allows.");
      } catch (error) {
        note.value ||= text;
        fill(status, h("span.bad", `Not saved: ${error.message}`));
      }
    };
    this.buttons = ["up", "down"].map((value) => {
      const label = `Thumbs ${value} on ${name}`;
      return h(
        "button",
        { type: "button", value, title: label, "aria-label": label, onclick: () => send(value) },
        icon(value),
      );
    });
    this.press();
    const onsubmit = (event) => (event.preventDefault(), send(""));
    return h("div.feedback", this.given, h("form", { onsubmit }, note, this.buttons), status);
  }
}
