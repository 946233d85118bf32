/** One ride, as its stream tells it. No drawing. */

import { ApiError } from "../lib/api.js";
import { isLive } from "../lib/format.js";
import { pointsOf } from "../lib/map.js";

/** @import { Api } from "../lib/api.js" */
/** @import { DrivenRoute, Point, Ride, RideStreamMessage } from "../lib/types.js" */
/** @typedef {Point & {heading?: number | null, seen_at?: string}} Car */

const REOPEN_MS = 1000;
/** How long the driver's phone gets to bring back a ride that the server has lost. */
const RESTORE_MS = 60_000;

export class Trip {
  connected = true;
  /** @type {Car | null} */
  car = null;
  /** @type {number | undefined} */
  etaS;
  /** @type {Point[] | undefined} The way that the car took, once the trip is over. */
  driven;
  #api;
  #stream;
  #onChange;
  #onLost;
  #reopening = 0;
  #missingSince = 0;
  #closed = false;

  /**
   * @param {Api} api
   * @param {Ride} ride
   * @param {() => void} onChange
   * @param {() => void} onLost
   */
  constructor(api, ride, onChange, onLost) {
    this.ride = ride;
    this.#api = api;
    this.#onChange = onChange;
    this.#onLost = onLost;
    this.#hearRide(ride);
    this.#stream = this.#open();
  }

  /**
   * Shows the driver where the rider stands, until the pickup.
   * @param {Point} point
   */
  share({ lat, lng }) {
    if (this.ride.status === "matched" || this.ride.status === "arrived") {
      this.#stream.send({ type: "location", lat, lng });
    }
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#reopening);
    this.#stream.close();
  }

  /** @returns {import("../lib/api.js").Stream} */
  #open() {
    return this.#api.stream(`/v1/rides/${this.ride.request_id}/stream`, {
      onMessage: (message) => this.#hear(message),
      onStatus: (connected) => this.#setConnected(connected),
      // A rider's stream ends only if the server no longer has the ride.
      onEnd: () => {
        this.#reopening = window.setTimeout(() => {
          this.#stream = this.#open();
        }, REOPEN_MS);
        this.#setConnected(false);
      },
    });
  }

  /** @param {boolean} connected */
  #setConnected(connected) {
    if (connected) this.#missingSince = 0;
    else if (!this.connected && navigator.onLine) this.#lookForRide();
    this.connected = connected;
    this.#onChange();
  }

  /** A failed handshake hides its cause. */
  async #lookForRide() {
    try {
      await this.#api.get(`/v1/rides/${this.ride.request_id}`, {}, { retry: false });
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 404 || this.#closed) return;
      this.#missingSince ||= Date.now();
      if (Date.now() - this.#missingSince > RESTORE_MS) this.#onLost();
    }
  }

  /** @param {RideStreamMessage} message */
  #hear(message) {
    if (message.type === "ride") {
      this.#hearRide(message);
    } else if (message.type === "driver_location" && this.ride.driver && isLive(this.ride)) {
      this.car = message;
      this.etaS = message.eta_seconds ?? this.etaS;
    } else if (message.type === "eta") {
      this.etaS = message.eta_seconds ?? this.etaS;
    }
    this.#onChange();
  }

  /** @param {Ride} ride */
  #hearRide(ride) {
    const { lat, lng } = ride.driver ?? {};
    this.ride = ride;
    this.car = lat === undefined || lng === undefined ? null : { ...ride.driver, lat, lng };
    this.etaS = ride.eta_seconds;
    if (ride.status === "completed") this.#loadDriven().catch(() => {}); // The map can do without.
  }

  async #loadDriven() {
    /** @type {DrivenRoute} */
    const { geometry } = await this.#api.get(`/v1/rides/${this.ride.request_id}/route`);
    this.driven = pointsOf(geometry);
    this.#onChange();
  }
}
