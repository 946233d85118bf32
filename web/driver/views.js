/** What a driver's sheet shows between rides. */

import { h } from "../lib/dom.js";
import { distance, minutes, money, time } from "../lib/format.js";
import { itinerary, notice, placeName, progress, surgeChip, wishChips } from "../phone/parts.js";
import { action, live, liveText } from "../phone/shell.js";
import { outlookCard, warnings, wayTo } from "./cards.js";

/** @import { Session } from "../lib/session.js" */
/** @import { Offer, Point, QueuePlace } from "../lib/types.js" */
/** @import { Guide } from "../phone/guide.js" */
/** @import { View } from "../phone/shell.js" */
/** @import { Duty } from "./duty.js" */
/** @import { Pinger } from "./pinger.js" */
/**
 * @typedef {object} Cab All that the views read.
 * @property {Session} session
 * @property {Duty} duty
 * @property {Guide} guide
 * @property {Pinger} pinger
 * @property {() => Point | null} position
 * @property {() => string} trouble Why the server does not have the car's position, or "".
 * @property {() => void} openHail
 */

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

/** @returns {View} */
export function suspendedView() {
  return {
    title: "You're suspended",
    hint: "You cannot go online or take rides.",
    body: [
      notice(
        "bad",
        "The office has suspended you. Call them to ask why. This page shows when it is lifted.",
      ),
    ],
  };
}

/** @param {QueuePlace | null} queue */
function queueCard(queue) {
  if (!queue) return null;
  const { zone, place, since } = queue;
  const standing = place === 1 ? "You are next" : `${place - 1} ahead of you`;
  const badge = h("span", { class: "badge", role: "status" }, `No. ${place}`);
  return outlookCard(`Queue at ${zone}`, `${standing} · since ${time(since)}`, badge);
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
    body: [
      progress("Waiting for an offer"),
      warnings(cab),
      queueCard(cab.duty.queue),
      suggestionCard(cab),
      surge,
    ],
    actions: [
      action("Go offline", () => cab.duty.go("offline"), "grow"),
      action("Street hail", cab.openHail, "grow"),
    ],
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
    body: [wishChips(offer), itinerary(api, offer, notes), last],
    actions: [
      action("Decline", () => duty.answer("reject"), ""),
      action("Accept", () => duty.answer("accept"), "go grow"),
    ],
  };
}
