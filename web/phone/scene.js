/** The map behind the sheet. It is told what to show, and keeps that in view until it is moved. */

import { ApiError } from "../lib/api.js";
import { h, iconButton, messageOf } from "../lib/dom.js";
import { contains, createMap } from "../lib/map.js";
import { ZoneLayer } from "../lib/map-zones.js";
import { findWay } from "./guide.js";
import { action, backdrop, bar, sheet, show } from "./shell.js";
import { STOPS_MAX } from "./stops.js";

/** @import { Api } from "../lib/api.js" */
/** @import { CityMap, MapPin, PinKind } from "../lib/map.js" */
/** @import { NearbyCar, Point } from "../lib/types.js" */
/** @import { Pose } from "./path.js" */
/**
 * @typedef {object} Picture Whatever it leaves out is removed.
 * @property {Pose | null} [car] The one that matters.
 * @property {NearbyCar[] | null} [cars]
 * @property {Point | null} [pickup]
 * @property {Point[]} [stops] Those still ahead.
 * @property {number} [stopsMade] Their numbers go on from this.
 * @property {Point | null} [destination]
 * @property {Point | null} [me]
 * @property {Point | null} [rider]
 * @property {Point | null} [next] The pickup after this trip.
 * @property {Point | null} [spot] Where to wait.
 * @property {Point[]} [line] By default, the way from the pickup, by the stops, to the end.
 * @property {boolean} [searching]
 * @property {import("./parts.js").End | null} [aiming] A pin that stays in the middle.
 */

const REFRAME_MS = 4000;
const ZONES_EVERY_MS = 300_000; // The office can change them while a page is open.
const DISTRICT_ZOOM = 14;
const STREET_ZOOM = 15;
const MARGIN_DEG = 0.003; // A place just beyond the last street can still be served.
/** @type {Partial<Record<PinKind, string>>} */
const LABELS = { next: "Next pickup", spot: "Wait here" };

/** @param {Api} api */
export async function openScene(api) {
  for (;;) {
    try {
      const options = { zoomButtons: false, legendPosition: /** @type {const} */ ("topleft") };
      return new Scene(api, await createMap(backdrop, (path) => api.get(path), options));
    } catch (error) {
      await new Promise((resolve) => {
        const again = action("Try again", () => resolve(null));
        show({ title: "The map did not load", hint: messageOf(error), actions: [again] });
      });
    }
  }
}

export class Scene {
  recentreButton = iconButton("locate", "Recentre the map", () => this.recentre());
  /** @type {Picture} */
  #picture = {};
  /** @type {Map<string, MapPin>} */
  #pins = new Map();
  /** @type {{key: string, points: Point[]}} */
  #preview = { key: "", points: [] };
  #following = true;
  #framedMs = 0;
  #sight = h("div", { class: "sight" }, h("div", null, h("span", { class: "map-pin-head" })));
  #line;
  #zones;
  #api;

