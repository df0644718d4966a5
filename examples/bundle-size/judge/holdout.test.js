import assert from "node:assert/strict";
import test from "node:test";
import { receipt } from "../dist/receipt.js";

test("an empty receipt has a total", () => {
  assert.equal(receipt([]), "<li>Total $0.00</li>");
});

test("a refund has its sign in front", () => {
  assert.equal(receipt([{ name: 'A "gift"', cents: -5 }]), "<li>A &#34;gift&#34; -$0.05</li><li>Total -$0.05</li>");
});
