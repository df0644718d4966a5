import { escape } from "../lib/html.js";
import { dollars } from "../lib/money.js";

export function receipt(items) {
  const total = { name: "Total", cents: items.reduce((sum, item) => sum + item.cents, 0) };
  return [...items, total].map((item) => `<li>${escape(item.name)} ${dollars(item.cents)}</li>`).join("");
}
