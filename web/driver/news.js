/** What a driver is told of changes that they did not make. */

/** @import { Ride } from "../lib/types.js" */

/** @param {string} [reason] Why the ride is searching again. */
export function lossOfTrip(reason) {
  return reason === "reassigned"
    ? "The office has taken this ride back."
    : "The ride has gone back to dispatch.";
}

/**
 * @param {Ride} ride That was queued until now.
 * @returns {string} Empty if it is still theirs.
 */
export function lossOfNext({ status, reason }) {
  if (reason === "driver_delayed")
    return "This trip is running late, so your next ride has gone back to dispatch.";
  if (status === "searching") return "Your next ride has gone back to dispatch.";
  return status === "cancelled" ? "Your next ride was cancelled." : "";
}

/**
 * @param {Ride} before
 * @param {Ride} after
 * @returns {string} Empty if there is nothing to tell.
 */
export function changeOfWay(before, after) {
  if (before.request_id !== after.request_id || before.open_ended) return "";
  /** @param {"destination" | "stops"} part */
  const differs = (part) => JSON.stringify(before[part]) !== JSON.stringify(after[part]);
  if (differs("destination")) return "The destination has changed.";
  return differs("stops") ? "The stops have changed." : "";
}
