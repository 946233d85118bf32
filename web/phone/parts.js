/** Pieces that riders and drivers both see. */

import { avatar, chip, h, icon } from "../lib/dom.js";
import { appointment, coordinates, multiplier, needsOf, number, PAYMENT } from "../lib/format.js";

/** @import { Api } from "../lib/api.js" */
/** @import { Child, Tone } from "../lib/dom.js" */
/** @import { DriverProfile, Payment, Place, Point, Profile, Wishes } from "../lib/types.js" */
/** @typedef {"pickup" | "stop" | "destination"} End */

export const END_NAMES = { pickup: "Pickup", stop: "Stop", destination: "Destination" };

/** @type {Map<string, Promise<string>>} */
const names = new Map();

/**
 * The nearest street's name, or else the coordinates.
 * @param {Api} api
 * @param {Point} point
 */
function nameOfPlace(api, point) {
  const key = coordinates(point);
  const ask = async () => {
    try {
      /** @type {{places: Place[]}} */
      const { places } = await api.get("/v1/map/places", { lat: point.lat, lng: point.lng });
      return places[0]?.name ?? key;
    } catch {
      names.delete(key);
      return key;
    }
  };
  const name = names.get(key) ?? ask();
  names.set(key, name);
  return name;
}

/**
 * @param {Api} api
 * @param {Point & {name?: string}} point
 */
export function placeName(api, point) {
  const span = h("span", null, point.name ?? "…");
  // A place that was chosen by name keeps it, though another street may be as near.
  if (point.name) names.set(coordinates(point), Promise.resolve(point.name));
  nameOfPlace(api, point).then((name) => span.replaceChildren(name));
  return span;
}

/**
 * A line of an itinerary, with the mark that the map gives its place.
 * @param {End} end
 * @param {Child} name
 */
export function stop(end, name) {
  return [
    h("span", { class: `mark mark-${end}` }),
    h("span", { class: "visually-hidden" }, `${END_NAMES[end]}: `),
    h("span", { class: "grow clip" }, name),
  ];
}

/**
 * @param {Api} api
 * @param {{pickup: Point, destination: Point, stops?: Point[], stops_made?: number,
 *   open_ended?: true}} journey
 * @param {{pickup?: string, destination?: string}} [notes]
 */
export function itinerary(api, journey, notes = {}) {
  const { pickup, destination, stops = [], stops_made = 0, open_ended } = journey;
  /** @type {(end: End, name: Child, note?: string | false) => HTMLElement} */
  const line = (end, name, note) =>
    h("span", { class: "stop" }, stop(end, name), note && h("small", { class: "muted" }, note));
  return h(
    "span",
    { class: "itinerary" },
    line("pickup", placeName(api, pickup), notes.pickup),
    stops.map((point, i) => line("stop", placeName(api, point), i < stops_made && "Done")),
    line("destination", open_ended ? "Not given" : placeName(api, destination), notes.destination),
  );
}

/**
 * @param {Partial<Profile>} person
 * @param {string} fallback For one who has given no name.
 * @param {string} [detail]
 * @param {Child} [aside]
 */
export function personCard(person, fallback, detail, aside) {
  const rating =
    person.rating && h("span", { class: "score" }, icon("star"), ` ${number(person.rating, 1)}`);
  return h(
    "div",
    { class: "person row" },
    avatar(person.name),
    h(
      "div",
      { class: "grow" },
      h("h3", { class: "clip" }, person.name || fallback),
      h("p", { class: "muted clip" }, rating || null, rating && detail ? " · " : null, detail),
    ),
    aside,
  );
}

/**
 * @param {Partial<DriverProfile>} driver
 * @param {string} fallback
 */
export function driverCard(driver, fallback) {
  const car = [driver.make, driver.model].filter(Boolean).join(" ");
  const plate = driver.plate ? h("span", { class: "plate" }, driver.plate) : null;
  return personCard(driver, fallback, car, plate);
}

/**
 * What was asked for beside the places, if anything was.
 * @param {Wishes & {payment?: Payment}} wishes
 */
export function wishChips(wishes) {
  const { pickup_at, price, payment } = wishes;
  const plain = [price === "flat" && "Flat fare", payment && PAYMENT[payment]];
  const chips = [
    pickup_at && chip({ label: `Pickup ${appointment(pickup_at)}`, tone: "warn" }),
    ...needsOf(wishes).map((label) => chip({ label, tone: "info" })),
    ...plain.map((label) => label && chip({ label, tone: "neutral" })),
  ].filter(Boolean);
  return chips.length > 0 && h("p", { class: "chips" }, chips);
}

/**
 * @param {Api} api
 * @param {{pickup: Point, pickup_zone?: string}} journey
 */
export function movedPickupNote(api, { pickup, pickup_zone }) {
  if (!pickup_zone) return null;
  const where = h("strong", null, placeName(api, pickup));
  return notice("info", [`${pickup_zone} has a set pickup point. Meet your car at `, where, "."]);
}

/** @param {{surge_multiplier: number}} priced */
export function surgeChip({ surge_multiplier }) {
  return (
    surge_multiplier > 1 && chip({ label: `${multiplier(surge_multiplier)} surge`, tone: "warn" })
  );
}

/**
 * @param {Tone} tone
 * @param {Child} text
 */
export function notice(tone, text) {
  return h("p", { class: "notice", "data-tone": tone, role: "status" }, text);
}

/** @param {[label: string, value: Child][]} pairs */
export function figures(pairs) {
  const cells = pairs.map(([label, value]) =>
    h("div", null, h("dt", null, label), h("dd", null, value)),
  );
  return h("dl", { class: "figures" }, cells);
}

/** @param {string} label */
export function progress(label) {
  return h("div", { class: "progress", role: "progressbar", "aria-label": label });
}
