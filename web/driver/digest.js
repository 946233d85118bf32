/** The signed digest of the current trip, from which a server that has lost the trip rebuilds it. */

import { ApiError } from "../lib/api.js";
import { Kept } from "../phone/kept.js";

/** @import { Session } from "../lib/session.js" */
/** @import { Ride } from "../lib/types.js" */
/** @typedef {Pick<Ride, "request_id" | "status" | "version" | "digest">} Held */

const STEPS = ["matched", "arrived", "in_progress"];

/**
 * A server that lost writes uses their versions again, so the step counts first.
 * @param {Held} a
 * @param {Held} b
 */
function isBefore(a, b) {
  return (STEPS.indexOf(a.status) - STEPS.indexOf(b.status) || a.version - b.version) < 0;
}

export class Digest {
  #held;
  #api;

  /** @param {Session} session */
  constructor(session) {
    this.#api = session.api;
    this.#held = new Kept(session, "digest", /** @type {Held | null} */ (null));
  }

  get rideId() {
    return this.#held.value?.request_id;
  }

  /**
   * Another ride's does not replace it: that may be an earlier one, whose end the server has lost.
   * @param {Ride} ride
   */
  note({ request_id, status, version, digest }) {
    const [held, news] = [this.#held.value, { request_id, status, version, digest }];
    if (held && held.request_id !== request_id) return;
    if (!STEPS.includes(status)) this.#held.value = null;
    else if (digest && (!held || isBefore(held, news))) this.#held.value = news;
  }

  /** @param {Ride | null} ride The trip that the server says is the driver's. */
  isAheadOf(ride) {
    const held = this.#held.value;
    return held !== null && (ride?.request_id !== held.request_id || isBefore(ride, held));
  }

  /**
   * Fails only if it is worth trying again.
   * @returns {Promise<Ride | null>} Null, and the digest is dropped, if the server knows better.
   */
  async present() {
    const held = this.#held.value;
    if (!held) return null;
    try {
      return await this.#api.post("/v1/driver/restore", { digest: held.digest });
    } catch (error) {
      if (!(error instanceof ApiError) || error.transient || error.status === 401) throw error;
      if (this.rideId === held.request_id) this.#held.value = null;
      return null;
    }
  }
}
