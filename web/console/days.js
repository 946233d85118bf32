/** The city's days, as date fields name them. */

import { h } from "../lib/dom.js";
import { cityTimeZone } from "../lib/format.js";
import { periodOf } from "../lib/zoned-time.js";

export function dayInput() {
  return h("input", { class: "input", type: "date", min: "2000-01-01", max: "2099-12-31" });
}

/**
 * From the start of one day to the end of another. A field that names no day gives "".
 * @param {HTMLInputElement} first
 * @param {HTMLInputElement} last
 */
export function periodBetween(first, last) {
  const dayOf = (/** @type {HTMLInputElement} */ { value, validity }) =>
    value && validity.valid ? periodOf(value, value, cityTimeZone()) : { from: "", to: "" };
  return { from: dayOf(first).from, to: dayOf(last).to };
}
