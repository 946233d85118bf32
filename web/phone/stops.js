/** Where a ride has yet to go. */

/** @import { Point, SharedRide } from "../lib/types.js" */

export const STOPS_MAX = 4;

/** @param {{stops?: Point[], stops_made?: number} | null | undefined} ride */
export function stopsAhead(ride) {
  return ride?.stops?.slice(ride.stops_made ?? 0) ?? [];
}

/**
 * Null for a street hail that has none yet.
 * @param {{destination: Point, open_ended?: true} | null | undefined} ride
 */
export function destinationOf(ride) {
  return ride && !ride.open_ended ? ride.destination : null;
}

/**
 * Where its car is going now.
 * @param {SharedRide} ride
 */
export function targetOf(ride) {
  if (ride.status === "matched") return ride.pickup;
  return ride.status === "in_progress" ? (stopsAhead(ride)[0] ?? destinationOf(ride)) : null;
}

/**
 * Changes whenever the way ahead does, or its price.
 * @param {import("../lib/types.js").Ride} ride
 */
export function wayKeyOf(ride) {
  return JSON.stringify([stopsAhead(ride), destinationOf(ride), ride.quoted_fare_cents]);
}
