/**
 * What the console shows, kept in the address, so that a reload, a link and the Back button return
 * to it. It is in the fragment, which keeps a search for a caller's name out of proxies' logs.
 */

/** @import { Point } from "../lib/types.js" */

/**
 * @typedef {"tab" | "q" | "status" | "state" | "product" | "from" | "to" | "at" | "ride" | "driver"
 *   | "book" | "pickup" | "destination" | "city" | "assign" | "reroute" | "statement" | "office"} Key
 */
/** @typedef {Partial<Record<Key, string>>} Changes An empty value removes its key. */

/** @type {Changes} */
const NO_PANEL = {
  ride: "",
  driver: "",
  book: "",
  pickup: "",
  destination: "",
  assign: "",
  reroute: "",
  statement: "",
  office: "",
};

export class Address {
  /** @type {(() => void)[]} */
  #listeners = [];

  constructor() {
    window.addEventListener("popstate", () => this.#announce());
  }

  /** @param {Key} key */
  get(key) {
    return new URLSearchParams(location.hash.slice(1)).get(key) ?? "";
  }

  /**
   * @param {Key} key
   * @returns {Point & {zoom: number} | null} Of a value such as "41.15,-8.61,14".
   */
  point(key) {
    const [lat, lng, zoom = 14] = this.get(key).split(",").map(Number);
    return Math.abs(lat) <= 90 && Math.abs(lng) <= 180 && zoom >= 0 ? { lat, lng, zoom } : null;
  }

  /** @param {Changes} changes */
  set(changes) {
    history.replaceState(null, "", this.#with(changes));
    this.#announce();
  }

  /**
   * Opens a panel in place of any other, or none. Back undoes it.
   * @param {Changes} [panel]
   */
  open(panel = {}) {
    const url = this.#with({ ...NO_PANEL, ...panel });
    if (url !== this.#with({})) history.pushState(null, "", url);
    this.#announce();
  }

  /**
   * Keeps the address naming the page's city. Every part of the page is of that one, so the page
   * loads afresh when the address names another.
   * @param {string} city
   */
  pin(city) {
    this.set({ city });
    this.watch(() => {
      if (this.get("city") !== city) location.reload();
    });
  }

  /** @param {string} city Back undoes it. */
  moveTo(city) {
    history.pushState(null, "", this.#with({ ...NO_PANEL, at: "", product: "", city }));
    location.reload();
  }

  /** @param {() => void} listener Called now, and after each change. */
  watch(listener) {
    this.#listeners.push(listener);
    listener();
  }

  /** @param {Changes} changes */
  #with(changes) {
    const values = new URLSearchParams(location.hash.slice(1));
    for (const [key, value] of Object.entries(changes)) {
      if (value) values.set(key, value);
      else values.delete(key);
    }
    const fragment = values.toString().replaceAll("%2C", ",");
    return location.pathname + (fragment && `#${fragment}`);
  }

  #announce() {
    for (const listener of this.#listeners) listener();
  }
}

/** @param {Point} point */
export function spell({ lat, lng }) {
  return `${lat.toFixed(5)},${lng.toFixed(5)}`;
}
