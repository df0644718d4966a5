// These test the bundle itself, which is what ships.
import assert from "node:assert/strict";
import test from "node:test";
import { receipt } from "../dist/receipt.js";

test("lists each item, then the total", () => {
  const items = [{ name: "Tea", cents: 250 }, { name: "Bun", cents: 105 }];
  assert.equal(receipt(items), "<li>Tea $2.50</li><li>Bun $1.05</li><li>Total $3.55</li>");
});

test("a name stays text", () => {
  assert.match(receipt([{ name: "<b>&", cents: 1 }]), /^<li>&#60;b&#62;&#38; /);
});
