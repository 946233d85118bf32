/** What a driver's sheet shows. */

import { confirmed, h, icon, whileBusy } from "../lib/dom.js";
import { distance, minutes, money, productName, stopwatch, time } from "../lib/format.js";
import { fareCard, outcomeOf, ratingCard } from "../phone/ended.js";
import {
  figures,
  itinerary,
  notice,
  personCard,
  placeName,
  progress,
  surgeChip,
} from "../phone/parts.js";
import { metresBetween } from "../phone/path.js";
import { action, live, liveText } from "../phone/shell.js";
import { isMuted } from "./alerts.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Session } from "../lib/session.js" */
/** @import { Offer, Point, Ride } from "../lib/types.js" */
/** @import { Guide } from "../phone/guide.js" */
/** @import { View } from "../phone/shell.js" */
/** @import { Duty, Step } from "./duty.js" */
/** @import { Pinger } from "./pinger.js" */
/**
 * @typedef {object} Cab All that the views read.
 * @property {Session} session
 * @property {Duty} duty
 * @property {Guide} guide
 * @property {Pinger} pinger
 * @property {() => Point | null} position
 * @property {() => string} trouble Why the server does not have the car's position, or "".
 */

const THERE_M = 15;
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
function warnings({ trouble, pinger, duty }) {
  /** @type {(tone: "bad" | "warn", read: () => string) => HTMLElement} */
  const note = (tone, read) =>
    live(notice(tone, null), (element) => {
      if (element.textContent !== read()) element.textContent = read();
    });
  const kept = () =>
    `Positions kept on this phone: ${pinger.unsent}. They will be sent, and count toward the fare.`;
  return [
    note("bad", trouble),
    note("warn", () =>
      duty.online && !duty.trip && isMuted() ? "Tap anywhere to turn the sound of offers on." : "",
    ),
    note("warn", () => (!duty.connected && pinger.unsent ? kept() : "")),
  ];
}

/**
 * @param {Cab} cab
 * @param {() => Promise<void>} goOnline
 * @param {HTMLElement | false} autopilotSwitch
 * @returns {View}
 */
export function offlineView(cab, goOnline, autopilotSwitch) {
  return {
    title: "You're offline",
    hint: "Go online to share your position and get offers.",
    body: [warnings(cab), autopilotSwitch],
    actions: [action("Go online", goOnline, "go grow")],
  };
}

/**
 * Something to come, with one thing to do about it.
 * @param {string} title
 * @param {Child} detail
 * @param {HTMLElement} button
 */
function outlookCard(title, detail, button) {
  const words = [h("strong", null, title), h("small", { class: "muted" }, detail)];
  return h(
    "section",
    { class: "outlook row", "aria-label": title },
    h("span", { class: "lines grow" }, words),
    button,
  );
}

/** @param {Cab} cab */
function suggestionCard(cab) {
  const { suggestion, repositioning } = cab.duty;
  if (!suggestion) return null;
  const { point, eta_seconds } = suggestion;
  return outlookCard(
    "A better place to wait",
    repositioning
      ? wayTo(cab, point)
      : [placeName(cab.session.api, point), ` · ${minutes(eta_seconds)}`],
    action(
      repositioning ? "Stop" : "Guide me",
      () => cab.duty.reposition(!repositioning),
      repositioning ? "" : "primary",
    ),
  );
}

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

/**
 * @param {Cab} cab
 * @param {HTMLElement} surge
 * @returns {View}
 */
export function waitingView(cab, surge) {
  const hint = () =>
    cab.trouble() || !cab.duty.connected
      ? "No offer can reach you now."
      : "Looking for a rider near you.";
  return {
    title: "You're online",
    hint: liveText(hint),
    body: [progress("Waiting for an offer"), warnings(cab), suggestionCard(cab), surge],
    actions: [action("Go offline", () => cab.duty.go("offline"), "grow")],
  };
}

/**
 * @param {Cab} cab
 * @param {Offer & {expiresAt: number}} offer
 * @returns {View}
 */
