/** What a caller asks for beside the places: a time, seats, a kind of car, and a way to pay. */

import { field, fill, h } from "../lib/dom.js";
import { appointment, cityTimeZone } from "../lib/format.js";
import { instantsOf, wallTimeOf } from "../lib/zoned-time.js";
import { attributeBoxes, selectOf, textInput } from "./controls.js";
import { PAYMENTS } from "./parts.js";

/** @import { Desk } from "./main.js" */

const TYPING_PAUSE_MS = 300;
const HOUR_MS = 3_600_000;

export class Wishes {
  #when = selectOf([
    ["", "Now"],
    ["later", "Later"],
  ]);
  #time = textInput({ type: "datetime-local" });
  #which = selectOf([
    ["0", "Before the clocks go back"],
    ["1", "After the clocks go back"],
  ]);
  #seats = textInput({ type: "number", min: 1, max: 100, placeholder: "Any" });
  #payment = selectOf([["", "Not set"], ...Object.entries(PAYMENTS)]);
  #needs;

  /**
   * @param {Desk} desk
   * @param {() => void} onChange Called when the price may have changed.
   */
  constructor({ api, attributes }, onChange) {
    this.#needs = attributeBoxes("The car must have", attributes);
    const echo = h("small", { class: "muted", role: "status" });
    const which = field("That time comes twice", this.#which);
    const later = h(
      "div",
      { class: "stack later", hidden: true },
      field(
        `Time in ${(cityTimeZone() ?? "this browser's zone").replaceAll("_", " ")}`,
        this.#time,
      ),
      which,
      echo,
    );
    let timer = 0;
    const changed = () => {
      later.hidden = !this.#when.value;
      this.#time.disabled = later.hidden; // Or one that is half typed would hold up the form.
      which.hidden = this.#instants.length < 2;
      fill(echo, this.#pickupMs && appointment(this.#pickupMs));
      clearTimeout(timer);
      timer = window.setTimeout(onChange, TYPING_PAUSE_MS);
    };
    this.#time.value = wallTimeOf(api.clock.now() + HOUR_MS, cityTimeZone());
    for (const each of [this.#when, this.#time, this.#which, this.#seats, this.#needs.element])
      each.addEventListener("input", changed);
    this.elements = [
      h(
        "div",
        { class: "trio" },
        field("When", this.#when),
        field("Seats", this.#seats),
        field("Payment", this.#payment),
      ),
      later,
      this.#needs.element,
    ];
  }

  /** What keeps them from being priced, or "". */
  get hint() {
    if (!this.#seats.validity.valid) return "Seats are a whole number from 1 to 100.";
    if (!this.#when.value || this.#pickupMs) return "";
    return this.#time.value
      ? "The clocks go forward then, so there is no such time. Choose another."
      : "Enter the day and the time of the pickup.";
  }

  /** Those that a quote takes. */
  get quoted() {
    return {
      pickup_at: this.#pickupMs ? new Date(this.#pickupMs).toISOString() : undefined,
      seats: this.#seats.valueAsNumber || undefined,
      attributes: this.#needs.chosen(),
    };
  }

  get payment() {
    return this.#payment.value || undefined;
  }

  get #instants() {
    return this.#when.value ? instantsOf(this.#time.value, cityTimeZone()) : [];
  }

  get #pickupMs() {
    const instants = this.#instants;
    return instants.at(instants.length > 1 ? Number(this.#which.value) : 0);
  }
}
