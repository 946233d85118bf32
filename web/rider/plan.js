/** A journey on its way to being a ride: its ends, its quotes and its booking. No drawing. */

import { ApiError, randomKey } from "../lib/api.js";
import { Kept } from "../phone/kept.js";
import { pointOf } from "../phone/path.js";

/** @import { Session } from "../lib/session.js" */
/** @import { Payment, Quote, Ride } from "../lib/types.js" */
/** @typedef {import("../phone/parts.js").End} End */
/** @typedef {import("../phone/search.js").Spot} Spot */
/**
 * @typedef {object} Draft
 * @property {Spot | null} [pickup]
 * @property {Spot[]} [stops]
 * @property {Spot | null} [destination]
 * @property {number | null} [pickupAt] In Unix milliseconds. Without it, now.
 * @property {string} [product]
 * @property {number} [seats]
 * @property {string[]} [attributes]
 * @property {Payment} [payment]
 */

/** @type {Draft} No journey. What the rider needs and how they pay carry over to the next. */
export const BLANK = { pickup: null, stops: [], destination: null, pickupAt: null };

export class Plan {
  /** @type {Quote[] | null} One for each product. Null while they load, or after a failure. */
  quotes = null;
  /** @type {unknown} Why there are no quotes. */
  failure = null;
  #expiresAt = 0;
  #asking = new AbortController();
  #draft;
  #booking;
  #session;
  #onChange;

  /**
   * @param {Session} session
   * @param {() => void} onChange
   */
  constructor(session, onChange) {
    this.#session = session;
    this.#onChange = onChange;
    this.#draft = new Kept(session, "journey", /** @type {Draft} */ ({}));
    this.#booking = new Kept(
      session,
      "booking",
      /** @type {{key: string, quote: Quote} | null} */ (null),
    );
  }

  get draft() {
    return this.#draft.value;
  }

  get chosen() {
    const { product, seats = 1 } = this.draft;
    const name = product ?? this.#session.products.find((each) => each.seats >= seats)?.name;
    return this.quotes?.find((quote) => quote.ride_type === name) ?? this.quotes?.[0];
  }

  /** Without attributes that this city does not know. */
  get needs() {
    const { seats, attributes = [] } = this.draft;
    const known = attributes.filter((name) => this.#session.attributes.includes(name));
    return { seats, attributes: known.length ? known : undefined };
  }

  get secondsLeft() {
    return Math.max(0, this.#expiresAt - this.#session.api.clock.now()) / 1000;
  }

  get expired() {
    return this.quotes !== null && this.secondsLeft === 0;
  }

  /** The quote of a booking that was sent, and has had no answer. */
  get unconfirmed() {
    return this.#booking.value?.quote;
  }

  /** @param {string} product */
  choose(product) {
    this.#draft.value = { ...this.draft, product };
  }

  /** @param {Draft} change */
  move(change) {
    this.#draft.value = { ...this.draft, ...change };
    return this.quote();
  }

  /** Only ever called for something that the rider did, so no price changes under their thumb. */
  async quote() {
    const { api, products } = this.#session;
    const { pickup, stops, destination, pickupAt } = this.draft;
    this.#asking.abort();
    this.#asking = new AbortController();
    const { signal } = this.#asking;
    this.quotes = this.failure = null;
    this.#onChange();
    if (!pickup || !destination) return;

    const askedAt = api.clock.now();
    const journey = {
      pickup: pointOf(pickup),
      destination: pointOf(destination),
      stops: stops?.length ? stops.map(pointOf) : undefined,
      pickup_at: pickupAt ? new Date(pickupAt).toISOString() : undefined,
      ...this.needs,
    };
    try {
      /** @type {Quote[]} */
      const quotes = await Promise.all(
        products.map(({ name }) =>
          api.post("/v1/quotes", { ...journey, ride_type: name }, { signal }),
        ),
      );
      this.quotes = quotes;
      this.#expiresAt = askedAt + Math.min(...quotes.map((quote) => quote.expires_in_ms));
    } catch (error) {
      if (signal.aborted) return;
      this.failure = error;
    }
    this.#onChange();
  }

  /** Stores the booking with its key, so that no reload or lost reply can make two rides of it. */
  commit() {
    if (this.chosen) this.#booking.value ??= { key: randomKey(), quote: this.chosen };
  }

  /**
   * Sends the stored booking. After a transient failure it stays, to be sent again.
   * @returns {Promise<Ride | null>}
   */
  async send() {
    if (!this.#booking.value) return null;
    const { key, quote } = this.#booking.value;
    const { quote_id, pickup, destination, ride_type, pickup_at, stops, seats, attributes } = quote;
    const wishes = { pickup_at, stops, seats, attributes, payment: this.draft.payment };
    try {
      return await this.#session.api.post(
        "/v1/rides",
        { quote_id, pickup, destination, ride_type, ...wishes },
        { key },
      );
    } catch (error) {
      if (error instanceof ApiError && !error.transient) {
        this.#booking.value = null;
        this.quotes ??= [quote];
        this.#expiresAt = 0;
      }
      throw error;
    }
  }

  /** The rider has a ride, so the booking and the quotes have served. */
  settle() {
    this.#asking.abort();
    this.#booking.value = null;
    this.quotes = this.failure = null;
  }
}