export function offerView({ session: { api }, duty }, offer) {
  const leftMs = () => Math.max(0, offer.expiresAt - api.clock.now());
  const seconds = liveText(() => String(Math.ceil(leftMs() / 1000)));
  const ring = h(
    "span",
    { class: "countdown", role: "timer", "aria-label": "Seconds to answer" },
    seconds,
  );
  live(ring, () => ring.style.setProperty("--left", String(leftMs() / offer.expires_in_ms)));
  const notes = {
    pickup: duty.trip ? `in ${minutes(offer.eta_seconds)}` : `${minutes(offer.eta_seconds)} away`,
    destination: `${minutes(offer.duration_s)} · ${distance(offer.distance_m)}`,
  };
  // An offer may come before the driver has read how their last trip ended.
  const last = duty.ride?.fare_cents
    ? notice("good", `Your last ride came to ${money(duty.ride.fare_cents, duty.ride)}.`)
    : null;
  const fare = h("strong", { class: "amount" }, money(offer.fare_cents, offer));
  return {
    title: duty.trip ? "Offer for after this trip" : "New ride offer",
    hint: [fare, " ", surgeChip(offer)],
    aside: ring,
    body: [itinerary(api, offer, notes), last],
    actions: [
      action("Decline", () => duty.answer("reject"), ""),
      action("Accept", () => duty.answer("accept"), "go grow"),
    ],
  };
}

/**
 * @param {Cab} cab
 * @param {Ride} ride
 * @returns {View}
 */
export function tripView(cab, ride) {
  const view = ride.status === "in_progress" ? drivingView(cab, ride) : fetchingView(cab, ride);
  const rider = personCard(ride.rider, "Your rider", productName(ride.ride_type), surgeChip(ride));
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
    body: [warnings(cab), rider, ...(view.body ?? [])],
    actions: pending ?? view.actions,
  };
}

/**
 * @param {Cab} cab
 * @param {Point} target
 */
function wayTo({ session, guide }, target) {
  const left = () => {
    const { ahead } = guide;
    if (!ahead) return "";
    return ahead.metres < THERE_M
      ? " · you are there"
      : ` · ${minutes(ahead.seconds)} · ${distance(ahead.metres)}`;
  };
  return [placeName(session.api, target), liveText(left)];
}

/**
 * A step that belongs at a place. A slip of the thumb far from it cannot be undone, so it asks.
 * @param {Cab} cab
 * @param {string} label
 * @param {Step} step
 * @param {Point} place
 */
function stepAt({ duty, position }, label, step, place) {
  const work = async () => {
    const metres = metresBetween(position() ?? place, place);
    const text = `You are ${distance(metres)} from the ${step === "arrived" ? "pickup" : "destination"}.`;
    if (
      metres < FAR_M ||
      (await confirmed({ title: "Already there?", text, yes: label, no: "Not yet" }))
    ) {
      await duty.take(step, position());
    }
  };
  return action(label, work);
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
      actions: [giveUp, stepAt(cab, "I've arrived", "arrived", ride.pickup)],
    };
  }
  const waited = () => (session.api.clock.now() - Date.parse(ride.arrived_at ?? "")) / 1000;
  return {
    title: "Wait for your rider",
    hint: "They know that you are here.",
    aside: h(
      "span",
      { class: "badge", role: "timer" },
      icon("clock"),
      liveText(() => stopwatch(waited())),
    ),
    body: [
      h("div", { class: "row" }, h("div", { class: "grow" }, itinerary(session.api, ride)), giveUp),
    ],
    actions: [
      exit(
        "No-show",
        "no_show",
        "Did the rider not come?",
        () => `You have waited ${stopwatch(waited())}. This ends the ride.`,
      ),
      action("Start trip", () => duty.take("picked_up")),
    ],
  };
}

/**
 * @param {Cab} cab
 * @param {Ride} ride
 * @returns {View}
 */
function drivingView(cab, ride) {
  const { session, guide } = cab;
  const { clock } = session.api;
  return {
    title: "Drive to the destination",
    hint: wayTo(cab, ride.destination),
    body: [
      figures([
        [
          "On trip",
          liveText(() => stopwatch((clock.now() - Date.parse(ride.picked_up_at ?? "")) / 1000)),
        ],
        [
          "Arrival",
          liveText(() => (guide.ahead ? time(clock.now() + guide.ahead.seconds * 1000) : "–")),
        ],
        ["Quoted", money(ride.quoted_fare_cents, ride)],
      ]),
      nextRideCard(cab),
      lastRideSwitch(cab),
    ],
    actions: [stepAt(cab, "Complete trip", "completed", ride.destination)],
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
      completed && ratingCard(api, ride, "driver"),
    ],
    actions: [action("Done", () => duty.dismiss())],
  };
}
