/** A journey's price with each product, and the choice between them. */

import { fill, h, messageOf, skeleton } from "../lib/dom.js";
import { distance, minutes, money, multiplier, productName } from "../lib/format.js";
import { dotted } from "./parts.js";

/** @import { Point, Quote } from "../lib/types.js" */
/** @import { Desk } from "./main.js" */
/** @typedef {{rider_id: string, pickup: Point, destination: Point}} Journey */

export class Prices {
  element = h("div", { class: "stack" });
  /** @type {Quote[]} */
  #quotes = [];
  #askedMs = 0;
  #asked = "";
  #product;
  #desk;
  #onChange;

  /**
   * @param {Desk} desk
   * @param {() => void} onChange Called when `chosen` has changed.
   */
  constructor(desk, onChange) {
    this.#desk = desk;
    this.#onChange = onChange;
    this.#product = desk.products[0].name;
  }

  get chosen() {
    return this.#quotes.find((quote) => quote.ride_type === this.#product);
  }

  get expired() {
    const left = (this.chosen?.expires_in_ms ?? 0) - (this.#desk.api.clock.now() - this.#askedMs);
    return left < 2000 * this.#desk.api.clock.rate;
  }

  /** @param {string} hint What is missing. */
  clear(hint) {
    this.#asked = "";
    this.#show([], h("p", { class: "notice", "data-tone": "neutral" }, hint));
  }

  /**
   * A quote counts as demand, and so toward surge. So the same journey is not asked for twice,
   * unless `again`.
   * @param {Journey} journey
   */
  async ask(journey, again = false) {
    const { api, products } = this.#desk;
    const asked = JSON.stringify(journey);
    if (asked === this.#asked && !again) return;
    this.#asked = asked;
    this.#askedMs = api.clock.now();
    if (!again) this.#show([], skeleton(products.length));
    try {
      /** @type {Quote[]} */
      const quotes = await Promise.all(
        products.map(({ name }) =>
          api.post("/v1/quotes", { ...journey, ride_type: name }, { retry: true }),
        ),
      );
      if (asked === this.#asked) this.#show(quotes, this.#choices(quotes));
    } catch (error) {
      if (asked !== this.#asked) return;
      const retry = h(
        "button",
        { type: "button", class: "button", onclick: () => this.ask(journey, true) },
        "Try again",
      );
      this.#show(
        [],
        [h("p", { class: "notice", "data-tone": "bad", role: "alert" }, messageOf(error)), retry],
      );
    }
  }

  /**
   * @param {Quote[]} quotes
   * @param {HTMLElement | HTMLElement[]} view
   */
  #show(quotes, view) {
    this.#quotes = quotes;
    fill(this.element, view);
    this.#onChange();
  }

  /** @param {Quote[]} quotes In the order of the products. */
  #choices(quotes) {
    const choices = quotes.map((quote, index) => {
      const onchange = () => {
        this.#product = quote.ride_type;
        this.#onChange();
      };
      const car =
        quote.eta_seconds === null ? "no car in range" : `car in ${minutes(quote.eta_seconds)}`;
      return h(
        "label",
        { class: "choice row" },
        h("input", {
          type: "radio",
          name: "product",
          checked: quote.ride_type === this.#product,
          onchange,
        }),
        h(
          "span",
          { class: "grow" },
          h("strong", null, productName(quote.ride_type)),
          h("small", { class: "muted" }, dotted(`${this.#desk.products[index].seats} seats`, car)),
        ),
        quote.surge_multiplier > 1 &&
          h(
            "span",
            { class: "chip", "data-tone": "warn", title: "Surge" },
            multiplier(quote.surge_multiplier),
          ),
        h(
          "strong",
          null,
          !quote.upfront && h("small", { class: "muted" }, "about "),
          money(quote.fare_cents, quote),
        ),
      );
    });
    const [{ distance_m, duration_s }] = quotes;
    return [
      h("p", { class: "muted" }, `${distance(distance_m)}, about ${minutes(duration_s)}`),
      h(
        "div",
        { class: "choices", role: "radiogroup", "aria-label": "Product and price" },
        choices,
      ),
    ];
  }
}
