/** Pictures of cars, drawn once for each state and heading, so that a frame only copies them. */
import { contextOf, pixelRatio } from "./map-view.js";

/**
 * One of the fleet's states, or "plain" and "mine" for the phones' cars.
 * @typedef {"free" | "offered" | "to_pickup" | "waiting" | "on_trip" | "plain" | "mine"} CarState
 */

/**
 * A sprite's visible pixels, each as its column, its row and its colour.
 * @typedef {Int32Array} Stamp
 */

const HEADINGS = 72;
const COLUMNS = 9;
const SMALLEST_CAR_PX = 17; // Anything shorter is an arrowhead.

/**
 * The cell of a sheet. The last is for a car that has no heading.
 * @param {number | null} heading
 */
function cellOf(heading) {
  if (heading === null) return HEADINGS;
  return ((Math.round((heading / 360) * HEADINGS) % HEADINGS) + HEADINGS) % HEADINGS;
}

export class Sprites {
  /** @type {Map<CarState, HTMLCanvasElement>} */
  #sheets = new Map();
  /** @type {Map<CarState, Stamp[][]>} By the quarter of a pixel that the car is in, and by cell. */
  #stamps = new Map();
  #palette;

  /**
   * @param {import("./map-view.js").Palette} palette
   * @param {number} length Of a car, in pixels.
   */
  constructor(palette, length) {
    this.#palette = palette;
    this.length = length;
    this.ratio = pixelRatio();
    /** Of a cell, in the screen's own pixels. */
    this.side = 2 * Math.ceil((length * 0.6 + 2) * this.ratio);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {CarState} state
   * @param {number | null} heading
   * @param {number} x
   * @param {number} y
   */
  draw(context, state, heading, x, y) {
    const { side } = this;
    const size = side / this.ratio;
    const sheet = this.#sheets.get(state) ?? this.#drawSheet(state, 0, 0).canvas;
    this.#sheets.set(state, sheet);
    const [left, top] = this.#cornerOf(cellOf(heading));
    context.drawImage(sheet, left, top, side, side, x - size / 2, y - size / 2, size, size);
  }

  /**
   * @param {CarState} state
   * @param {number | null} heading
   * @param {number} quarter 1 for half a pixel to the right, plus 2 for half a pixel down.
   */
  stamp(state, heading, quarter) {
    let stamps = this.#stamps.get(state);
    if (!stamps) {
      stamps = [0, 1, 2, 3].map((i) => this.#cut(this.#drawSheet(state, (i & 1) / 2, (i & 2) / 4)));
      this.#stamps.set(state, stamps);
    }
    return stamps[quarter][cellOf(heading)];
  }

  /** @param {number} cell */
  #cornerOf(cell) {
    return [(cell % COLUMNS) * this.side, Math.floor(cell / COLUMNS) * this.side];
  }

  /**
   * @param {CarState} state
   * @param {number} shiftX
   * @param {number} shiftY
   */
  #drawSheet(state, shiftX, shiftY) {
    const sheet = document.createElement("canvas");
    sheet.width = COLUMNS * this.side;
    sheet.height = (HEADINGS / COLUMNS + 1) * this.side;
    const context = contextOf(sheet);
    const scale = this.length * this.ratio;
    const middle = this.side / 2;
    const isCar = this.length >= SMALLEST_CAR_PX;
    context.lineJoin = "round";
    context.lineWidth = (isCar ? 2.4 : 1.6) / this.length;
    context.strokeStyle = this.#palette.colour("halo");
    for (let cell = 0; cell <= HEADINGS; cell++) {
      const [left, top] = this.#cornerOf(cell);
      context.setTransform(scale, 0, 0, scale, left + middle + shiftX, top + middle + shiftY);
      context.rotate((cell / HEADINGS) * 2 * Math.PI);
      const body = isCar ? BODY : cell === HEADINGS ? DOT : ARROWHEAD;
      context.fillStyle = this.#palette.colour(state.replace("_", "-"));
      context.stroke(body);
      context.fill(body);
      if (isCar) {
        context.fillStyle = this.#palette.colour(state === "mine" ? "mine-glass" : "glass");
        context.fill(WINDOWS);
      }
    }
    return context;
  }

  /** @param {CanvasRenderingContext2D} sheet */
  #cut(sheet) {
    const { data, width } = sheet.getImageData(0, 0, sheet.canvas.width, sheet.canvas.height);
    const colours = new Int32Array(data.buffer);
    return Array.from({ length: HEADINGS + 1 }, (_, cell) => {
      const [left, top] = this.#cornerOf(cell);
      const pixels = [];
      for (let row = 0; row < this.side; row++) {
        for (let column = 0; column < this.side; column++) {
          const colour = colours[(top + row) * width + left + column];
          if (colour !== 0) pixels.push(column, row, colour);
        }
      }
      return new Int32Array(pixels);
    });
  }
}

/**
 * Paints thousands of sprites by writing their pixels itself. A canvas takes longer over each
 * drawImage() than this does over the pixels, above all where there is no GPU.
 */
export class Crowd {
  #image = new ImageData(1, 1);

  /**
   * Replaces all that is on the canvas.
   * @param {CanvasRenderingContext2D} context
   * @param {import("./map-view.js").View} view
   * @param {Sprites} sprites
   * @param {{x: number, y: number, state: CarState, heading: number | null}[]} cars
   */
  paint(context, view, sprites, cars) {
    const { width, height } = context.canvas;
    if (this.#image.width !== width || this.#image.height !== height) {
      this.#image = new ImageData(width, height);
    }
    const colours = new Int32Array(this.#image.data.buffer).fill(0);
    for (const car of cars) {
      const halvesX = Math.round(2 * view.x(car.x) * sprites.ratio) - sprites.side;
      const halvesY = Math.round(2 * view.y(car.y) * sprites.ratio) - sprites.side;
      const stamp = sprites.stamp(car.state, car.heading, (halvesX & 1) + 2 * (halvesY & 1));
      for (let i = 0; i < stamp.length; i += 3) {
        const x = (halvesX >> 1) + stamp[i];
        const y = (halvesY >> 1) + stamp[i + 1];
        if (x < 0 || y < 0 || x >= width || y >= height) continue;
        // In place of blending, the more opaque pixel wins. Alpha is the high byte.
        const colour = stamp[i + 2];
        if (colour >>> 24 >= colours[y * width + x] >>> 24) colours[y * width + x] = colour;
      }
    }
    context.putImageData(this.#image, 0, 0);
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
