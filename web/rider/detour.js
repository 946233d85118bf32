/** A change to a ride's stops or destination, priced before it is made. No drawing. */

import { pointOf } from "../phone/path.js";
import { stopsAhead } from "../phone/stops.js";

/** @import { Api } from "../lib/api.js" */
/** @import { Ride } from "../lib/types.js" */
/** @import { Spot } from "./plan.js" */
/** @import { Trip } from "./trip.js" */

export class Detour {
  /** @type {Ride | null} The ride as it would be. Null while that loads, or after a failure. */
  preview = null;
  /** @type {unknown} */
  failure = null;
  changed = false;
  /** @type {Spot} */
  #destination;
  /** @type {Spot[]} */
  #stops;
  /** The ride's own stops when this began, made or not. */
  #booked;
  #asking = new AbortController();
  #api;
  #trip;
  #onChange;

  /**
   * @param {Api} api
   * @param {Trip} trip
   * @param {() => void} onChange
   */
  constructor(api, trip, onChange) {
    this.#api = api;
    this.#trip = trip;
    this.#onChange = onChange;
    this.#destination = trip.ride.destination;
    this.#booked = trip.ride.stops ?? [];
    this.#stops = stopsAhead(trip.ride);
  }

  /** A stop that the car passes meanwhile drops out, or the change would send it back there. */
  get draft() {
    const made = this.#booked.slice(0, this.#trip.ride.stops_made ?? 0);
    const stops = this.#stops.filter((stop) => !made.includes(stop));
    return { destination: this.#destination, stops };
  }

  /** @param {{destination?: Spot | null, stops?: Spot[]}} change */
  async move({ destination, stops }) {
    this.#destination = destination ?? this.#destination;
    this.#stops = stops ?? this.#stops;
    this.#asking.abort();
    this.#asking = new AbortController();
    const { signal } = this.#asking;
    this.changed = true;
    this.preview = this.failure = null;
    this.#onChange();
    try {
      this.preview = await this.#send(true, signal);
    } catch (error) {
      if (signal.aborted) return;
      this.failure = error;
    }
    this.#onChange();
  }

  confirm() {
    return this.#send(false);
  }

  /**
   * @param {boolean} preview
   * @param {AbortSignal} [signal]
   * @returns {Promise<Ride>}
   */
  #send(preview, signal) {
    const { destination, stops } = this.draft;
    return this.#api.post(
      `/v1/rides/${this.#trip.ride.request_id}/itinerary`,
      { destination: pointOf(destination), stops: stops.map(pointOf), preview },
      { signal, retry: true },
    );
  }
}
