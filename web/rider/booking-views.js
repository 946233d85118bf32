/** What a rider's sheet shows before there is a ride. */

import { h, icon, iconButton, skeleton } from "../lib/dom.js";
import {
  appointment,
  distance,
  minutes,
  money,
  needsOf,
  productName,
  stopwatch,
} from "../lib/format.js";
import {
  itinerary,
  movedPickupNote,
  notice,
  progress,
  surgeChip,
  wishChips,
} from "../phone/parts.js";
import { action, liveText } from "../phone/shell.js";
import { BLANK } from "./plan.js";
import { refusalOf, routeEditor } from "./route-editor.js";
import { wishesRow } from "./wishes.js";

/** @import { Session } from "../lib/session.js" */
/** @import { Quote, Ride } from "../lib/types.js" */
/** @import { View } from "../phone/shell.js" */
/** @import { End, Plan } from "./plan.js" */
/**
 * @typedef {object} Desk All that these views use.
 * @property {Session} session
 * @property {Plan} plan
 * @property {import("./upcoming.js").Upcoming} upcoming
 * @property {(end: End) => void} search
 * @property {() => Promise<void>} book
 * @property {() => void} redraw
 */

/** @param {Desk} desk */
function ends({ session, plan, search }) {
  return routeEditor(session.api, plan, search);
}

/**
 * What a price is for, where that is more than a plain ride now.
 * @param {Quote} quote
 */
function termsOf(quote) {
  const needs = needsOf(quote).join(", ");
  const terms = [
    needs && `${needs}.`,
    quote.pickup_at && `For ${appointment(quote.pickup_at)}, at a price that is fixed now.`,
    quote.price === "flat" && "A flat fare between these zones.",
    quote.surcharge_cents && `Includes a zone surcharge of ${money(quote.surcharge_cents, quote)}.`,
  ].filter(Boolean);
  return terms.length > 0 && h("small", { class: "muted" }, terms.join(" "));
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
    body: [
      ends(desk),
      h("small", { class: "row muted" }, icon("car"), liveText(carsNearby)),
      desk.upcoming.button(),
    ],
    actions: [wishesRow(desk)],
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
  const kind = quote.price ?? (quote.upfront ? "fixed" : "estimate");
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
      h("small", { class: "muted" }, `${quote.pickup_at ? "" : `${eta} · `}${seats} seats`),
    ),
    h(
      "span",
      { class: "lines price" },
      h(plan.expired ? "s" : "strong", null, money(quote.fare_cents, quote)),
      h("small", { class: "muted" }, kind === "flat" ? "flat fare" : kind),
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
    lead: iconButton("back", "Start again", () => plan.move(BLANK)),
  };
  if (failure) {
    const refusal = refusalOf(failure);
    return {
      ...frame,
      hint: "No price for this journey",
      body: [ends(desk), notice("bad", refusal.text)],
      actions: [!refusal.final && action("Try again", () => plan.quote()), wishesRow(desk)],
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
      actions: [action("Get new prices", () => plan.quote()), wishesRow(desk)],
    };
  }
  return {
    ...frame,
    hint: liveText(() => `${trip} · held for ${stopwatch(plan.secondsLeft)}`),
    body: [ends(desk), movedPickupNote(desk.session.api, chosen), options, termsOf(chosen)],
    actions: [
      action(
        `Book ${productName(chosen.ride_type)} · ${money(chosen.fare_cents, chosen)}`,
        desk.book,
      ),
      wishesRow(desk),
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

/**
 * @param {Desk} desk
 * @param {Ride} ride That has just been booked ahead.
 * @param {() => void} done
 * @returns {View}
 */
export function scheduledView({ session: { api } }, ride, done) {
  return {
    title: "Your ride is booked",
    hint: `${productName(ride.ride_type)} · ${money(ride.quoted_fare_cents, ride)} fixed`,
    body: [
      wishChips(ride),
      itinerary(api, ride),
      movedPickupNote(api, ride),
      h(
        "small",
        { class: "muted" },
        "We look for your driver shortly before. This page shows them then.",
      ),
    ],
    actions: [action("Done", done)],
  };
}
