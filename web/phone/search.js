/** The page that finds a place: by a street's name, by one's own position, or on the map. */

import { emptyState, errorState, fill, h, icon, skeleton, whileBusy } from "../lib/dom.js";
import { distance } from "../lib/format.js";
import { END_NAMES } from "./parts.js";
import { metresBetween, pointOf } from "./path.js";
import { findPosition } from "./position.js";
import { openPage } from "./shell.js";

/** @import { Api } from "../lib/api.js" */
/** @import { Child, IconName } from "../lib/dom.js" */
/** @import { Place, Point } from "../lib/types.js" */
/** @import { Scene } from "./scene.js" */
/** @import { End } from "./parts.js" */
/** @typedef {Point & {name?: string}} Spot */

const TYPING_MS = 120;

/** @param {Scene} scene */
export async function ownSpot(scene) {
  const spot = pointOf(await findPosition());
  if (!scene.covers(spot)) throw new Error("You are outside the area that this service covers.");
  return spot;
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => unknown} work
 * @param {Child} [note]
 */
function choice(name, label, work, note) {
  const button = h(
    "button",
    { class: "choice" },
    icon(name),
    h("span", { class: "grow clip" }, label),
    note && h("small", { class: "muted" }, note),
  );
  button.addEventListener("click", () => whileBusy(button, async () => work()));
  return h("li", null, button);
}

/**
 * Moves the focus through the field and the choices with the arrow keys.
 * @param {HTMLElement} page
 * @param {KeyboardEvent} event
 */
function walk(page, event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = /** @type {HTMLElement[]} */ ([...page.querySelectorAll("input, .choice")]);
  stops[stops.indexOf(/** @type {HTMLElement} */ (event.target)) + step]?.focus();
}

/**
 * @param {object} search
 * @param {Api} search.api
 * @param {Scene} search.scene
 * @param {End} search.end
 * @param {Point} search.near
 * @param {(spot: Spot) => void} search.onSpot
 * @param {() => void} search.onMap
 */
export function openSearch({ api, scene, end, near, onSpot, onMap }) {
  /** @param {Spot} spot */
  const pick = (spot) => {
    if (!page.open) return;
    page.close(); // First, so that the focus is back in the sheet when that is drawn again.
    onSpot(spot);
  };
  const toMap = () => {
    page.close();
    onMap();
  };
  const others = h(
    "ul",
    { class: "list" },
    choice("locate", "Use my location", async () => pick(await ownSpot(scene))),
    choice("frame", "Choose on the map", toMap),
  );
  const results = h("div", { "aria-live": "polite" });
  const input = h("input", {
    class: "input",
    type: "search",
    placeholder: "Street name",
    "aria-label": "Street name",
    autocomplete: "off",
    maxlength: 60,
    autofocus: true,
  });

  let asking = new AbortController();
  /** @returns {Promise<Place[]>} */
  const find = async () => {
    asking.abort();
    asking = new AbortController();
    const { signal } = asking;
    const q = input.value.trim();
    if (!q || !results.querySelector("li")) fill(results, q ? skeleton() : null);
    if (!q) return [];
    try {
      /** @type {{places: Place[]}} */
      const { places } = await api.get(
        "/v1/map/places",
        { q, ...pointOf(near), limit: 8 },
        { signal },
      );
      const found = places.map((place) =>
        choice("pin", place.name, () => pick(place), distance(metresBetween(near, place))),
      );
      const none = emptyState(
        "search",
        "No street of that name",
        "Try fewer letters, or choose the place on the map.",
      );
      fill(results, found.length ? h("ul", { class: "list" }, found) : none);
      return places;
    } catch (error) {
      if (!signal.aborted) fill(results, errorState("The search failed", error, find));
      return [];
    }
  };
  let typing = 0;
  input.addEventListener("input", () => {
    clearTimeout(typing);
    typing = window.setTimeout(find, TYPING_MS);
  });
  input.addEventListener("keydown", async ({ key }) => {
    if (key !== "Enter") return;
    clearTimeout(typing);
    const [first] = await find();
    if (first) pick(first);
  });

  const page = openPage(
    END_NAMES[end],
    scene.map.info.has_streets && input,
    h("div", null, results, others),
  );
  page.addEventListener("keydown", (event) => walk(page, event));
}
