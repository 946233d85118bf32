/** What the open panel draws on the map: pins, a route, and a ring around a car. */

import { pointsOf } from "../lib/map.js";

/** @import { CityMap, LineKind, MapLine, MapPin } from "../lib/map.js" */
/** @import { DrivenRoute, Point } from "../lib/types.js" */

export class Sketch {
  /** @type {Map<string, MapPin | MapLine>} */
  #marks = new Map();
  #stops = 0;
  #map;
  #signal;

  /**
   * @param {CityMap} map
   * @param {AbortSignal} signal Wipes the sketch, after which late replies draw nothing.
   */
  constructor(map, signal) {
    this.#map = map;
    this.#signal = signal;
    signal.addEventListener("abort", () => {
      for (const mark of this.#marks.values()) mark.remove();
      map.cars.select(null);
    });
  }

  /**
   * @param {"pickup" | "destination"} kind
   * @param {Point | null} point
   * @param {(point: Point) => void} [onDrag]
   */
  pin(kind, point, onDrag) {
    this.#replace(kind, point && (() => this.#map.addPin(kind, point, { onDrag })));
  }

  /** @param {{point: Point | null, onDrag?: (point: Point) => void}[]} stops */
  stops(stops) {
    for (let index = 0; index < Math.max(stops.length, this.#stops); index++) {
      const { point, onDrag } = stops[index] ?? {};
      const options = { label: `Stop ${index + 1}`, onDrag };
      this.#replace(`stop ${index}`, point && (() => this.#map.addPin("stop", point, options)));
    }
    this.#stops = stops.length;
  }

  /**
   * @param {LineKind} kind
   * @param {DrivenRoute["geometry"] | undefined} geometry
   */
  line(kind, geometry) {
    this.#replace(kind, geometry && (() => this.#map.addLine(kind, pointsOf(geometry))));
  }

  /** @param {string | undefined} driverId */
  ring(driverId) {
    if (!this.#signal.aborted) this.#map.cars.select(driverId ?? null);
  }

  /**
   * @param {string} kind
   * @param {(() => MapPin | MapLine) | null | undefined} create
   */
  #replace(kind, create) {
    this.#marks.get(kind)?.remove();
    this.#marks.delete(kind);
    if (create && !this.#signal.aborted) this.#marks.set(kind, create());
  }
}
