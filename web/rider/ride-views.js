/** What a rider's sheet shows of a ride. */

import { confirmed, h } from "../lib/dom.js";
import { minutes, money, productName, stopwatch, time } from "../lib/format.js";
import { fareCard, outcomeOf, ratingCard } from "../phone/ended.js";
import { itinerary, notice, personCard, progress } from "../phone/parts.js";
import { action, live, liveText } from "../phone/shell.js";

/** @import { Session } from "../lib/session.js" */
/** @import { Ride } from "../lib/types.js" */
/** @import { View } from "../phone/shell.js" */
/** @import { Trip } from "./trip.js" */

const SILENT_S = 30;

/**
 * @param {Session} session
 * @param {string | undefined} at
 */
function secondsSince(session, at) {
  return at ? (session.api.clock.now() - Date.parse(at)) / 1000 : 0;
}

/**
 * @param {Session} session
 * @param {Ride} ride
 */
function costOfCancelling(session, ride) {
  const tariff = session.products.find((product) => product.name === ride.ride_type)?.tariff;
  if (!ride.driver || ride.queued || !tariff?.cancel_fee_cents) return "It costs nothing.";
  const fee = `${money(tariff.cancel_fee_cents, tariff)}${tariff.tax_percent ? " plus tax" : ""}`;
  const freeS = tariff.free_cancel_s - secondsSince(session, ride.promoted_at ?? ride.matched_at);
  return freeS > 0
    ? `It is free for another ${stopwatch(freeS)}, and then costs ${fee}.`
    : `It costs ${fee}, as your driver set off a while ago.`;
}

/**
 * @param {Session} session
 * @param {Trip} trip
 */
function cancelButton(session, { ride }) {
  const cancel = async () => {
    const question = {
      title: "Cancel this ride?",
      text: costOfCancelling(session, ride),
      yes: "Cancel ride",
      no: "Keep it",
    };
    if (await confirmed(question)) {
      await session.api.post(`/v1/rides/${ride.request_id}/cancel`, {}, { retry: true });
    }
  };
  return action("Cancel ride", cancel, "danger grow");
}

/** @param {Ride} ride */
function driverCard({ driver }) {
  if (!driver) return null;
  const car = [driver.make, driver.model].filter(Boolean).join(" ");
  return personCard(
    driver,
    "Your driver",
    car,
    driver.plate ? h("span", { class: "plate" }, driver.plate) : null,
  );
}

/**
 * @param {Session} session
 * @param {Trip} trip
 * @returns {View}
 */
export function liveView(session, trip) {
  const { ride } = trip;
  const price = `${productName(ride.ride_type)} · ${money(ride.quoted_fare_cents, ride)} quoted`;
  const route = itinerary(session.api, ride);
  const actions = [cancelButton(session, trip)];
  if (ride.status === "searching") {
    const again =
      ride.reason && notice("warn", "Your driver cannot come, so we are finding you another.");
    return {
      title: "Finding you a driver",
      hint: price,
      body: [progress("Searching"), again, route],
      actions,
    };
  }
  const silence = live(
    notice("warn", "We have lost the car's signal, and show where it last was."),
    (note) => {
      note.hidden = !trip.connected || secondsSince(session, trip.car?.seen_at) < SILENT_S;
    },
  );
  const body = [silence, driverCard(ride), route];
  const eta = h(
    "span",
    { class: "badge", role: "timer" },
    liveText(() => (trip.etaS === undefined ? "" : minutes(trip.etaS))),
  );
  if (ride.queued) {
    const then = notice(
      "info",
      "You are next. The map shows the car once it sets off. Until then, cancelling is free.",
    );
    const title = "Your driver is finishing a trip nearby";
    return { title, hint: price, aside: eta, body: [then, body], actions };
  }
  if (ride.status === "matched")
    return { title: "Your driver is coming", hint: price, aside: eta, body, actions };
  if (ride.status === "arrived") {
    const waited = liveText(
      () => `Waiting at the pickup for ${stopwatch(secondsSince(session, ride.arrived_at))}`,
    );
    return { title: "Your driver is here", hint: waited, body, actions };
  }
  const arrival = () =>
    trip.etaS === undefined
      ? price
      : `Arriving at about ${time(session.api.clock.now() + trip.etaS * 1000)}`;
  return { title: "On your way", hint: liveText(arrival), aside: eta, body };
}

/**
 * @param {Session} session
 * @param {Ride} ride
 * @param {(again: boolean) => void} dismiss
 * @returns {View}
 */
export function endedView({ api }, ride, dismiss) {
  const done = () => dismiss(false);
  if (ride.status === "completed") {
    return {
      title: "You have arrived",
      hint: liveText(() => outcomeOf(ride)),
      body: [fareCard(api, ride), driverCard(ride), ratingCard(api, ride, "rider")],
      actions: [action("Done", done)],
    };
  }
  /** @type {Record<string, string>} */
  const reasons = { rider_cancelled: "You cancelled", no_show: "Your driver did not find you" };
  return {
    title: ride.status === "cancelled" ? "Ride cancelled" : "No driver found",
    hint: `${reasons[ride.reason ?? ""] ?? outcomeOf(ride)}. ${ride.fare_cents ? "There is a fee." : "Nothing was charged."}`,
    body: [ride.fare_cents ? fareCard(api, ride) : itinerary(api, ride)],
    actions: [action("Done", done, "grow"), action("Book again", () => dismiss(true))],
  };
}
