/** Pictures of cars, drawn once for each state and heading, so that a frame only copies them. */
import { contextOf, pixelRatio } from "./map-view.js";

/**
 * One of the fleet's states, or "plain" and "mine" for the phones' cars.
 * @typedef {"free" | "offered" | "to_pickup" | "waiting" | "on_trip" | "plain" | "mine"} CarState
 */

const HEADINGS = 72;
const COLUMNS = 9;
const SMALLEST_CAR_PX = 17; // Anything shorter is an arrowhead.

export class Sprites {
  /** @type {Map<CarState, HTMLCanvasElement>} */
  #sheets = new Map();
  #palette;
  #cell;

  /**
   * @param {import("./map-view.js").Palette} palette
   * @param {number} length Of a car, in pixels.
   */
  constructor(palette, length) {
    this.#palette = palette;
    this.length = length;
    this.ratio = pixelRatio();
    this.#cell = Math.ceil((length * 1.15 + 4) * this.ratio);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {CarState} state
   * @param {number | null} heading
   * @param {number} x
   * @param {number} y
   */
  draw(context, state, heading, x, y) {
    const turn = heading === null ? 0 : Math.round((heading / 360) * HEADINGS);
    const index = heading === null ? HEADINGS : ((turn % HEADINGS) + HEADINGS) % HEADINGS;
    const cell = this.#cell;
    const size = cell / this.ratio;
    const [left, top] = [(index % COLUMNS) * cell, Math.floor(index / COLUMNS) * cell];
    const sheet = this.#sheets.get(state) ?? this.#drawSheet(state);
    context.drawImage(sheet, left, top, cell, cell, x - size / 2, y - size / 2, size, size);
  }

  /**
   * A cell for each heading, and a last one for a car that has none.
   * @param {CarState} state
   */
  #drawSheet(state) {
    const sheet = document.createElement("canvas");
    sheet.width = COLUMNS * this.#cell;
    sheet.height = (HEADINGS / COLUMNS + 1) * this.#cell;
    const context = contextOf(sheet);
    const scale = this.length * this.ratio;
    const isCar = this.length >= SMALLEST_CAR_PX;
    context.lineJoin = "round";
    context.lineWidth = (isCar ? 2.4 : 1.6) / this.length;
    context.strokeStyle = this.#palette.colour("halo");
    for (let index = 0; index <= HEADINGS; index++) {
      const x = ((index % COLUMNS) + 0.5) * this.#cell;
      const y = (Math.floor(index / COLUMNS) + 0.5) * this.#cell;
      context.setTransform(scale, 0, 0, scale, x, y);
      context.rotate((index / HEADINGS) * 2 * Math.PI);
      const body = isCar ? BODY : index === HEADINGS ? DOT : ARROWHEAD;
      context.fillStyle = this.#palette.colour(state.replace("_", "-"));
      context.stroke(body);
      context.fill(body);
      if (isCar) {
        context.fillStyle = this.#palette.colour(state === "mine" ? "mine-glass" : "glass");
        context.fill(WINDOWS);
      }
    }
    this.#sheets.set(state, sheet);
    return sheet;
  }
}

// One unit long, facing north.
const ARROWHEAD = new Path2D("M0-.52 .4.44 0 .22-.4.44Z");
const DOT = new Path2D("M-.34 0a.34.34 0 1 0 .68 0 .34.34 0 1 0-.68 0");
const BODY = new Path2D(
  "M0-.5C.17-.5.24-.45.24-.3V.38Q.24.5.12.5H-.12Q-.24.5-.24.38V-.3C-.24-.45-.17-.5 0-.5Z",
);
const WINDOWS = new Path2D(
  "M-.19-.22Q0-.3.19-.22L.15-.06Q0-.1-.15-.06ZM-.15.26Q0 .28.15.26L.17.37Q0 .42-.17.37Z",
);
