import type { Booking } from "../src/booking";

const ROOMS = ["atrium", "library", "loft", "studio"];
const HALF_HOUR = 30 * 60_000;

/** A week of meetings on the half hour, in the order in which they were booked. */
export function generate(rng): [Booking[]] {
  const monday = Date.UTC(2027, 0, 4 + 7 * rng.randint(0, 51));
  const bookings = Array.from({ length: rng.randint(40, 90) }, (_, id) => {
    const start = monday + (48 * rng.randint(0, 4) + rng.randint(16, 36)) * HALF_HOUR;
    const end = start + rng.choice([1, 1, 2, 2, 4]) * HALF_HOUR;
    return { id, room: rng.choice(ROOMS), start: new Date(start), end: new Date(end) };
  });
  return [bookings];
}

/** The search for counterexamples may only send what the calendar would: distinct ids, and meetings that last. */
export function valid([bookings]: [Booking[]]): boolean {
  const ids = new Set(bookings.map((booking) => booking.id));
  return ids.size === bookings.length && bookings.every((booking) => booking.start < booking.end);
}
