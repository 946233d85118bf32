/** What happened to a ride, and why it got the driver that it did. */

import { chip, h } from "../lib/dom.js";
import { duration, money, PAYMENT, RIDE_REASON, stopwatch, time } from "../lib/format.js";
import { linkTo } from "./parts.js";

/** @import { Tone } from "../lib/dom.js" */
/** @import { OfferStatus, PastOffer, Payment, Ride, RideEvent, Timeline } from "../lib/types.js" */
/** @import { Desk } from "./main.js" */
/** @typedef {RideEvent & {payment?: Payment, fare_cents?: number, adjustment_reason?: string}} Entry */
/** @typedef {(driverId: string) => string} Namer */

/** @type {Record<OfferStatus | "reassigned", {label: string, tone: Tone}>} */
const ANSWERS = {
  open: { label: "Deciding", tone: "warn" },
  accepted: { label: "Accepted", tone: "good" },
  finished: { label: "Accepted", tone: "good" },
  rejected: { label: "Refused", tone: "bad" },
  expired: { label: "No answer", tone: "bad" },
  withdrawn: { label: "Withdrawn", tone: "neutral" },
  abandoned: { label: "Cancelled", tone: "bad" },
  lost: { label: "Went silent", tone: "bad" },
  released: { label: "Ran late", tone: "neutral" },
  reassigned: { label: "Reassigned", tone: "neutral" },
};

/** A hail goes through these in the moment that it starts. */
const STEPS_OF_A_HAIL = ["offer.open", "ride.matched", "ride.arrived"];

/** @param {RideEvent} event */
function isByStaff({ author }) {
  return author.role === "operator" || author.role === "dispatcher";
}

/**
 * @param {Entry} event
 * @param {string} driver
 * @param {Ride} ride
 * @returns {[string, Tone] | undefined} Nothing for an event that another one tells of.
 */
function describe(event, driver, ride) {
  const { type, author, reason, queued } = event;
  if (ride.source === "hail" && STEPS_OF_A_HAIL.includes(type)) return undefined;
  const why = reason && (RIDE_REASON[reason] ?? reason);
  const by = isByStaff(event) ? ` by ${author.id}` : "";
  const byAnyone = by || (author.role === "system" ? "" : ` by the ${author.role}`);
  const marked = by && `, marked${by}`;
  const booked = ride.source === "hail" ? "Hailed in the street" : `Booked${by}`;
  /** @type {Record<string, [string, Tone]>} */
  const lines = {
    "ride.scheduled": [`Booked ahead${by}`, "neutral"],
    "ride.searching":
      reason === "reassigned"
        ? [`Taken from its driver${by}`, "warn"]
        : why
          ? [`${why}. Searching again`, "bad"]
          : [ride.pickup_at ? `Search begun${by}` : booked, "neutral"],
    "offer.open": [`Offered to ${driver}${by}`, "neutral"],
    "offer.rejected": [`${driver} refused`, "bad"],
    "offer.expired": [`${driver} did not answer`, "bad"],
    "offer.withdrawn": [`Offer to ${driver} withdrawn`, "neutral"],
    "ride.matched": [
      by
        ? `Assigned to ${driver}${by}`
        : `${driver} accepted${queued ? ", for after their trip" : ""}`,
      "info",
    ],
    "ride.promoted": [`${driver} finished that trip, and set off`, "info"],
    "ride.restored": [`Rebuilt from the phone of ${driver}`, "info"],
    "ride.arrived": [`Car at the pickup${marked}`, "info"],
    "ride.pin_failed": [`Wrong PIN entered${byAnyone}`, "bad"],
    "ride.in_progress": [`Picked up${marked}`, "info"],
    "ride.rerouted": [`Route changed${byAnyone}`, "warn"],
    "ride.stop_reached": [`Stop reached${marked}`, "info"],
    "ride.completed": [`Dropped off${marked}`, "good"],
    "ride.cancelled": [
      reason === "operator_cancelled" ? `Cancelled${by}` : why || "Cancelled",
      "bad",
    ],
    "ride.no_drivers_found": [reason === "missed" && why ? why : "No car found", "bad"],
    "ride.fare_final": ["Fare made final", "neutral"],
    "ride.payment_changed": [
      `Payment set to ${PAYMENT[event.payment ?? "unmarked"].toLowerCase()}${byAnyone}`,
      "neutral",
    ],
    "ride.fare_adjusted": [
      `Fare adjusted to ${money(event.fare_cents ?? 0, ride)}${by}: ${event.adjustment_reason}`,
      "warn",
    ],
    "ride.rated": [`Rated by the ${author.role}`, "neutral"],
  };
  return lines[type];
}

/**
 * @param {Timeline} timeline
 * @param {Namer} nameOf
 * @param {Ride} ride
 */
