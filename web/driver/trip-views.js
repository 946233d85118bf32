/** What a driver's sheet shows of a ride. */

import { confirmed, h, icon, whileBusy } from "../lib/dom.js";
import { distance, money, productName, stopwatch, time } from "../lib/format.js";
import { fareCard, outcomeOf, ratingCard } from "../phone/ended.js";
import {
  figures,
  itinerary,
  notice,
  personCard,
  placeName,
  surgeChip,
  wishChips,
} from "../phone/parts.js";
import { metresBetween } from "../phone/path.js";
import { paymentChoice } from "../phone/payment.js";
import { action, liveText } from "../phone/shell.js";
import { destinationOf, stopsAhead, targetOf } from "../phone/stops.js";
import { outlookCard, warnings, wayTo } from "./cards.js";
import { startControls } from "./pin.js";

/** @import { Point, Ride } from "../lib/types.js" */
/** @import { View } from "../phone/shell.js" */
/** @import { Step } from "./duty.js" */
/** @import { Cab } from "./views.js" */

const FAR_M = 300;
const GIVEN_UP = "It goes to another driver, and will not come back to you.";

/** @type {Record<Step, string>} */
const PENDING = {
  arrived: "Telling the rider",
  picked_up: "Starting the trip",
  completed: "Completing the trip",
  no_show: "Reporting the no-show",
  cancelled: "Giving up the ride",
};

/** @param {Cab} cab */
function nextRideCard({ session, duty }) {
  const { next } = duty;
  if (!next) return null;
  const question = {
    title: "Give up your next ride?",
    text: GIVEN_UP,
    yes: "Give up",
    no: "Keep the ride",
  };
  return outlookCard(
    `Next: ${next.rider.name || "another rider"}`,
    [placeName(session.api, next.pickup), ` · ${money(next.quoted_fare_cents, next)}`],
    action("Give up", async () => (await confirmed(question)) && duty.giveUpNext(), "danger"),
  );
}

/**
 * Without it, a driver who is given ride after ride could stop only by refusing one.
 * @param {Cab} cab
 */
function lastRideSwitch({ duty }) {
  const box = h("input", { type: "checkbox", role: "switch", checked: duty.leaving });
  box.addEventListener("change", async () => {
    await whileBusy(box, () => duty.go(box.checked ? "offline" : "online"));
    box.checked = duty.leaving;
  });
  const words = `Go offline after ${duty.next ? "the next ride" : "this trip"}`;
  return h("label", { class: "row" }, h("span", { class: "grow muted" }, words), box);
}

/** @param {Ride} ride */
function riderCard(ride) {
  const { rider, source } = ride;
  const call =
    rider.phone &&
    h(
      "a",
      { class: "button", href: `tel:${rider.phone.replace(/[^\d+]/g, "")}` },
      icon("phone"),
      "Call",
    );
  const detail = [productName(ride.ride_type), rider.phone].filter(Boolean).join(" · ");
  const fallback = source === "hail" ? "Street hail" : "Your rider";
  return personCard(rider, fallback, detail, [surgeChip(ride), call]);
}

/**
 * @param {Cab} cab
 * @param {Ride} ride
 * @returns {View}
 */
export function tripView(cab, ride) {
  const view = ride.status === "in_progress" ? drivingView(cab, ride) : fetchingView(cab, ride);
  const aboard = ride.status === "in_progress";
  const news = [
    cab.duty.suspended && notice("bad", "The office has suspended you. Finish this trip first."),
    cab.duty.assigned === ride.request_id &&
      ride.status === "matched" &&
      notice("info", "The office gave you this ride."),
  ];
  const wishes = wishChips(aboard ? { price: ride.price, payment: ride.payment } : ride);
  const step = cab.duty.pendingStep;
  const pending = step && [
    h(
      "p",
      { class: "pending row grow", role: "status" },
      h("span", { class: "spinner" }),
      liveText(() => `${PENDING[step]}${cab.duty.connected ? "…" : " once you're connected"}`),
    ),
  ];
  return {
    ...view,
    body: [warnings(cab), news, riderCard(ride), wishes, ...(view.body ?? [])],
    actions: pending ?? view.actions,
  };
}

/**
 * A step that belongs at a place. A slip of the thumb far from it cannot be undone, so it asks.
 * @param {Cab} cab
 * @param {string} label
 * @param {Step} step
 * @param {Point | null} place Null if any will do.
 * @param {string} [look]
 */
