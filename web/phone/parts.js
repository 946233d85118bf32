/** Pieces that riders and drivers both see. */

import { avatar, chip, h, icon } from "../lib/dom.js";
import { coordinates, multiplier, number } from "../lib/format.js";

/** @import { Api } from "../lib/api.js" */
/** @import { Child, Tone } from "../lib/dom.js" */
/** @import { Place, Point, Profile } from "../lib/types.js" */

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
 * @param {"pickup" | "destination"} end
 * @param {Child} name
 */
export function stop(end, name) {
  return [
    h("span", { class: `mark ${end}` }),
    h("span", { class: "visually-hidden" }, end === "pickup" ? "Pickup: " : "Destination: "),
    h("span", { class: "grow clip" }, name),
  ];
}

/**
 * @param {Api} api
 * @param {{pickup: Point, destination: Point}} journey
 * @param {{pickup?: string, destination?: string}} [notes]
 */
export function itinerary(api, journey, notes = {}) {
  const lines = /** @type {const} */ (["pickup", "destination"]).map((end) =>
    h(
      "span",
      { class: "stop" },
      stop(end, placeName(api, journey[end])),
      notes[end] && h("small", { class: "muted" }, notes[end]),
    ),
  );
  return h("span", { class: "itinerary" }, lines);
}

/**
 * @param {Profile} person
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
