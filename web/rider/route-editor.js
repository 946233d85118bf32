/** The places of a journey as buttons, for a booking and for a change to a ride. */

import { ApiError } from "../lib/api.js";
import { h, icon, iconButton, messageOf } from "../lib/dom.js";
import { placeName, stop } from "../phone/parts.js";

/** @import { Api } from "../lib/api.js" */
/** @import { Draft, End } from "./plan.js" */

const PROMPTS = { pickup: "Choose a pickup", destination: "Choose a destination" };

/** @type {Record<string, string>} */
const REFUSALS = {
  off_map: "No street that we serve is near one of these places. Choose another.",
  no_route: "No road leads from the pickup to the destination. Choose another place.",
  outside_service_area:
    "We do not pick up there: it is outside our service area. Choose another pickup.",
};

/**
 * Why a journey has no price, and whether asking again may help.
 * @param {unknown} failure
 */
export function refusalOf(failure) {
  const known = failure instanceof ApiError && REFUSALS[failure.code];
  return { text: known || messageOf(failure), final: Boolean(known) };
}

/**
 * @param {Api} api
 * @param {{draft: Draft, move(change: Draft): unknown}} journey
 * @param {(end: End) => void} search
 * @param {{pickup?: boolean}} [options] Whether the pickup is among them.
 */
export function routeEditor(api, journey, search, { pickup = true } = {}) {
  const { stops = [] } = journey.draft;
  const endButton = (/** @type {"pickup" | "destination"} */ end) => {
    const spot = journey.draft[end];
    const name = spot ? placeName(api, spot) : h("span", { class: "muted" }, PROMPTS[end]);
    const look = { class: "stop", id: end, onclick: () => search(end) };
    return h("button", look, stop(end, name), icon("search"));
  };
  const between = stops.map((spot, i) =>
    h(
      "div",
      { class: "stop" },
      stop("stop", placeName(api, spot)),
      iconButton("close", `Remove stop ${i + 1}`, () =>
        journey.move({ stops: stops.filter((other) => other !== spot) }),
      ),
    ),
  );
  return h(
    "div",
    { class: "itinerary ends" },
    pickup && endButton("pickup"),
    between,
    endButton("destination"),
  );
}
