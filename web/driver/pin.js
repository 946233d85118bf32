/** Asking for the rider's PIN at the pickup. */

import { field, h } from "../lib/dom.js";
import { notice } from "../phone/parts.js";
import { action } from "../phone/shell.js";

/** @import { Ride } from "../lib/types.js" */
/** @import { Duty } from "./duty.js" */

/**
 * What starts the trip, and what goes above it in the sheet.
 * @param {Duty} duty
 * @param {Ride} ride
 * @returns {{prompt: HTMLElement | null, start: HTMLElement | null}}
 */
export function startControls(duty, ride) {
  const left = ride.pin_guesses_left;
  if (left === undefined)
    return { prompt: null, start: action("Start trip", () => duty.take("picked_up")) };
  if (left === 0) {
    const text = "The PIN is locked. Call the office: only they can start this trip now.";
    return { prompt: notice("bad", text), start: null };
  }

  const input = h("input", {
    class: "input pin-entry",
    id: "pin",
    inputmode: "numeric",
    autocomplete: "off",
    pattern: "\\d{4}",
    maxlength: 4,
    required: true,
    title: "Four digits",
  });
  const start = action(
    "Start trip",
    () => input.reportValidity() && duty.startWithPin(input.value),
  );
  input.addEventListener("keydown", ({ key }) => key === "Enter" && start.click());
  const wrong =
    duty.wrongPinOf === ride.request_id &&
    notice("bad", `That PIN is wrong. ${left === 1 ? "1 try is" : `${left} tries are`} left.`);
  return {
    prompt: h("div", { class: "stack" }, field("Ask the rider for their PIN", input), wrong),
    start,
  };
}
