/** Cars, waiting riders and the lines between them, on one canvas. */
import { Crowd, Sprites } from "./map-sprites.js";
import { Overlay, Palette, pixelRatio, prefersStillness, toWorld, View } from "./map-view.js";

/** @typedef {import("./map-sprites.js").CarState} CarState */
/** @typedef {import("./map-view.js").Point} Point */

/**
 * @typedef {object} Car
 * @property {string} id A car glides from where the one with its id was.
 * @property {number} lat
 * @property {number} lng
 * @property {number | null} [heading] If absent, the way that it last moved.
 * @property {CarState} [state] "plain" by default. A car that is "mine" is larger, and on top.
 */

/** @typedef {{id: string, lat: number, lng: number}} Rider */

/**
 * A line from a car, wherever it has glided to, to its pickup.
 * @typedef {{carId: string, to: Point}} Link
 */

/** @typedef {{kind: "car" | "rider", id: string}} Hit */

const SHORTEST_GLIDE_MS = 250;
const LONGEST_GLIDE_MS = 4500;
const TURN_MS = 600;
const LONGEST_STEP = 2000 / 40e6; // Of the world's width: a car that goes farther jumps there.
const LEAST_STEP = 15 / 40e6; // A shorter move may be jitter, and says nothing of the heading.
const STEP_PX = 0.3; // How far the fastest car moves between frames.
const REACH_PX = 12;
const CROWD = 600; // Cars in view.
const CROWD_PIXELS_MAX = 2.5e6; // A Crowd's work grows with the pixels, and a GPU's hardly does.

/** One car on its way from where it was shown to where it last reported, in world coordinates. */
class Glide {
  /**
   * @param {Car} car
   * @param {number} now
   */
  constructor(car, now) {
    const { x, y } = toWorld(car);
    this.id = car.id;
    this.state = car.state ?? "plain";
    this.x = this.toX = x;
    this.y = this.toY = y;
    this.heading = this.toHeading = car.heading ?? null;
    this.stepX = this.stepY = this.turn = this.duration = 0;
    this.start = now;
  }

  /**
   * A glide takes as long as the wait for its report did, so it ends as the next one comes.
   * @param {Car} car
   * @param {number} now
   */
  aim(car, now) {
    const { x, y } = toWorld(car);
    this.state = car.state ?? "plain";
    if (x === this.toX && y === this.toY && (car.heading ?? this.toHeading) === this.toHeading) {
      return;
    }
    this.advance(now);
    this.stepX = x - this.x - Math.round(x - this.x);
    this.stepY = y - this.y;
    const step = Math.hypot(this.stepX, this.stepY);
    const course = (Math.atan2(this.stepX, -this.stepY) * 180) / Math.PI;
    this.toX = x;
    this.toY = y;
    this.toHeading = car.heading ?? (step > LEAST_STEP ? course : this.toHeading);
    const turn = (this.toHeading ?? 0) - (this.heading ?? this.toHeading ?? 0);
    this.turn = turn - 360 * Math.round(turn / 360);
    const waited = Math.max(SHORTEST_GLIDE_MS, Math.min(now - this.start, LONGEST_GLIDE_MS));
    this.duration = step > LONGEST_STEP || prefersStillness() ? 0 : waited * 1.1;
    this.start = now;
  }

  /**
   * @param {number} now
   * @returns {boolean} Whether it is still on its way.
   */
  advance(now) {
    const elapsed = now - this.start;
    const left = elapsed < this.duration ? 1 - elapsed / this.duration : 0;
    const turnLeft = left > 0 ? Math.max(0, 1 - elapsed / Math.min(TURN_MS, this.duration)) : 0;
    this.x = this.toX - this.stepX * left;
    this.y = this.toY - this.stepY * left;
    this.heading = this.toHeading === null ? null : this.toHeading - this.turn * turnLeft;
    return left > 0;
  }
}