export function timelineView({ events }, nameOf, ride) {
  const steps = events.map((event) => {
    const line = describe(event, nameOf(event.driver_id ?? ""), ride);
    const at = h("time", { datetime: event.at }, time(event.at, { seconds: true }));
    return (
      line &&
      h("li", { "data-tone": line[1] }, at, h("span", { class: "dot" }), h("span", null, line[0]))
    );
  });
  return h("ol", { class: "timeline" }, steps);
}

/**
 * Offers that went down the same list of candidates make one round.
 * @param {PastOffer[]} offers
 */
function roundsOf(offers) {
  /** @type {PastOffer[][]} */
  const rounds = [];
  for (const offer of offers) {
    const round = rounds.at(-1);
    const same =
      offer.candidates.length > 0 &&
      JSON.stringify(round?.[0].candidates) === JSON.stringify(offer.candidates);
    if (round && same && round.every((other) => other.driver_id !== offer.driver_id))
      round.push(offer);
    else rounds.push([offer]);
  }
  return rounds;
}

/**
 * How a driver came to a ride without the matcher, which would have listed its candidates.
 * @param {PastOffer} offer
 * @param {RideEvent[]} events
 * @param {Ride} ride
 */
function originOf({ driver_id, made_at }, events, ride) {
  if (ride.source === "hail") return "was hailed in the street";
  const made = events.find(
    (event) => event.type === "offer.open" && event.driver_id === driver_id && event.at === made_at,
  );
  if (!made) return "had the ride on their phone";
  return isByStaff(made) ? `was chosen by ${made.author.id}` : "was first in the queue";
}

/**
 * Why the round's last offer went where it did.
 * @param {PastOffer[]} round
 * @param {Namer} nameOf
 */
function reasonOf(round, nameOf) {
  const { driver_id, candidates } = round[round.length - 1];
  const name = nameOf(driver_id);
  const rank = candidates.findIndex((car) => car.driver_id === driver_id);
  if (rank !== 0) return `${name} was the next free car on the list.`;
  const [chosen, ...others] = candidates;
  if (others.length === 0) return `${name} was the only candidate.`;
  const cheapest = others.reduce((a, b) => (b.cost_seconds < a.cost_seconds ? b : a));
  if (cheapest.cost_seconds < chosen.cost_seconds) {
    const saving = duration(chosen.cost_seconds - cheapest.cost_seconds);
    return `${nameOf(cheapest.driver_id)} cost ${saving} less, but ${name} was assigned: the matcher pairs all waiting riders at once.`;
  }
  const nearest = others.every((car) => car.eta_seconds >= chosen.eta_seconds);
  return nearest
    ? `${name} was the nearest, and cost the least.`
    : `${name} was not the nearest, but cost the least once past refusals and idle time were counted.`;
}

/**
 * @param {Desk} desk
 * @param {PastOffer[]} round
 * @param {Namer} nameOf
 */
function candidatesTable(desk, round, nameOf) {
  const rows = round[0].candidates.map(({ driver_id, eta_seconds, cost_seconds }) => {
    const offer = round.find((each) => each.driver_id === driver_id);
    return h(
      "tr",
      { class: offer && "asked" },
      h(
        "th",
        { scope: "row", class: "clip" },
        linkTo(desk, "driver", driver_id, nameOf(driver_id)),
      ),
      h("td", null, stopwatch(eta_seconds)),
      h("td", null, (cost_seconds < 0 ? "−" : "") + stopwatch(Math.abs(cost_seconds))),
      h("td", null, offer && chip(ANSWERS[offer.state])),
    );
  });
  const heads = ["Driver", "By road", "Cost", "Answer"].map((text) =>
    h("th", { scope: "col" }, text),
  );
  return h(
    "table",
    { class: "candidates", "aria-label": "Candidates" },
    h("thead", null, h("tr", null, heads)),
    h("tbody", null, rows),
  );
}

/**
 * @param {Desk} desk
 * @param {Timeline} timeline
 * @param {Namer} nameOf
 * @param {Ride} ride
 */
export function choiceView(desk, { events, offers }, nameOf, ride) {
  if (offers.length === 0)
    return [h("p", { class: "muted" }, "No car has been offered this ride.")];
  const roundView = (/** @type {PastOffer[]} */ round) => {
    const [first] = round;
    if (first.candidates.length === 0)
      return [h("p", null, `${nameOf(first.driver_id)} ${originOf(first, events, ride)}.`)];
    return [h("p", null, reasonOf(round, nameOf)), candidatesTable(desk, round, nameOf)];
  };
  const rounds = roundsOf(offers);
  const views = rounds.map((round, index) => [
    rounds.length > 1 &&
      h("h4", null, `Round ${index + 1}, ${time(round[0].made_at, { seconds: true })}`),
    ...roundView(round),
  ]);
  const cost = [
    "In minutes and seconds. Cost is road time, plus the risk of a refusal, less credit for the driver's idling and the rider's wait.",
    offers.some((offer) => offer.queued) && " Road time counts the rest of a trip in progress.",
  ];
  const matched = offers.some((offer) => offer.candidates.length > 0);
  return [...views.reverse().flat(), matched && h("small", { class: "muted" }, cost)];
}
