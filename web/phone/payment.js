/** Saying how a ride is paid. */

import { h, whileBusy } from "../lib/dom.js";
import { PAYMENT } from "../lib/format.js";

/** @import { Api } from "../lib/api.js" */
/** @import { Ride } from "../lib/types.js" */

/**
 * Cash or card. The ride is brought up to date with the choice.
 * @param {Api} api
 * @param {Ride} ride
 * @param {string} label
 */
export function paymentChoice(api, ride, label) {
  const words = h("span", { class: "grow muted" }, label);
  // Only the office puts a ride on an account, or takes it off.
  if (ride.payment === "account")
    return h("p", { class: "row" }, words, h("strong", null, PAYMENT.account));

  const group = h("div", { class: "segments", role: "group", "aria-label": label });
  const buttons = /** @type {const} */ (["cash", "card"]).map((payment) => {
    const mark = async () => {
      await api.post(`/v1/rides/${ride.request_id}/payment`, { payment }, { retry: true });
      ride.payment = payment;
      paint();
    };
    const onclick = () => whileBusy(group, mark);
    return h(
      "button",
      { type: "button", id: `pay-${payment}`, value: payment, onclick },
      PAYMENT[payment],
    );
  });
  const paint = () => {
    for (const button of buttons) button.ariaPressed = String(button.value === ride.payment);
  };
  paint();
  group.append(...buttons);
  return h("div", { class: "row" }, words, group);
}