export class Fleet {
  /** @type {Map<string, Glide>} */
  #cars = new Map();
  /** @type {{id: string, x: number, y: number}[]} */
  #riders = [];
  /** @type {{carId: string, x: number, y: number}[]} */
  #links = [];
  /** @type {string | null} */
  #selected = null;
  /** @type {((hit: Hit) => void) | null} */
  #clickListener = null;
  /** @type {Map<number, Sprites>} By length. */
  #sprites = new Map();
  #crowd = new Crowd();
  #leaflet;
  #palette;
  #overlay;

  /** @param {L.Map} leaflet */
  constructor(leaflet) {
    this.#leaflet = leaflet;
    this.#palette = new Palette(leaflet);
    this.#overlay = new Overlay(leaflet, "fleet", (...frame) => this.#paint(...frame));
    leaflet.on("mousemove", (/** @type {L.LeafletMouseEvent} */ event) => {
      const isOver = this.#clickListener !== null && this.at(event.containerPoint) !== null;
      leaflet.getContainer().classList.toggle("map-over-car", isOver);
    });
  }

  /** How many cars it holds. */
  get size() {
    return this.#cars.size;
  }

  /** @param {Car[]} cars All of them: any other is removed. */
  set(cars) {
    const now = performance.now();
    const before = this.#cars;
    this.#cars = new Map();
    for (const car of cars) {
      const glide = before.get(car.id);
      glide?.aim(car, now);
      this.#cars.set(car.id, glide ?? new Glide(car, now));
    }
    this.#overlay.repaint();
  }

  /** @param {Rider[]} riders All who wait for a car. */
  setRiders(riders) {
    this.#riders = riders.map((rider) => ({ id: rider.id, ...toWorld(rider) }));
    this.#overlay.repaint();
  }

  /** @param {Link[]} links All of them. One whose car is not in the set is not drawn. */
  setLinks(links) {
    this.#links = links.map(({ carId, to }) => ({ carId, ...toWorld(to) }));
    this.#overlay.repaint();
  }

  /** @param {string | null} id The car to draw a ring around. */
  select(id) {
    this.#selected = id;
    this.#overlay.repaint();
  }

  /** @param {((hit: Hit) => void) | null} listener Replaces the last. With none, the map gets all clicks. */
  onClick(listener) {
    this.#clickListener = listener;
  }

