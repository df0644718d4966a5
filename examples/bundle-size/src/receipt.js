import { dollars, escape } from "../lib/index.js";

export function receipt(items) {
  const total = { name: "Total", cents: items.reduce((sum, item) => sum + item.cents, 0) };
  return [...items, total].map((item) => `<li>${escape(item.name)} ${dollars(item.cents)}</li>`).join("");
}
