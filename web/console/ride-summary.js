/** The head of a ride's panel: its places, its figures and its people. */

import { avatar, h } from "../lib/dom.js";
import {
  appointment,
  distance,
  duration,
  isLive,
  minutes,
  money,
  multiplier,
  nameOf,
  needsOf,
} from "../lib/format.js";
import { dotted, factList, linkTo, modelOf, plateOf, ratingOf, riderName } from "./parts.js";

/** @import { Ride } from "../lib/types.js" */
/** @import { Desk } from "./main.js" */

const PRICES = { fixed: "Fixed price", flat: "Flat fare" };

/**
 * @param {Ride} ride
 * @param {string[]} names Of the pickup, the stops and the destination.
 */
function placesOf({ pickup_zone, stops_made = 0, open_ended }, [from, ...rest]) {
  const note = (/** @type {string} */ text) => h("small", { class: "muted" }, ` · ${text}`);
  const stops = rest
    .slice(0, -1)
    .map((name, index) =>
      h(
        "li",
        { class: "stop", "aria-label": `Stop ${index + 1}` },
        name,
        index < stops_made && note("made"),
      ),
    );
  return h(
    "ol",
    { class: "stops" },
    h(
      "li",
      { "aria-label": "Pickup" },
      from,
      pickup_zone && note(`pickup point of ${pickup_zone}`),
    ),
    stops,
    h("li", { "aria-label": "Destination" }, open_ended ? "Not known yet" : rest.at(-1)),
  );
}

/** @param {Ride} ride */
function factsOf(ride) {
  const fare = money(ride.fare_cents ?? ride.quoted_fare_cents, ride);
  const promised = ride.price ? PRICES[ride.price] : "Quoted";
  /** @type {[string, string][]} */
  const facts = [[ride.fare_cents === undefined ? promised : "Fare", fare]];
  if (ride.open_ended && isLive(ride)) facts[0] = ["Fare", "By the meter"];
  if (ride.surge_multiplier > 1) facts.push(["Surge", multiplier(ride.surge_multiplier)]);
  if (ride.distance_m !== undefined) {
    facts.push(["Driven", distance(ride.distance_m)], ["Took", duration(ride.duration_s ?? 0)]);
  } else if (
    ride.eta_seconds !== undefined &&
    (ride.status === "matched" || ride.status === "in_progress")
  ) {
    facts.push([ride.status === "matched" ? "Pickup in" : "Arrives in", minutes(ride.eta_seconds)]);
  }
  if (ride.pickup_at) facts.push(["Booked for", appointment(ride.pickup_at)]);
  if (needsOf(ride).length > 0) facts.push(["Needs", needsOf(ride).join(", ")]);
  return factList(facts);
}

/**
 * @param {Ride} ride
 * @param {string | undefined} pin
 */
function pinOf(ride, pin) {
  if (!pin || ride.pin_guesses_left === undefined || !isLive(ride)) return null;
  const locked = ride.pin_guesses_left === 0;
  return h(
    "p",
    { class: "notice row", "data-tone": locked ? "bad" : "info" },
    h(
      "span",
      { class: "grow" },
      locked ? "The driver has no guesses left at the PIN." : "PIN, to tell the rider alone",
    ),
    h("strong", { class: "pin" }, pin),
  );
}

/**
 * @param {Desk} desk
 * @param {Ride} ride
 */
function peopleOf(desk, ride) {
  const { rider, driver, source, stars_by_rider, stars_by_driver } = ride;
  /** @param {number | undefined} stars */
  const gave = (stars) => stars !== undefined && `gave ${stars} ★`;
  /** @type {(name: string | undefined, title: Node | string, facts: string) => HTMLElement[]} */
  const person = (name, title, facts) => [
    avatar(name),
    h("div", { class: "grow" }, h("strong", null, title), h("small", { class: "muted" }, facts)),
  ];
  const about = dotted(
    source === "app" && (rider.name ? rider.id : "Rider"),
    source === "guest" && "Caller",
    rider.phone !== (source === "app" ? rider.id : nameOf(rider)) && rider.phone,
    ratingOf(rider),
    gave(stars_by_rider),
  );
  return [
    h("div", { class: "person row" }, person(rider.name, riderName(ride), about)),
    driver &&
      h(
        "div",
        { class: "person row" },
        person(
          driver.name,
          linkTo(desk, "driver", driver.id, nameOf(driver)),
          dotted(
            modelOf(driver) || "Driver",
            driver.phone,
            ratingOf(driver),
            gave(stars_by_driver),
          ),
        ),
        plateOf(driver),
      ),
  ];
}

/**
 * @param {Desk} desk
 * @param {Ride} ride
 * @param {string[]} placeNames
 * @param {string | undefined} pin
 */
export function summaryView(desk, ride, placeNames, pin) {
  return [placesOf(ride, placeNames), factsOf(ride), pinOf(ride, pin), ...peopleOf(desk, ride)];
}
