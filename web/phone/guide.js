/** The way from a car to where it is going, found again when the car leaves it. */

import { metresBetween, Path } from "./path.js";

/** @import { Api } from "../lib/api.js" */
/** @import { PlannedRoute, Point } from "../lib/types.js" */
/** @import { Pose } from "./path.js" */
/** @typedef {{path: Path, speed: number}} Way In metres a second. */

const ASTRAY_M = 60;
const ASK_EVERY_MS = 3000;

/**
 * @param {Api} api
 * @param {Pose} from
 * @param {Point} to
 * @returns {Promise<Way>}
 */
export async function findWay(api, from, to) {
  /** @type {PlannedRoute} */
  const { geometry, duration_s } = await api.get("/v1/map/route", {
    from: `${from.lat},${from.lng}`,
    to: `${to.lat},${to.lng}`,
    heading: from.heading,
  });
  const path = new Path(geometry.coordinates.map(([lng, lat]) => ({ lat, lng })));
  return { path, speed: Math.max(1, path.length / Math.max(1, duration_s)) };
}

export class Guide {
  /** @type {Way | null} */
  way = null;
  /** @type {Point | null} */
  #target = null;
  #askedMs = 0;
  #metres = 0;
  #metresBefore = 0; // Where the car on the map is still gliding from.
  #api;
  #onWay;

  /**
   * @param {Api} api
   * @param {() => void} onWay Called when a new way has been found.
   */
  constructor(api, onWay) {
    this.#api = api;
    this.#onWay = onWay;
  }

  /**
   * @param {Pose | null} car
   * @param {Point | null} target
   */
  follow(car, target) {
    if (!target || !this.#aimsAt(target)) {
      this.#target = target;
      this.way = null;
      this.#askedMs = 0;
    }
    if (!car || !target) return;
    const place = this.way?.path.locate(car);
    if (place && place.metres !== this.#metres) {
      [this.#metresBefore, this.#metres] = [this.#metres, place.metres];
    }
    if ((!place || place.awayM > ASTRAY_M) && Date.now() - this.#askedMs > ASK_EVERY_MS) {
      this.#ask(car, target);
    }
  }

  /** What is left of the way. */
  get ahead() {
    if (!this.way) return null;
    const { path, speed } = this.way;
    const metres = path.length - this.#metres;
    return { points: path.after(this.#metresBefore), metres, seconds: metres / speed };
  }

  /** @param {Point} point */
  #aimsAt(point) {
    return this.#target !== null && metresBetween(point, this.#target) === 0;
  }

  /**
   * @param {Pose} car
   * @param {Point} target
   */
  async #ask(car, target) {
    this.#askedMs = Date.now();
    // Without a network or a road, the last way stays until the next try.
    const way = await findWay(this.#api, car, target).catch(() => null);
    if (!way || !this.#aimsAt(target)) return;
    this.way = way;
    this.#metres = this.#metresBefore = 0;
    this.#onWay();
  }
}
