/** A street hail before it starts, or a new destination for one under way. */

import { randomKey } from "../lib/api.js";
import { h, icon, iconButton } from "../lib/dom.js";
import { placeName, stop } from "../phone/parts.js";
import { pointOf } from "../phone/path.js";
import { openSearch } from "../phone/search.js";
import { action } from "../phone/shell.js";

/** @import { Api } from "../lib/api.js" */
/** @import { Point } from "../lib/types.js" */
/** @import { Scene } from "../phone/scene.js" */
/** @import { View } from "../phone/shell.js" */
/** @import { Duty } from "./duty.js" */

export class Hail {
  /**
   * Null unless the driver is at it. `rideId` is that of the trip under way, if any.
   * @type {{key: string, rideId?: string, destination?: Point} | null}
   */
  #draft = null;
  #api;
  #scene;
  #duty;
  #onChange;

  /**
   * @param {Api} api
   * @param {Scene} scene
   * @param {Duty} duty
   * @param {() => void} onChange
   */
  constructor(api, scene, duty, onChange) {
    this.#api = api;
    this.#scene = scene;
    this.#duty = duty;
    this.#onChange = onChange;
    scene.map.onClick((point) => duty.offer || this.#aim(pointOf(point)));
  }

  /** It lapses once a trip begins or ends, or the shift does. */
  get draft() {
    const { online, trip } = this.#duty;
    if (!online || this.#draft?.rideId !== trip?.request_id) this.#draft = null;
    return this.#draft;
  }

  open() {
    this.#draft = { key: randomKey(), rideId: this.#duty.trip?.request_id };
    this.#onChange();
  }

  /** @returns {View} */
  view() {
    const { key = "", rideId, destination } = this.#draft ?? {};
    const name = destination
      ? placeName(this.#api, destination)
      : h("span", { class: "muted" }, rideId ? "Choose one" : "None yet");
    const look = { class: "stop", id: "destination", onclick: () => this.#search() };
    const frame = {
      lead: iconButton("back", "Back", () => this.#close()),
      body: [
        h(
          "div",
          { class: "itinerary ends" },
          h("button", look, stop("destination", name), icon("search")),
        ),
      ],
    };
    const point = destination && pointOf(destination);
    if (!rideId) {
      return {
        ...frame,
        title: "Street hail",
        hint: "Tap the map or search for the destination, or start without one.",
        actions: [action("Start the meter", () => this.#duty.hail(key, point), "go grow")],
      };
    }
    const save = async () => {
      if (point) await this.#duty.redirect(point);
      this.#close();
    };
    return {
      ...frame,
      title: "Where to?",
      hint: "Tap the map, or search.",
      actions: [point && action("Set destination", save)],
    };
  }

  #search() {
    openSearch({
      api: this.#api,
      scene: this.#scene,
      end: "destination",
      near: this.#scene.map.centre(),
      onSpot: (spot) => this.#aim(spot),
      onMap: () => {}, // The map already takes a tap.
    });
  }

  /** @param {Point} destination */
  #aim(destination) {
    const { draft } = this;
    if (!draft) return;
    draft.destination = destination;
    this.#onChange();
  }

  #close() {
    this.#draft = null;
    this.#onChange();
  }
}