  /**
   * @param {Api | null} api Without it there are no zones and no ways, only marks.
   * @param {CityMap} map
   */
  constructor(api, map) {
    this.#api = api;
    this.map = map;
    this.#line = map.addLine("route", []);
    this.#zones = new ZoneLayer(map.leaflet);
    this.loadZones();
    setInterval(() => this.loadZones(), ZONES_EVERY_MS);
    this.home();
    this.#sight.hidden = true;
    backdrop.append(this.#sight);
    backdrop.role = "application";
    backdrop.ariaLabel = "Map. The arrow keys move it, and plus and minus zoom.";

    const letGo = () => {
      this.#following = false;
    };
    map.onDrag(letGo);
    for (const type of ["wheel", "dblclick", "touchmove", "keydown"]) {
      backdrop.addEventListener(type, letGo, { passive: true });
    }
    new ResizeObserver(() => this.#frame()).observe(sheet);
    addEventListener("resize", () => this.#frame());
  }

  /** After a failure the last ones stay, as the map can do without. */
  async loadZones() {
    const zones = await this.#api?.get("/v1/zones").catch(() => null);
    if (zones) this.#zones.set(zones);
  }

  /** @param {Point} point */
  covers(point) {
    const { info } = this.map;
    return [info, ...info.cities].some(
      ({ bounds }) => !bounds || contains(bounds, point, MARGIN_DEG),
    );
  }

  /** @param {Picture} picture */
  draw(picture) {
    const { car, cars, pickup, stops = [], destination, line, searching, aiming } = picture;
    const appeared = (car && !this.#picture.car) || (line && !this.#picture.line);
    this.#picture = picture;
    for (const kind of /** @type {const} */ ([
      "pickup",
      "destination",
      "me",
      "rider",
      "next",
      "spot",
    ])) {
      this.#pin(kind, picture[kind]);
    }
    for (let i = 0; i < STOPS_MAX; i++) {
      this.#pin("stop", stops[i - (picture.stopsMade ?? 0)], `Stop ${i + 1}`);
    }
    // Riders are not told which car is which, so these do not glide.
    const others = (cars ?? []).map((other) => ({ ...other, id: `${other.lat} ${other.lng}` }));
    this.map.cars.set(car ? [...others, { ...car, id: "mine", state: "mine" }] : others);
    this.#previewWay(pickup && destination ? [pickup, ...stops, destination] : []);
    this.#line.set(line ?? this.#preview.points);
    backdrop.classList.toggle("searching", searching === true);
    this.#sight.hidden = !aiming;
    this.#sight.children[0].className = `map-pin map-pin-${aiming}`;
    if (appeared || (car && line && Date.now() - this.#framedMs > REFRAME_MS)) this.#frame();
    else if (car && !this.#shows(car) && Date.now() - this.#framedMs > REFRAME_MS) this.#frame();
  }

  /** Takes up following again. */
  recentre() {
    this.#following = true;
    requestAnimationFrame(() => this.#frame(true));
  }

  /**
   * Brings a point into view if it is not, and leaves the map to the person.
   * @param {Point} point
   * @param {boolean} [middle] Right into the middle.
   */
  reveal(point, middle = false) {
    this.#following = false;
    this.#measure();
    const zoom = this.map.leaflet.getZoom();
    const isLost = !this.#shows(point) || zoom < STREET_ZOOM - 5;
    if (isLost) this.map.panTo(point, { zoom: Math.max(zoom, STREET_ZOOM), animate: !middle });
    else if (middle) this.map.panTo(point, { animate: false });
  }

  /**
   * @param {PinKind} kind
   * @param {Point | null | undefined} point
   * @param {string} [label] Tells pins of one kind apart.
   */
  #pin(kind, point, label = LABELS[kind]) {
    const key = `${kind} ${label}`;
    const pin = this.#pins.get(key);
    if (point && pin) {
      pin.move(point);
    } else if (point) {
      this.#pins.set(key, this.map.addPin(kind, point, { label }));
    } else {
      pin?.remove();
      this.#pins.delete(key);
    }
  }

  /** @param {Point[]} places In their order. */
  async #previewWay(places) {
    const api = this.#api;
    const key = places.flatMap(({ lat, lng }) => [lat, lng]).join();
    if (key === this.#preview.key) return;
    const preview = { key, points: /** @type {Point[]} */ ([]) };
    this.#preview = preview;
    if (!api || !key) return;
    try {
      const legs = await Promise.all(places.slice(1).map((to, i) => findWay(api, places[i], to)));
      preview.points = legs.flatMap((leg) => leg.path.points);
    } catch (error) {
      // The next picture asks again, unless there is no way. The quote says so then.
      if (error instanceof ApiError && error.transient) preview.key = "?";
      return;
    }
    if (preview !== this.#preview) return;
    this.draw(this.#picture);
    this.#frame();
  }

  /** Tells the map and the style sheet which edges are covered. */
  #measure() {
    const box = sheet.getBoundingClientRect();
    const isBeside = box.width < innerWidth * 0.6;
    const insets = {
      top: isBeside ? 16 : bar.getBoundingClientRect().bottom,
      left: isBeside ? box.right : 0,
      bottom: isBeside ? 0 : innerHeight - box.top,
    };
    this.map.setInsets(insets);
    for (const [edge, pixels] of Object.entries(insets)) {
      document.body.style.setProperty(`--covered-${edge}`, `${pixels}px`);
    }
    return insets;
  }

  /** @param {Point} point */
  #shows(point) {
    const { top, left, bottom } = this.#measure();
    const { x, y } = this.map.leaflet.latLngToContainerPoint(point);
    return x > left && x < innerWidth && y > top && y < innerHeight - bottom;
  }

  home() {
    this.map.home();
    if (this.map.info.bounds)
      this.map.panTo(this.map.leaflet.getCenter(), { zoom: DISTRICT_ZOOM, animate: false });
  }

  /** @param {boolean} [asked] Whether to go back to the city's middle, if there is nothing to show. */
  #frame(asked = false) {
    this.#measure();
    if (!this.#following) return;
    this.#framedMs = Date.now();
    const { car, pickup, stops = [], destination, next, spot, me, line } = this.#picture;
    const points = [
      car,
      pickup,
      ...stops,
      destination,
      next,
      spot,
      ...(line ?? this.#preview.points),
    ].filter((point) => !!point);
    const only = points[0] ?? me;
    if (points.length > 1) this.map.fit(points);
    else if (only) this.map.panTo(only, { zoom: car ? DISTRICT_ZOOM : STREET_ZOOM });
    else if (asked) this.home();
  }
}
