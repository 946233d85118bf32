/** The places of a trip as fields, with their pins and route. A click on the map fills one. */

import { fill, h, icon, iconButton } from "../lib/dom.js";
import { planRoute } from "./parts.js";
import { PlaceField } from "./place-field.js";
import { Sketch } from "./sketch.js";

/** @import { Point } from "../lib/types.js" */
/** @import { Desk, Opening } from "./main.js" */

const MOST_STOPS = 4;

export class Itinerary {
  /** @type {PlaceField[]} */
  #stops = [];
  #stopRows = h("div", { class: "stack", hidden: true });
  #add = h(
    "button",
    { type: "button", class: "button quiet small", onclick: () => this.addStop().input.focus() },
    icon("plus"),
    "Add a stop",
  );
  #drawings = 0;
  #target;
  #desk;
  #sketch;
  #reveal;
  #onChange;
  #behind;

  /**
   * @param {Desk} desk
   * @param {Opening} opening
   * @param {() => void} onChange
   * @param {Point[]} [behind] What can no longer change: the pickup, and any stops that are made.
   */
  constructor(desk, { signal, reveal }, onChange, behind = []) {
    this.#desk = desk;
    this.#sketch = new Sketch(desk.map, signal);
    this.#reveal = reveal;
    this.#onChange = onChange;
    this.#behind = behind;
    this.pickup = behind.length > 0 ? null : this.#createPlace("Pickup");
    this.destination = this.#createPlace("Destination");
    this.#target = this.pickup ?? this.destination;
    this.element = h(
      "div",
      { class: "stack itinerary" },
      this.pickup?.element,
      this.#stopRows,
      this.destination.element,
      this.#add,
    );

    const pick = (/** @type {L.LeafletMouseEvent} */ event) => {
      if (event.originalEvent.detail > 1) return; // A double click zooms.
      this.#target.set(event.latlng.wrap());
      this.aimAtNext();
    };
    desk.map.leaflet.on("click", pick);
    signal.addEventListener("abort", () => desk.map.leaflet.off("click", pick));
  }

  /** Null while one of them has no place. */
  get stops() {
    const points = this.#stops.flatMap(({ point }) => point ?? []);
    return points.length === this.#stops.length ? points : null;
  }

  /** What to do next, or "" once every place is known. */
  get hint() {
    if (this.pickup && !this.pickup.point) return "Click the map at the pickup.";
    if (!this.stops) return "Click the map at the stop, or remove it.";
    return this.destination.point ? "" : "Now click the destination.";
  }

  addStop() {
    const stop = this.#createPlace("Stop");
    const remove = () => {
      this.#stops = this.#stops.filter((each) => each !== stop);
      row.remove();
      this.#arrange();
      this.#add.focus();
    };
    const row = h(
      "div",
      { class: "row" },
      stop.element,
      iconButton("close", "Remove this stop", remove),
    );
    this.#stops.push(stop);
    this.#stopRows.append(row);
    this.#arrange();
    return stop;
  }

  /** Has the next click fill the first empty field, or else move the destination. */
  aimAtNext() {
    this.#aim(this.#places.find(({ point }) => !point) ?? this.destination);
  }

  get #places() {
    return [this.pickup ?? [], this.#stops, this.destination].flat();
  }

  get #points() {
    return [...this.#behind, ...this.#places.flatMap(({ point }) => point ?? [])];
  }

  /** @param {PlaceField} place */
  #aim(place) {
    this.#target = place;
    for (const each of this.#places) each.element.classList.toggle("aimed", each === place);
  }

  /** @param {string} label */
  #createPlace(label) {
    /** @type {PlaceField} */
    const place = new PlaceField(this.#desk, label, (typed) => {
      if (typed && place.point) this.#reveal(this.#points);
      this.#changed();
    });
    place.input.addEventListener("focus", () => this.#aim(place));
    return place;
  }

  #arrange() {
    const made = Math.max(0, this.#behind.length - 1);
    for (const [index, stop] of this.#stops.entries()) fill(stop.label, `Stop ${made + index + 1}`);
    this.#stopRows.hidden = this.#stops.length === 0;
    this.#add.hidden = made + this.#stops.length >= MOST_STOPS;
    this.aimAtNext();
    this.#changed();
  }

  #changed() {
    this.#draw();
    this.#onChange();
  }

  async #draw() {
    const { pickup, destination } = this;
    const sketch = this.#sketch;
    const made = this.#behind.slice(1);
    if (pickup) sketch.pin("pickup", pickup.point, (point) => pickup.set(point));
    else sketch.pin("pickup", this.#behind[0]);
    sketch.pin("destination", destination.point, (point) => destination.set(point));
    sketch.stops([
      ...made.map((point) => ({ point })),
      ...this.#stops.map((stop) => ({ point: stop.point, onDrag: stop.set.bind(stop) })),
    ]);
    sketch.line("route", null);
    const mine = ++this.#drawings;
    if (this.hint) return;
    const route = await planRoute(this.#desk.api, this.#points);
    if (mine === this.#drawings) sketch.line("route", route);
  }
}
