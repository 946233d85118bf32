/** Among several cities, keeps the page in the one where its person is. With one it does nothing. */

import { contains } from "../lib/map.js";
import { enterCity } from "../lib/session.js";
import { metresBetween, pointOf } from "./path.js";

/** @import { Query } from "../lib/api.js" */
/** @import { MapInfo } from "../lib/map.js" */
/** @import { Session } from "../lib/session.js" */
/** @import { Point } from "../lib/types.js" */
/** @import { Scene } from "./scene.js" */

const STEP_M = 200; // Where the cities' bounds overlap, a moving car asks again after this far.

export class Travel {
  /** @type {Point | null} */
  #askedAt = null;
  #latest = Promise.resolve();
  #session;
  #scene;

  /**
   * @param {Session} session
   * @param {Scene} scene
   */
  constructor(session, scene) {
    this.#session = session;
    this.#scene = scene;
  }

  /**
   * Only the server knows the borders, so it is asked whenever another city's bounds hold the point.
   * @param {Point} point
   */
  visit(point) {
    return this.#go(() =>
      this.#scene.map.info.cities.some(
        ({ name, bounds }) => name !== this.#session.city && bounds && contains(bounds, point),
      )
        ? { ...pointOf(point), city: "" }
        : null,
    );
  }

  /** @param {Point} point Of a moving car. */
  pass(point) {
    if (this.#askedAt && metresBetween(this.#askedAt, point) < STEP_M) return;
    this.#askedAt = point;
    this.visit(point);
  }

  /** @param {string | undefined} city */
  enter(city) {
    this.#askedAt = null;
    return this.#go(() => (city && city !== this.#session.city ? { city } : null));
  }

  /**
   * Moves take turns. One that fails leaves the page where it was, for the next to try again.
   * @param {() => Query | null} whither
   */
  #go(whither) {
    const move = async () => {
      const query = this.#session.cities.length > 1 && whither();
      if (!query) return;
      /** @type {MapInfo} */
      const info = await this.#session.api.get("/v1/map", query);
      if (info.city === this.#session.city) return;
      await enterCity(this.#session, info.city);
      this.#scene.map.showCity(info);
      this.#scene.loadZones();
    };
    this.#latest = this.#latest.then(move).catch(() => {
      this.#askedAt = null;
    });
    return this.#latest;
  }
}
