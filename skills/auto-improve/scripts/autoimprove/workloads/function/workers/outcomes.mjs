// What a call came to: an error, or the end of a promise or an iterator.

export class Raised {
  constructor(error) {
    this.error = error;
  }
}

/** What a promise or an iterator came to. An error that ended it is the last item. */
export class Settled {
  constructor(kind, items) {
    this.kind = kind;
    this.items = items;
  }
}

/** The `Raised` that a call ended in, if any. */
export function errorIn(result) {
  if (result instanceof Settled) return errorIn(result.items.at(-1));
  return result instanceof Raised ? result : undefined;
}

export async function settle(lazy) {
  const kind = typeof lazy.then === "function" ? "Promise" : lazy[Symbol.asyncIterator] ? "AsyncIterator" : "Iterator";
  const items = [];
  try {
    if (kind === "Promise") {
      const result = await lazy;
      items.push(isLazy(result) ? await settle(result) : result);
    } else if (kind === "Iterator") for (const item of lazy) items.push(item);
    else for await (const item of lazy) items.push(item);
  } catch (error) {
    items.push(new Raised(error));
  }
  return new Settled(kind, items);
}

export function isLazy(value) {
  // V8 puts off joining the pieces of a string until something reads it.
  if (typeof value === "string") value.charCodeAt(0);
  if (typeof value !== "object" || value === null) return false;
  if (typeof value.then === "function") return true;
  return typeof value.next === "function" && (Symbol.iterator in value || Symbol.asyncIterator in value);
}
