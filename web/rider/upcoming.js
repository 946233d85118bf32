/** A rider's rides that are booked ahead, until their search begins. */

import { confirmed, emptyState, errorState, fill, h, icon, toast } from "../lib/dom.js";
import { appointment, money, productName } from "../lib/format.js";
import { itinerary, movedPickupNote, wishChips } from "../phone/parts.js";
import { action, openPage } from "../phone/shell.js";

/** @import { Api } from "../lib/api.js" */
/** @import { Ride, Rides } from "../lib/types.js" */

const STALE_MS = 30_000; // The office may book or cancel one too.

/** @param {Ride} ride */
const dueMs = (ride) => Date.parse(ride.pickup_at ?? ride.requested_at);

export class Upcoming {
  /** @type {Ride[]} Soonest first. */
  rides = [];
  #loadedMs = 0;
  #api;
  #onChange;

  /**
   * @param {Api} api
   * @param {() => void} onChange
   */
  constructor(api, onChange) {
    this.#api = api;
    this.#onChange = onChange;
  }

  /** Has the next refresh() ask, however recent the last was. */
  expire() {
    this.#loadedMs = 0;
  }

  async refresh() {
    if (Date.now() - this.#loadedMs > STALE_MS) await this.#load();
  }

  /** Opens the list. Null while it is empty. */
  button() {
    const [next, ...later] = this.rides;
    if (!next) return null;
    const title = later.length ? `${this.rides.length} upcoming rides` : "Upcoming ride";
    return h(
      "button",
      { class: "upcoming row", id: "upcoming", onclick: () => this.#open() },
      icon("calendar"),
      h(
        "span",
        { class: "lines grow" },
        h("strong", null, title),
        h("small", { class: "muted" }, appointment(dueMs(next))),
      ),
      icon("chevron"),
    );
  }

  async #load() {
    /** @type {Ride[]} */
    const rides = [];
    /** @type {string | null} */
    let cursor = null;
    do {
      /** @type {Rides} */
      const page = await this.#api.get("/v1/rides", { status: "scheduled", limit: 100, cursor });
      rides.push(...page.rides);
      cursor = page.next_cursor;
    } while (cursor);
    this.rides = rides.sort((a, b) => dueMs(a) - dueMs(b));
    this.#loadedMs = Date.now();
    this.#onChange();
  }

  #open() {
    const slot = h("div", { class: "stack" });
    const draw = () => {
      const none = emptyState(
        "calendar",
        "Nothing is booked ahead",
        "Set a pickup time when you book.",
      );
      const cards = this.rides.map((ride) => this.#card(ride, reload));
      fill(slot, cards.length ? cards : none);
    };
    const reload = () =>
      this.#load().then(draw, (error) =>
        fill(slot, errorState("Your rides did not load", error, reload)),
      );
    draw();
    openPage("Upcoming rides", slot);
  }

  /**
   * @param {Ride} ride
   * @param {() => Promise<void>} onCancelled
   */
  #card(ride, onCancelled) {
    const when = appointment(dueMs(ride));
    const cancel = async () => {
      const text = `It is for ${when}. Cancelling costs nothing.`;
      if (
        !(await confirmed({ title: "Cancel this ride?", text, yes: "Cancel ride", no: "Keep it" }))
      )
        return;
      await this.#api.post(`/v1/rides/${ride.request_id}/cancel`, {}, { retry: true });
      toast("That ride is cancelled.");
      await onCancelled();
    };
    const button = action("Cancel ride", cancel, "danger");
    button.id += `-${ride.request_id}`;
    return h(
      "section",
      { class: "card stack", "aria-label": when },
      h(
        "div",
        { class: "row" },
        h(
          "span",
          { class: "lines grow" },
          h("h3", null, when),
          h("small", { class: "muted" }, productName(ride.ride_type)),
        ),
        h("strong", null, money(ride.quoted_fare_cents, ride)),
      ),
      itinerary(this.#api, ride),
      movedPickupNote(this.#api, ride),
      wishChips({ ...ride, pickup_at: undefined }),
      button,
    );
  }
}
