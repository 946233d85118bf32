/** Who a booking is for. A known number brings its name, and word of a ride under way. */

import { randomKey } from "../lib/api.js";
import { field, fill, h } from "../lib/dom.js";
import { textInput } from "./controls.js";
import { callerId, linkTo, phoneNumber } from "./parts.js";

/** @import { Profile, RiderState } from "../lib/types.js" */
/** @import { Desk } from "./main.js" */

const LONGEST_NAME_BYTES = 128;

export class Caller {
  phone = textInput({ inputmode: "tel" });
  #name = textInput();
  #note = h("p", { class: "notice", "data-tone": "warn", role: "status" });
  /** For a caller who gives no number. A quote and its booking must name the same rider. */
  #guestId = `guest-${randomKey().slice(0, 16)}`;
  #recalled = "";
  #desk;
  #onChange;

  /**
   * @param {Desk} desk
   * @param {() => void} onChange Called when `id` may have changed.
   */
  constructor(desk, onChange) {
    this.#desk = desk;
    this.#onChange = onChange;
    const name = this.#name;
    this.phone.addEventListener("change", () => this.#recall());
    name.addEventListener("change", onChange);
    name.addEventListener("input", () => {
      const fits = new Blob([name.value]).size <= LONGEST_NAME_BYTES;
      name.setCustomValidity(fits ? "" : "This name is too long.");
    });
    this.elements = [
      h("div", { class: "pair" }, field("Caller's number", this.phone), field("Name", name)),
      this.#note,
    ];
  }

  /** Empty until there is a number or a name. */
  get id() {
    if (this.phone.value.trim()) return callerId(this.phone.value);
    return this.#name.value.trim() && this.#guestId;
  }

  /** Nothing for a rider who is named by their id, and so has an app. */
  get guest() {
    const name = this.#name.value.trim();
    if (this.id === this.#guestId) return { name };
    const phone = phoneNumber(this.phone.value);
    return phone ? { name, phone } : undefined;
  }

  /** Keeps the name for their next call. */
  async remember() {
    const { api } = this.#desk;
    const name = this.#name.value.trim();
    if (!name || this.id === this.#guestId) return;
    const path = `/v1/riders/${encodeURIComponent(this.id)}`;
    /** @type {Profile} */
    const profile = await api.get(path);
    if (name !== profile.name) await api.put(path, { ...profile, name });
  }

  async #recall() {
    const { api } = this.#desk;
    const name = this.#name;
    const id = callerId(this.phone.value);
    fill(
      this.#note,
      this.phone.value &&
        !id &&
        "Use a phone number, or an id of up to 64 letters, digits and _ . : @ + -",
    );
    if (name.value === this.#recalled) name.value = this.#recalled = "";
    this.#onChange();
    if (!id) return;
    /** @type {[Profile, RiderState] | []} */
    const [profile, state] = await Promise.all([
      api.get(`/v1/riders/${encodeURIComponent(id)}`),
      api.get("/v1/rider", { rider_id: id }),
    ]).catch(() => []);
    if (id !== this.id) return;
    if (!name.value) {
      name.value = this.#recalled = profile?.name ?? "";
      if (name.matches(":focus")) name.select(); // So that typing replaces it.
    }
    if (!state?.ride) return;
    const ride = linkTo(this.#desk, "ride", state.ride.request_id, "a ride");
    fill(this.#note, "This caller already has ", ride, ".");
  }
}
