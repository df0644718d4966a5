// report.html: one run, from the data inside the file.

const saved = JSON.parse(document.getElementById("saved").textContent);
const view = new RunView({ diff: async (number) => saved.diffs[number], picture: (number) => saved.pictures[number] });
document.body.append(h("main", view.element, h("footer", brand())));
view.update(saved);
