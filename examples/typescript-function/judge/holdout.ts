import type { Booking } from "../src/booking";

/** Made another way: each room's meetings follow one another, and now and then one starts early or runs for days. */
export function generate(rng): [Booking[]] {
  const bookings: Booking[] = [];
  for (let room = rng.randint(0, 8); room > 0; room--) {
    let clock = rng.randint(0, 2e12);
    for (let left = rng.randint(1, 25); left > 0; left--) {
      const start = clock + rng.choice([0, 0, 1, -1, rng.randint(-3e6, 9e6)]);
      clock = start + rng.randint(1, 7e6);
      const end = rng.random() < 0.03 ? start + 3e8 : clock;
      bookings.push({ id: 7 * bookings.length, room: `room ${room}`, start: new Date(start), end: new Date(end) });
    }
  }
  return [rng.shuffle(bookings)];
}
