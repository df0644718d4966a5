import { type Booking, overlap } from "./booking";

/** The ids of the bookings that share their room with another at some time, lowest first. */
export function findClashes(bookings: Booking[]): number[] {
  bookings.sort((a, b) => +a.start - +b.start);
  const clashing = bookings.filter((booking) =>
    bookings.some((other) => other !== booking && overlap(booking, other) && other.room === booking.room),
  );
  return clashing.map((booking) => booking.id).sort((a, b) => a - b);
}