  /**
   * The nearest car or rider within a finger's reach.
   * @param {{x: number, y: number}} pixel In the map's element.
   * @returns {Hit | null}
   */
  at(pixel) {
    const view = new View(this.#leaflet);
    /** @type {Hit | null} */
    let hit = null;
    let nearest = Math.max(REACH_PX, carLength(view.zoom, this.size) / 2) ** 2;
    /** @type {[Hit["kind"], Iterable<{id: string, x: number, y: number}>][]} */
    const kinds = [
      ["car", this.#cars.values()],
      ["rider", this.#riders],
    ];
    for (const [kind, things] of kinds) {
      for (const { id, x, y } of things) {
        const squared = (view.x(x) - pixel.x) ** 2 + (view.y(y) - pixel.y) ** 2;
        if (squared <= nearest) [hit, nearest] = [{ kind, id }, squared];
      }
    }
    return hit;
  }

  /**
   * For the map: returns whether the click went to a listener here.
   * @param {{x: number, y: number}} pixel
   */
  takeClick(pixel) {
    const hit = this.#clickListener && this.at(pixel);
    if (hit) this.#clickListener?.(hit);
    return hit !== null;
  }

  /** For the map: the theme has changed. */
  restyle() {
    this.#palette = new Palette(this.#leaflet);
    this.#sprites.clear();
    this.#overlay.repaint();
  }

  /** @param {number} length */
  #spritesOf(length) {
    let sprites = this.#sprites.get(length);
    if (sprites?.ratio !== pixelRatio()) {
      sprites = new Sprites(this.#palette, length);
      this.#sprites.set(length, sprites);
    }
    return sprites;
  }

  /** @type {import("./map-view.js").Painter} */
  #paint(context, view, now) {
    const length = carLength(view.zoom, this.size);
    /** @type {Glide[]} */
    const ordinary = [];
    /** @type {Glide[]} */
    const prominent = [];
    let pxPerMs = 0;
    for (const car of this.#cars.values()) {
      const isMoving = car.advance(now);
      if (!view.shows(view.x(car.x), view.y(car.y), 40)) continue;
      (car.state === "mine" || car.id === this.#selected ? prominent : ordinary).push(car);
      if (isMoving) {
        const turnPx = length > 16 && car.heading !== car.toHeading ? length : 1;
        const stepPx = (Math.abs(car.stepX) + Math.abs(car.stepY)) * view.scale;
        pxPerMs = Math.max(pxPerMs, (stepPx + turnPx) / car.duration);
      }
    }

    const sprites = this.#spritesOf(length);
    const { width, height } = context.canvas;
    if (ordinary.length > CROWD && width * height <= CROWD_PIXELS_MAX) {
      this.#crowd.paint(context, view, sprites, ordinary);
    } else {
      for (const car of ordinary) {
        sprites.draw(context, car.state, car.heading, view.x(car.x), view.y(car.y));
      }
    }
    this.#paintLinks(context, view);
    this.#paintRiders(context, view, Math.min(2 + length / 6, 6));
    for (const car of prominent) this.#paintProminent(context, view, car, Math.max(length, 24) + 6);
    return pxPerMs > 0 ? Math.min(STEP_PX / pxPerMs, 250) : Infinity;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {View} view
   */
  #paintLinks(context, view) {
    context.save();
    context.strokeStyle = this.#palette.colour("to-pickup");
    context.lineWidth = view.zoom < 15 || this.#links.length > CROWD / 4 ? 1 : 1.5;
    context.globalAlpha = 0.6;
    context.globalCompositeOperation = "destination-over"; // Under the cars.
    context.beginPath();
    for (const link of this.#links) {
      const car = this.#cars.get(link.carId);
      if (!car) continue;
      context.moveTo(view.x(link.x), view.y(link.y));
      context.lineTo(view.x(car.x), view.y(car.y));
    }
    context.stroke();
    context.restore();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {View} view
   * @param {number} radius
   */
  #paintRiders(context, view, radius) {
    context.fillStyle = this.#palette.colour("rider");
    context.strokeStyle = this.#palette.colour("halo");
    context.lineWidth = radius / 2.5;
    for (const rider of this.#riders) {
      const [x, y] = [view.x(rider.x), view.y(rider.y)];
      if (!view.shows(x, y, radius)) continue;
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      context.fill();
      context.stroke();
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {View} view
   * @param {Glide} car
   * @param {number} length
   */
  #paintProminent(context, view, car, length) {
    const [x, y] = [view.x(car.x), view.y(car.y)];
    if (car.id === this.#selected) {
      context.beginPath();
      context.arc(x, y, length * 0.75, 0, 2 * Math.PI);
      context.fillStyle = context.strokeStyle = this.#palette.colour("route");
      context.lineWidth = 2;
      context.stroke();
      context.globalAlpha = 0.18;
      context.fill();
      context.globalAlpha = 1;
    }
    this.#spritesOf(length).draw(context, car.state, car.heading, x, y);
  }
}

const LENGTHS_PX = [6, 8, 10, 12, 14, 20, 24, 28];

/**
 * Cars grow with the zoom, and shrink in a crowd.
 * @param {number} zoom
 * @param {number} count
 */
function carLength(zoom, count) {
  const crowd = count > 2000 ? -1 : count > 500 ? 0 : count > 40 ? 1 : 2;
  const step = Math.round(zoom) - 11 + crowd;
  return LENGTHS_PX[Math.max(0, Math.min(step, LENGTHS_PX.length - 1))];
}
