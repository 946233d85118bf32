/** What a rider's sheet shows of a ride. */

import { confirmed, h, icon, iconButton, skeleton } from "../lib/dom.js";
import { minutes, money, productName, stopwatch, time } from "../lib/format.js";
import { fareCard, outcomeOf, ratingCard } from "../phone/ended.js";
import {
  driverCard,
  figures,
  itinerary,
  movedPickupNote,
  notice,
  progress,
  wishChips,
} from "../phone/parts.js";
import { paymentChoice } from "../phone/payment.js";
import { action, live, liveText } from "../phone/shell.js";
import { STOPS_MAX } from "../phone/stops.js";
import { refusalOf, routeEditor } from "./route-editor.js";
import { openShare } from "./share.js";

/** @import { Session } from "../lib/session.js" */
/** @import { Ride } from "../lib/types.js" */
/** @import { View } from "../phone/shell.js" */
/** @import { Desk } from "./booking-views.js" */
/** @import { Detour } from "./detour.js" */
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
function pinCard({ pin }) {
  if (!pin) return null;
  const words = [
    h("strong", null, "Your PIN"),
    h("small", { class: "muted" }, "Tell your driver at the car"),
  ];
  return h(
    "section",
    { class: "pin row", "aria-label": "Your PIN" },
    h("span", { class: "lines grow" }, words),
    h("strong", { class: "amount" }, pin),
  );
}

/**
 * @param {Session} session
 * @param {Trip} trip
 * @param {() => void} change Begins a change of the stops or the destination.
 * @returns {View}
 */
export function liveView(session, trip, change) {
  const { api } = session;
  const { ride } = trip;
  const price = `${productName(ride.ride_type)} · ${money(ride.quoted_fare_cents, ride)} ${ride.price ?? "quoted"}`;
  const aboard = ride.status === "in_progress";
  const changeButton = h(
    "button",
    { class: "button", id: "change", "aria-label": "Change trip", onclick: change },
    "Change",
  );
  const route = [
    !aboard && movedPickupNote(api, ride),
    h("div", { class: "row" }, h("div", { class: "grow" }, itinerary(api, ride)), changeButton),
    !aboard && wishChips({ ...ride, payment: undefined }),
    paymentChoice(api, ride, "Pay by"),
  ];
  const share = action("Share trip", () => openShare(api, ride), "grow");
  const actions = [!aboard && cancelButton(session, trip), share];
  if (ride.status === "searching") {
    const again =
      ride.reason && notice("warn", "Your driver cannot come, so we are finding you another.");
    return {
      title: "Finding you a driver",
      hint: price,
      body: [progress("Searching"), again, pinCard(ride), ...route],
      actions,
    };
  }
  const silence = live(
    notice("warn", "We have lost the car's signal, and show where it last was."),
    (note) => {
      note.hidden = !trip.connected || secondsSince(session, trip.car?.seen_at) < SILENT_S;
    },
  );
  const body = [
    silence,
    pinCard(ride),
    ride.driver && driverCard(ride.driver, "Your driver"),
    ...route,
  ];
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
    return { title, hint: price, aside: eta, body: [then, ...body], actions };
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
  return { title: "On your way", hint: liveText(arrival), aside: eta, body, actions };
}

/**
 * @param {Desk} desk
 * @param {Ride} ride
 * @param {Detour} detour
 * @param {() => void} close
 * @returns {View}
 */
export function detourView({ session, search }, ride, detour, close) {
  const { preview, failure, changed, draft } = detour;
  const hasRoom = (ride.stops_made ?? 0) + draft.stops.length < STOPS_MAX;
  const add = h(
    "button",
    { class: "button", id: "add-stop", onclick: () => search("stop") },
    icon("plus"),
    "Add stop",
  );
  const refusal = failure ? refusalOf(failure) : null;
  const fares =
    preview &&
    figures([
      ["Old fare", money(ride.quoted_fare_cents, ride)],
      ["New fare", money(preview.quoted_fare_cents, preview)],
    ]);
  const confirm = async () => {
    await detour.confirm();
    close();
  };
  return {
    title: "Change your trip",
    hint: "You see the new fare first.",
    lead: iconButton("back", "Back", close),
    body: [
      routeEditor(session.api, detour, search, { pickup: false }),
      hasRoom && add,
      refusal ? notice("bad", refusal.text) : (fares ?? (changed && skeleton(1))),
    ],
    actions: [
      preview && action("Confirm change", confirm),
      refusal?.final === false && action("Try again", () => detour.move({})),
    ],
  };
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
      body: [
        fareCard(api, ride),
        ride.driver && driverCard(ride.driver, "Your driver"),
        ratingCard(api, ride, "rider"),
      ],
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