function stepAt({ duty, position }, label, step, place, look) {
  const work = async () => {
    const metres = place ? metresBetween(position() ?? place, place) : 0;
    const text = `You are ${distance(metres)} from the ${step === "arrived" ? "pickup" : "destination"}.`;
    if (
      metres < FAR_M ||
      (await confirmed({ title: "Already there?", text, yes: label, no: "Not yet" }))
    ) {
      await duty.take(step, position());
    }
  };
  return action(label, work, look);
}

/**
 * @param {Cab} cab
 * @param {Ride} ride
 * @returns {View}
 */
function fetchingView(cab, ride) {
  const { session, duty } = cab;
  /** @type {(label: string, step: Step, title: string, text: () => string) => HTMLElement} */
  const exit = (label, step, title, text) =>
    action(
      label,
      async () =>
        (await confirmed({ title, text: text(), yes: label, no: "Keep the ride" })) &&
        duty.take(step),
      "danger",
    );
  const giveUp = exit("Give up", "cancelled", "Give up this ride?", () => GIVEN_UP);
  if (ride.status === "matched") {
    return {
      title: "Drive to the pickup",
      hint: wayTo(cab, ride.pickup),
      body: [
        ride.pickup_zone &&
          h("small", { class: "muted" }, `At the pickup point of ${ride.pickup_zone}`),
      ],
      actions: [giveUp, stepAt(cab, "I've arrived", "arrived", ride.pickup)],
    };
  }
  const waited = () => (session.api.clock.now() - Date.parse(ride.arrived_at ?? "")) / 1000;
  const { prompt, start } = startControls(duty, ride);
  return {
    title: "Wait for your rider",
    hint:
      ride.source === "guest" ? "They have no app to tell them." : "They know that you are here.",
    aside: h(
      "span",
      { class: "badge", role: "timer" },
      icon("clock"),
      liveText(() => stopwatch(waited())),
    ),
    body: [
      prompt,
      h("div", { class: "row" }, h("div", { class: "grow" }, itinerary(session.api, ride)), giveUp),
    ],
    actions: [
      exit(
        "No-show",
        "no_show",
        "Did the rider not come?",
        () => `You have waited ${stopwatch(waited())}. This ends the ride.`,
      ),
      start,
    ],
  };
}

/**
 * @param {Cab} cab
 * @param {Ride} ride
 * @returns {View}
 */
function drivingView(cab, ride) {
  const { session, guide, duty } = cab;
  const { clock } = session.api;
  const [target, made] = [targetOf(ride), ride.stops_made ?? 0];
  const hasStop = stopsAhead(ride).length > 0;
  const after = stopsAhead(ride)[1] ?? ride.destination;
  const whither = hasStop ? `stop ${made + 1} of ${ride.stops?.length}` : "the destination";
  const redirect = `${target ? "Change" : "Add a"} destination`;
  return {
    title: target ? `Drive to ${whither}` : "The meter is running",
    hint: target ? wayTo(cab, target) : "No destination was given.",
    body: [
      hasStop && h("p", { class: "muted clip" }, "Then ", placeName(session.api, after)),
      figures([
        [
          "On trip",
          liveText(() => stopwatch((clock.now() - Date.parse(ride.picked_up_at ?? "")) / 1000)),
        ],
        [
          hasStop ? "At the stop" : "Arrival",
          liveText(() => (guide.ahead ? time(clock.now() + guide.ahead.seconds * 1000) : "–")),
        ],
        ["Quoted", target ? money(ride.quoted_fare_cents, ride) : "–"],
      ]),
      nextRideCard(cab),
      ride.source === "hail" && h("button", { class: "button", onclick: cab.openHail }, redirect),
      !duty.suspended && lastRideSwitch(cab),
    ],
    actions: [
      stepAt(cab, "Complete trip", "completed", destinationOf(ride), hasStop ? "grow" : undefined),
      hasStop && action("Stop made", () => duty.markStop(made)),
    ],
  };
}

/**
 * @param {Cab} cab
 * @param {Ride} ride
 * @returns {View}
 */
export function endedView({ session: { api }, duty }, ride) {
  const completed = ride.status === "completed";
  return {
    title: completed ? "Trip complete" : "Ride cancelled",
    hint: liveText(() => outcomeOf(ride)),
    body: [
      ride.fare_cents ? fareCard(api, ride) : itinerary(api, ride),
      ride.fare_cents ? paymentChoice(api, ride, "Paid by") : null,
      completed && ride.source !== "hail" && ratingCard(api, ride, "driver"),
    ],
    actions: [action("Done", () => duty.dismiss())],
  };
}
