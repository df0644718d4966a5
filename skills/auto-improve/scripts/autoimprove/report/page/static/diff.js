// A try's diff, with the words that changed marked inside its lines.

const LEAST_IN_COMMON = 0.5; // of the shorter side; below it, marks would cover nearly everything

/** One side of a replaced block, as lines. `pieces` are [text, isMarked]. */
function markedLines(tag, pieces) {
  const lines = [[]];
  for (const [text, isMarked] of pieces) {
    for (const part of present(text.split(/(\r?\n)/))) {
      const line = lines.at(-1);
      if (!part.endsWith("\n")) {
        line.push(isMarked ? h("mark", part) : part);
        continue;
      }
      // A line's end cannot be seen, so it is named where nothing else on the line explains the change.
      if (isMarked && line.length && line.every((other) => typeof other === "string"))
        line.push(h("mark.end", part === "\n" ? "LF" : "CRLF"));
      lines.push([]);
    }
  }
  return lines.slice(0, -1).map((line) => h(tag, tag === "ins" ? "+" : "-", line));
}

function replacedBlock(before, after) {
  const steps = before && after ? changes(before, after) : [];
  const common = steps.reduce((sum, step) => sum + step.same.length, 0);
  const isEdit = steps.length && common >= LEAST_IN_COMMON * Math.min(before.length, after.length);
  const pieces = (side, whole) => (isEdit ? steps.flatMap((step) => [[step.same], [step[side], true]]) : [[whole]]);
  return [markedLines("del", pieces("removed", before)), markedLines("ins", pieces("added", after))];
}

function diffView(text) {
  if (text === undefined) return h("p.quiet", prose("Left out to keep this file small; `auto-improve show` has it."));
  const rows = [];
  let block = { "-": "", "+": "" };
  function add(row) {
    rows.push(replacedBlock(block["-"], block["+"]), row);
    block = { "-": "", "+": "" };
  }
  let [oldLeft, newLeft] = [0, 0]; // counted, since a removed line may itself begin with "--"
  for (const line of text.replace(/\n$/, "").split("\n")) {
    const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
    if (hunk) {
      [oldLeft, newLeft] = [hunk[1] ?? 1, hunk[2] ?? 1].map(Number);
      add(h("span.hunk", line));
    } else if (line.startsWith("\\")) {
      // "No newline at end of file" may stand between the two sides of a block.
      if (block["-"] && !block["+"] && newLeft) rows.push(h("span.hunk", `Before: ${line.slice(2).toLowerCase()}`));
      else add(h("span.hunk", line.slice(2)));
    } else if (oldLeft || newLeft) {
      [oldLeft, newLeft] = [oldLeft - (line[0] !== "+"), newLeft - (line[0] !== "-")];
      if (line[0] in block) block[line[0]] += `${line.slice(1)}\n`;
      else add(h("span", line.replace(/\r$/, "")));
    } else if (line && !line.startsWith("--- ")) {
      add(h("b", line.replace(/^\+\+\+ b\//, "").trim()));
    }
  }
  add(null);
  return present(rows).length ? h("pre.diff", rows) : h("p.quiet", "No line changed.");
}

function loadedDiff(number, source) {
  const holder = h("div");
  const load = () =>
    source.diff(number).then(
      (text) => fill(holder, diffView(text)),
      (error) => {
        const again = h("button", { onclick: load }, "Try again");
        fill(holder, h("p.actions", h("span.bad", `The diff did not load: ${error.message}`), again));
        addEventListener("reconnected", load, { once: true });
      },
    );
  load();
  return holder;
}
