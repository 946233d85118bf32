/** What a dispatcher can do to a ride, as it now stands. */

import { confirmed, field, h, toast } from "../lib/dom.js";
import { isLive, money, nameOf } from "../lib/format.js";
import { ASKS, ASKS_GRAVELY, action, askInDialog, showLink, textInput } from "./controls.js";
import { PAYMENTS } from "./parts.js";

/** @import { Ride } from "../lib/types.js" */
/** @import { Desk } from "./main.js" */

const LONGEST_REASON = 160;

/** Its buttons outlive a redraw that changes nothing, so they read the ride from here. */
export class RideActions {
  #desk;
  #ride;
  #onChange;

  /**
   * @param {Desk} desk
   * @param {Ride} ride
   * @param {() => void} onChange Called when the ride has been changed.
   */
  constructor(desk, ride, onChange) {
    this.#desk = desk;
    this.#ride = ride;
    this.#onChange = onChange;
  }

  /** @param {Ride} ride */
  view(ride) {
    this.#ride = ride;
    const { address } = this.#desk;
    const id = ride.request_id;
    const open = isLive(ride);
    const awaited = open && ride.status !== "in_progress";
    const locked = ride.status === "arrived" && ride.pin_guesses_left !== undefined;
    const buttons = [
      awaited &&
        action(ride.driver ? "Reassign" : "Assign a driver", () => address.open({ assign: id })),
      open && action("Change route", () => address.open({ reroute: id })),
      open && action("Share link", () => this.#share(), ASKS),
      locked && action("Start without PIN", () => this.#start(), ASKS),
      awaited && action("Cancel ride", () => this.#cancel(), ASKS_GRAVELY),
      ride.fare_status === "final" &&
        ride.status !== "no_drivers_found" &&
        action("Adjust fare", () => this.#adjust(), ASKS),
    ];
    const payable = open || ride.status === "completed" || Boolean(ride.fare_cents);
    return [payable && this.#payments(), h("div", { class: "actions" }, buttons)];
  }

  /**
   * @param {string} step
   * @param {object} [body]
   */
  async #post(step, body) {
    await this.#desk.api.post(`/v1/rides/${this.#ride.request_id}/${step}`, body);
    this.#onChange();
  }

  #payments() {
    const buttons = Object.entries(PAYMENTS).map(([payment, text]) =>
      action(text, () => this.#post("payment", { payment }), {
        class: null,
        "aria-pressed": this.#ride.payment === payment,
      }),
    );
    return h(
      "div",
      { class: "row", role: "group", "aria-label": "Payment" },
      h("span", { class: "muted", "aria-hidden": true }, "Payment"),
      h("div", { class: "segments grow" }, buttons),
    );
  }

  async #share() {
    /** @type {{link: string}} */
    const { link } = await this.#desk.api.post(`/v1/rides/${this.#ride.request_id}/share`);
    const text = "Anyone who has this link can follow the trip, until it ends.";
    showLink({ title: "Share this trip", text, link });
  }

  async #start() {
    const question = {
      title: "Start the trip without the PIN?",
      text: `Make sure that it is ${nameOf(this.#ride.rider)} who is in the car. The timeline will name you.`,
      yes: "Yes, start it",
      no: "Not yet",
    };
    if (!(await confirmed(question))) return;
    await this.#desk.api.post(`/v1/driver/trips/${this.#ride.request_id}/status`, {
      status: "picked_up",
      override_pin: true,
    });
    this.#onChange();
  }

  async #cancel() {
    const question = {
      title: `Cancel the ride for ${nameOf(this.#ride.rider)}?`,
      text: "The rider pays no fee, and any driver is freed.",
      yes: "Yes, cancel it",
      no: "Keep it",
    };
    if (!(await confirmed(question))) return;
    await this.#post("cancel");
    toast("The ride is cancelled.");
  }

  #adjust() {
    const ride = this.#ride;
    const { fare_cents = 0, currency_decimals } = ride;
    const unit = 10 ** currency_decimals;
    const total = textInput({
      type: "number",
      required: true,
      min: 0,
      step: 1 / unit,
      value: (fare_cents / unit).toFixed(currency_decimals),
    });
    const reason = textInput({ required: true, maxlength: LONGEST_REASON });
    askInDialog(
      {
        title: "Adjust the fare",
        text: `It is now ${money(fare_cents, ride)}. The rider and the driver see the reason.`,
        fields: [field(`New total in ${ride.currency}, with tax`, total), field("Reason", reason)],
        yes: "Adjust",
      },
      () =>
        this.#post("adjustment", {
          fare_cents: Math.round(total.valueAsNumber * unit),
          reason: reason.value.trim(),
        }),
    );
    total.select();
  }
}
