export interface Booking {
  id: number;
  room: string;
  start: Date;
  end: Date;
}

/** A meeting may start at the moment when another ends. */
export function overlap(a: Booking, b: Booking): boolean {
  return a.start < b.end && b.start < a.end;
}
