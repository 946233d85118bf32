/** What a rider's sheet shows before there is a ride. */

import { ApiError } from "../lib/api.js";
import { h, icon, iconButton, messageOf, skeleton } from "../lib/dom.js";
import { distance, minutes, money, productName, stopwatch } from "../lib/format.js";
import { itinerary, notice, placeName, progress, stop, surgeChip } from "../phone/parts.js";
import { action, liveText } from "../phone/shell.js";

/** @import { Session } from "../lib/session.js" */
/** @import { Quote } from "../lib/types.js" */
/** @import { View } from "../phone/shell.js" */
/** @import { End, Plan } from "./plan.js" */
/**
 * @typedef {object} Desk All that these views use.
 * @property {Session} session
 * @property {Plan} plan
 * @property {(end: End) => void} search
 * @property {() => Promise<void>} book
 * @property {() => void} redraw
 */

const PROMPTS = { pickup: "Choose a pickup", destination: "Choose a destination" };

/** @type {Record<string, string>} */
const REFUSALS = {
  off_map: "No street that we serve is near one of these places. Choose another.",
  no_route: "No road leads from the pickup to the destination. Choose another place.",
};

/** @param {Desk} desk */
function ends({ session, plan, search }) {
  const buttons = /** @type {const} */ (["pickup", "destination"]).map((end) => {
    const spot = plan.draft[end];
    const name = spot ? placeName(session.api, spot) : h("span", { class: "muted" }, PROMPTS[end]);
    return h(
      "button",
      { class: "stop", id: end, onclick: () => search(end) },
      stop(end, name),
      icon("search"),
    );
  });
  return h("div", { class: "itinerary ends" }, buttons);
}

/**
 * @param {Desk} desk
 * @param {() => string} carsNearby
 * @returns {View}
 */
export function startView(desk, carsNearby) {
  const { pickup } = desk.plan.draft;
  return {
    title: "Where to?",
    hint: `Tap the map to set your ${pickup ? "destination" : "pickup"}, or search.`,
    body: [ends(desk), h("small", { class: "row muted" }, icon("car"), liveText(carsNearby))],
  };
}

/**
 * @param {End} end
 * @param {() => void} confirm
 * @param {() => void} back
 * @returns {View}
 */
export function pickingView(end, confirm, back) {
  return {
    title: `Set your ${end}`,
    hint: "Tap it, or drag the map under the pin.",
    lead: iconButton("back", "Back", back),
    actions: [action(`Confirm ${end}`, confirm)],
  };
}

/**
 * @param {Desk} desk
 * @param {Quote} quote
 */
function productOption({ session, plan, redraw }, quote) {
  const name = quote.ride_type;
  const seats = session.products.find((product) => product.name === name)?.seats;
  const onchange = () => {
    plan.choose(name);
    redraw();
  };
  const eta = quote.eta_seconds === null ? "No car nearby" : `${minutes(quote.eta_seconds)} away`;
  return h(
    "label",
    { class: "product" },
    h("input", {
      type: "radio",
      name: "product",
      id: `product-${name}`,
      checked: quote === plan.chosen,
      onchange,
    }),
    icon("car"),
    h(
      "span",
      { class: "lines grow" },
      h("strong", null, productName(name), " ", surgeChip(quote)),
      h("small", { class: "muted" }, `${eta} · ${seats} seats`),
    ),
    h(
      "span",
      { class: "lines price" },
      h(plan.expired ? "s" : "strong", null, money(quote.fare_cents, quote)),
      h("small", { class: "muted" }, quote.upfront ? "fixed" : "estimate"),
    ),
  );
}

/**
 * @param {Desk} desk
 * @returns {View}
 */
export function quotesView(desk) {
  const { plan } = desk;
  const { quotes, chosen, failure } = plan;
  const frame = {
    title: "Choose a ride",
    lead: iconButton("back", "Start again", () => plan.move({ pickup: null, destination: null })),
  };
  if (failure) {
    const refusal = failure instanceof ApiError && REFUSALS[failure.code];
    return {
      ...frame,
      hint: "No price for this journey",
      body: [ends(desk), notice("bad", refusal || messageOf(failure))],
      actions: [!refusal && action("Try again", () => plan.quote())],
    };
  }
  if (!quotes || !chosen)
    return {
      ...frame,
      hint: "Finding prices…",
      body: [ends(desk), skeleton(desk.session.products.length + 1)],
    };

  const trip = `${distance(chosen.distance_m)} · ${minutes(chosen.duration_s)}${chosen.night ? " · night rate" : ""}`;
  const options = h(
    "div",
    { role: "radiogroup", "aria-label": "Product" },
    quotes.map((quote) => productOption(desk, quote)),
  );
  if (plan.expired) {
    return {
      ...frame,
      hint: trip,
      body: [ends(desk), notice("warn", "These prices have expired."), options],
      actions: [action("Get new prices", () => plan.quote())],
    };
  }
  return {
    ...frame,
    hint: liveText(() => `${trip} · held for ${stopwatch(plan.secondsLeft)}`),
    body: [ends(desk), options],
    actions: [
      action(
        `Book ${productName(chosen.ride_type)} · ${money(chosen.fare_cents, chosen)}`,
        desk.book,
      ),
    ],
  };
}

/**
 * @param {Desk} desk
 * @param {Quote} quote
 * @returns {View}
 */
export function unconfirmedView({ session }, quote) {
  return {
    title: "Sending your booking",
    hint: `${productName(quote.ride_type)} · ${money(quote.fare_cents, quote)}. It cannot be booked twice.`,
    body: [progress("Sending"), itinerary(session.api, quote)],
  };
}
