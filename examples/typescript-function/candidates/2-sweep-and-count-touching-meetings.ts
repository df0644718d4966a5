import type { Booking } from "./booking";

/** The ids of the bookings that share their room with another at some time, lowest first. */
export function findClashes(bookings: Booking[]): number[] {
  const spans = bookings.map(({ id, room, start, end }) => ({ id, room, start: start.getTime(), end: end.getTime() }));
  const lastToEnd = new Map<string, (typeof spans)[number]>();
  const clashing = new Set<number>();
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const last = lastToEnd.get(span.room);
    if (last && span.start <= last.end) clashing.add(last.id).add(span.id);
    if (!last || span.end > last.end) lastToEnd.set(span.room, span);
  }
  return [...clashing].sort((a, b) => a - b);
}
