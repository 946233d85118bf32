/** The fleet's stream: every live ride, and the cars in view. */

import { isLive } from "../lib/format.js";

/** @import { Api } from "../lib/api.js" */
/** @import { Bounds, FleetCar, FleetCell, FleetStreamMessage, Ride } from "../lib/types.js" */

/**
 * @typedef {object} Events
 * @property {Ride} ride
 * @property {string} offer The ride's id.
 * @property {{cars: FleetCar[], cells: FleetCell[]}} frame Cells take the place of too many cars.
 * @property {boolean} online True once the live rides are known, and whatever was read before that
 *     may be out of date.
 */

/** A frame comes each second, so a longer silence means that the connection is dead. */
const SILENCE_MS = 10_000;

export class Feed extends EventTarget {
  /** @type {Map<string, Ride>} */
  rides = new Map();
  online = false;
  #listed = false;
  /** @type {Bounds | null} */
  #viewport = null;
  #api;
  #stream;

  /** @param {Api} api */
  constructor(api) {
    super();
    this.#api = api;
    this.#stream = this.#open();
  }

  /**
   * @template {keyof Events} K
   * @param {K} kind
   * @param {(news: Events[K]) => void} listener
   * @param {AbortSignal} [signal] Ends the listening.
   */
  on(kind, listener, signal) {
    this.addEventListener(kind, (event) => listener(/** @type {CustomEvent} */ (event).detail), {
      signal,
    });
  }

  /** @param {Bounds} viewport */
  look(viewport) {
    this.#viewport = viewport;
    this.#sendViewport();
  }

  #open() {
    return this.#api.stream("/v1/fleet/stream", {
      silenceMs: SILENCE_MS,
      onMessage: (/** @type {FleetStreamMessage} */ message) => this.#take(message),
      onStatus: (open) => {
        this.#listed = false;
        if (!open) return this.#setOnline(false);
        this.rides.clear();
        this.#sendViewport();
      },
    });
  }

  /**
   * A second list on one stream means that pushes were lost. Nothing marks where that list began,
   * so only a new stream tells which rides have ended meanwhile.
   */
  #endList() {
    if (this.#listed) {
      this.#stream.close();
      this.#stream = this.#open();
    } else {
      this.#listed = true;
      this.#setOnline(true);
    }
  }

  #sendViewport() {
    if (this.#viewport) this.#stream.send({ type: "viewport", ...this.#viewport });
  }

  /** @param {FleetStreamMessage} message */
  #take(message) {
    switch (message.type) {
      case "ride":
        if (isLive(message)) this.rides.set(message.request_id, message);
        else this.rides.delete(message.request_id);
        return this.#emit("ride", message);
      case "offer":
      case "offer_closed":
        return this.#emit("offer", message.trip_request_id);
      case "cars":
        return this.#emit("frame", { cars: message.cars, cells: [] });
      case "cells":
        return this.#emit("frame", { cars: [], cells: message.cells });
      case "state":
        return this.#endList();
    }
  }

  /** @param {boolean} online */
  #setOnline(online) {
    this.online = online;
    this.#emit("online", online);
  }

  /**
   * @template {keyof Events} K
   * @param {K} kind
   * @param {Events[K]} detail
   */
  #emit(kind, detail) {
    this.dispatchEvent(new CustomEvent(kind, { detail }));
  }
}
