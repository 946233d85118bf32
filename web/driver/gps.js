/** Where the car is, by the browser. */

import { messageOf } from "../lib/dom.js";
import { pointOf } from "../phone/path.js";
import { findPosition, watchPosition } from "../phone/position.js";

/** @import { Clock } from "../lib/api.js" */
/** @import { Fix } from "../phone/position.js" */

const MOVING_M_S = 2;

export class Gps {
  /** @type {Fix | null} */
  pose = null;
  /** Why there is no position, for the driver to read. */
  trouble = "";
  #fixedAt = 0; // By the city's clock; 0 once the fix has been read.
  /** @type {(() => void) | null} */
  #stop = null;
  #clock;
  #onChange;

  /**
   * @param {Clock} clock
   * @param {() => void} onChange
   */
  constructor(clock, onChange) {
    this.#clock = clock;
    this.#onChange = onChange;
  }

  /** Waits for a first position, or for the reason why there is none. */
  async prepare() {
    this.#hear(await findPosition().catch(messageOf));
  }

  /** @param {boolean} running */
  run(running) {
    if (running) {
      this.#stop ??= watchPosition((news) => this.#hear(news));
    } else {
      this.#stop?.();
      this.#stop = null;
    }
  }

  /**
   * Browsers fall silent while a car is parked, so its fix is repeated. That of a moving car is
   * not: the meter bridges a tunnel, but would take the repeats for a stop and a leap.
   */
  read() {
    if (!this.pose || this.trouble) return null;
    if (!this.#fixedAt && (this.pose.speed ?? 0) > MOVING_M_S) return null;
    const ts = this.#fixedAt || this.#clock.now();
    this.#fixedAt = 0;
    return { ...pointOf(this.pose), heading: this.pose.heading, ts };
  }

  /** @param {Fix | string} news */
  #hear(news) {
    if (typeof news === "string") {
      this.trouble = news;
    } else {
      this.pose = { ...news, heading: news.heading ?? this.pose?.heading };
      this.trouble = "";
      this.#fixedAt = this.#clock.now();
    }
    this.#onChange();
  }
}
