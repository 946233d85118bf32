/** A field for a place: a street's name with suggestions, coordinates, or a point on the map. */

import { fill, h, messageOf } from "../lib/dom.js";
import { coordinates, distance } from "../lib/format.js";
import { placeName } from "./parts.js";

/** @import { Place, Point } from "../lib/types.js" */
/** @import { Desk } from "./main.js" */

const TYPING_PAUSE_MS = 150;
const COORDINATES = /^(-?\d+(?:\.\d+)?)\s*[,\s]\s*(-?\d+(?:\.\d+)?)$/;

let fields = 0;

export class PlaceField {
  /** @type {Point | null} */
  point = null;
  /** @type {Place[]} */
  #places = [];
  #active = 0;
  #timer = 0;
  #desk;
  #onChange;
  #options;

  /**
   * @param {Desk} desk
   * @param {string} label
   * @param {(typed: boolean) => void} onChange Called when the point is set or lost.
   */
  constructor(desk, label, onChange) {
    this.#desk = desk;
    this.#onChange = onChange;
    const id = `place-${++fields}-options`;
    // A press on a suggestion must not take the focus, which would close the list before the click.
    const onmousedown = (/** @type {Event} */ event) => event.preventDefault();
    this.#options = h("ul", {
      id,
      class: "options floating",
      role: "listbox",
      tabindex: -1,
      hidden: true,
      onmousedown,
    });
    this.input = h("input", {
      class: "input",
      role: "combobox",
      "aria-controls": id,
      "aria-autocomplete": "list",
      "aria-expanded": false,
      autocomplete: "off",
      maxlength: 64,
      placeholder: "Click the map, or type a street",
      oninput: () => this.#typed(),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.#pressed(event),
      onblur: () => this.#offer([]),
    });
    this.label = h("span", null, label);
    const labelled = h("label", { class: "field" }, this.label, this.input);
    this.element = h("div", { class: "place" }, labelled, this.#options);
  }

  /**
   * @param {Point & {name?: string}} place Without a name, it takes the nearest street's.
   */
  async set({ lat, lng, name }) {
    const point = { lat, lng };
    clearTimeout(this.#timer);
    this.point = point;
    this.input.value = name ?? coordinates(point);
    this.#offer([]);
    this.#onChange(name !== undefined);
    const street = name ?? (await placeName(this.#desk.api, point));
    if (this.point === point) this.input.value = street;
  }

  #typed() {
    if (this.point) {
      this.point = null;
      this.#onChange(true);
    }
    this.#offer([]);
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.#suggest(), TYPING_PAUSE_MS);
  }

  async #suggest() {
    const { api, map } = this.#desk;
    const q = this.input.value.trim();
    if (!q) return;
    const [, lat, lng] = COORDINATES.exec(q)?.map(Number) ?? [];
    if (Math.abs(lat) <= 90 && Math.abs(lng) <= 180) return this.#offer([{ lat, lng, name: q }]);
    /** @type {{places: Place[], fault?: string}} */
    const { places, fault = "No street has that name" } = await api
      .get("/v1/map/places", { q, limit: 6, ...map.centre() })
      .catch((error) => ({ places: [], fault: messageOf(error) }));
    const current = q === this.input.value.trim() && !this.point && this.input.matches(":focus");
    if (current) this.#offer(places, places.length > 0 ? "" : fault);
  }

  /**
   * @param {Place[]} places
   * @param {string} [note] To show in their stead.
   */
  #offer(places, note = "") {
    this.#places = places;
    // The distance from the middle of the map tells apart two streets of one name.
    const middle = L.latLng(this.#desk.map.centre());
    const options = places.map((place, index) =>
      h(
        "li",
        {
          id: `${this.#options.id}-${index}`,
          class: "row",
          role: "option",
          onclick: () => this.set(place),
        },
        h("span", { class: "grow" }, place.name),
        h("small", { class: "muted" }, distance(middle.distanceTo(place))),
      ),
    );
    fill(this.#options, options, note && h("li", { class: "muted", role: "status" }, note));
    this.#options.hidden = places.length === 0 && !note;
    this.input.ariaExpanded = String(places.length > 0);
    this.#activate(0);
  }

  /** @param {number} index */
  #activate(index) {
    this.#active = index;
    const options = [...this.#options.querySelectorAll("[role=option]")];
    for (const option of options) option.ariaSelected = String(option === options[index]);
    this.input.setAttribute("aria-activedescendant", options[index]?.id ?? "");
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    const count = this.#places.length;
    if (event.key === "Escape" && !this.#options.hidden) this.#offer([]);
    else if (count === 0) return;
    else if (event.key === "ArrowDown") this.#activate((this.#active + 1) % count);
    else if (event.key === "ArrowUp") this.#activate((this.#active + count - 1) % count);
    else if (event.key === "Enter") this.set(this.#places[this.#active]);
    else return;
    event.preventDefault();
  }
}
