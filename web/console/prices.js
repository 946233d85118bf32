/** A journey's price with each product, and the choice between them. */

import { fill, h, messageOf, skeleton } from "../lib/dom.js";
import { distance, minutes, money, multiplier, productName } from "../lib/format.js";
import { dotted } from "./parts.js";

/** @import { Point, Quote, Wishes } from "../lib/types.js" */
/** @import { Desk } from "./main.js" */
/** @typedef {Wishes & {rider_id: string, pickup: Point, destination: Point}} Journey */

/**
 * A product that cannot make the journey is left out, unless none can.
 * @param {Desk} desk
 * @param {Journey} journey
 * @returns {Promise<Quote[]>}
 */
async function quoteEach({ api, products }, journey) {
  const outcomes = await Promise.allSettled(
    products.map(({ name }) =>
      api.post("/v1/quotes", { ...journey, ride_type: name }, { retry: true }),
    ),
  );
  const quotes = outcomes.flatMap((each) => (each.status === "fulfilled" ? [each.value] : []));
  const errors = outcomes.flatMap((each) => (each.status === "rejected" ? [each.reason] : []));
  const fault = quotes.length > 0 ? errors.find((error) => error.transient) : errors.at(-1);
  if (fault) throw fault;
  return quotes;
}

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
    return this.#quotes.find((quote) => quote.ride_type === this.#product) ?? this.#quotes.at(0);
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
      const quotes = await quoteEach(this.#desk, journey);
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
    const chosen = quotes.find((quote) => quote.ride_type === this.#product) ?? quotes[0];
    const choices = quotes.map((quote) => {
      const onchange = () => {
        this.#product = quote.ride_type;
        this.#onChange();
      };
      const seats = this.#desk.products.find(({ name }) => name === quote.ride_type)?.seats;
      const car =
        quote.eta_seconds === null ? "no car in range" : `car in ${minutes(quote.eta_seconds)}`;
      const facts = dotted(
        `${seats} seats`,
        !quote.pickup_at && car,
        quote.price && `${quote.price} price`,
      );
      return h(
        "label",
        { class: "choice row" },
        h("input", {
          type: "radio",
          name: "product",
          checked: quote === chosen,
          onchange,
        }),
        h(
          "span",
          { class: "grow" },
          h("strong", null, productName(quote.ride_type)),
          h("small", { class: "muted" }, facts),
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
          !quote.upfront && !quote.price && h("small", { class: "muted" }, "about "),
          money(quote.fare_cents, quote),
        ),
      );
    });
    const { distance_m, duration_s, surcharge_cents, pickup_zone } = chosen;
    const about = dotted(
      `${distance(distance_m)}, about ${minutes(duration_s)}`,
      surcharge_cents ? `with a zone surcharge of ${money(surcharge_cents, chosen)}` : "",
      pickup_zone && `from the pickup point of ${pickup_zone}`,
    );
    return [
      h("p", { class: "muted" }, about),
      h(
        "div",
        { class: "choices", role: "radiogroup", "aria-label": "Product and price" },
        choices,
      ),
    ];
  }
}
