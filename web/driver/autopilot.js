/** For the demo: a car that follows the guide's way, at the roads' speed by the city's clock. */

import { Kept } from "../phone/kept.js";
import { pointOf } from "../phone/path.js";

/** @import { Session } from "../lib/session.js" */
/** @import { NearbyCar, Place } from "../lib/types.js" */
/** @import { Guide, Way } from "../phone/guide.js" */
/** @import { Pose } from "../phone/path.js" */
/** @import { Scene } from "../phone/scene.js" */

const STEP_MS = 200;

export class Autopilot {
  trouble = "";
  /** @type {{way: Way, since: number} | null} */
  #leg = null;
  #timer = 0;
  #place;
  #api;
  #scene;
  #guide;
  #onChange;

  /**
   * @param {Session} session
   * @param {Scene} scene
   * @param {Guide} guide
   * @param {() => void} onChange
   */
  constructor(session, scene, guide, onChange) {
    this.#api = session.api;
    this.#scene = scene;
    this.#guide = guide;
    this.#onChange = onChange;
    this.#place = new Kept(session, "autopilot", /** @type {Pose | null} */ (null));
    // The last demo at this address may have had another map.
    if (this.pose && !scene.covers(this.pose)) this.#place.value = null;
  }

  get pose() {
    return this.#place.value;
  }

  /** Puts a new car on a street, beside the free one that is nearest to the middle of the map. */
  async prepare() {
    if (this.pose) return;
    const middle = this.#scene.map.centre();
    /** @type {{drivers: NearbyCar[]}} */
    const { drivers } = await this.#api.get("/v1/drivers/nearby", { ...middle, limit: 1 });
    const near = pointOf(drivers[0] ?? middle);
    /** @type {{places: Place[]}} */
    const { places } = await this.#api.get("/v1/map/places", near);
    this.#place.value = pointOf(places[0] ?? near);
    this.#onChange();
  }

  /** @param {boolean} running */
  run(running) {
    if (running) {
      this.#timer ||= window.setInterval(() => this.#advance() && this.#onChange(), STEP_MS);
    } else {
      clearInterval(this.#timer);
      this.#timer = 0;
    }
  }

  read() {
    this.#advance();
    return this.pose && { ...this.pose, ts: this.#api.clock.now() };
  }

  /** Returns whether it has a way to follow. */
  #advance() {
    const { way } = this.#guide;
    if (!way) return false;
    const now = this.#api.clock.now();
    if (this.#leg?.way !== way) this.#leg = { way, since: now };
    const pose = way.path.at((Math.max(0, now - this.#leg.since) / 1000) * way.speed);
    this.#place.value = { ...pointOf(pose), heading: pose.heading };
    return true;
  }
}
