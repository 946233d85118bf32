/** A journey on its way to being a ride: its ends, its quotes and its booking. No drawing. */

import { ApiError, randomKey } from "../lib/api.js";
import { Kept } from "../phone/kept.js";
import { pointOf } from "../phone/path.js";

/** @import { Session } from "../lib/session.js" */
/** @import { Point, Quote, Ride } from "../lib/types.js" */
/** @typedef {"pickup" | "destination"} End */
/** @typedef {Point & {name?: string}} Spot */
/** @typedef {{pickup?: Spot | null, destination?: Spot | null, product?: string}} Draft */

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
    return this.quotes?.find((quote) => quote.ride_type === this.draft.product) ?? this.quotes?.[0];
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

  /** @param {Draft} ends */
  move(ends) {
    this.#draft.value = { ...this.draft, ...ends };
    return this.quote();
  }

  /** Only ever called for something that the rider did, so no price changes under their thumb. */
  async quote() {
    const { api, products } = this.#session;
    const { pickup, destination } = this.draft;
    this.#asking.abort();
    this.#asking = new AbortController();
    const { signal } = this.#asking;
    this.quotes = this.failure = null;
    this.#onChange();
    if (!pickup || !destination) return;

    const askedAt = api.clock.now();
    const journey = { pickup: pointOf(pickup), destination: pointOf(destination) };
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
    const { quote_id, pickup, destination, ride_type } = quote;
    try {
      return await this.#session.api.post(
        "/v1/rides",
        { quote_id, pickup, destination, ride_type },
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
