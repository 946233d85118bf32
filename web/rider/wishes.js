/** What a rider may ask for beside two places: a time, stops, the right car, and how to pay. */

import { field, fill, h, icon } from "../lib/dom.js";
import { attributeName, cityTimeZone, dateTime, needsOf, PAYMENT } from "../lib/format.js";
import { instantsOf, wallTimeOf } from "../lib/zoned-time.js";
import { notice } from "../phone/parts.js";
import { action, openPage } from "../phone/shell.js";
import { STOPS_MAX } from "../phone/stops.js";

/** @import { IconName } from "../lib/dom.js" */
/** @import { Desk } from "./booking-views.js" */

const HOUR_MS = 3_600_000;
const ROUND_MS = 15 * 60_000;
const SEATS_MAX = 100;

/** @param {Desk} desk */
function openTime({ session, plan }) {
  const zone = cityTimeZone();
  const now = () => session.api.clock.now();
  const soon = Math.ceil((now() + HOUR_MS) / ROUND_MS) * ROUND_MS;
  const input = h("input", {
    class: "input",
    type: "datetime-local",
    required: true,
    value: wallTimeOf(plan.draft.pickupAt ?? soon, zone),
  });
  const which = h(
    "select",
    { class: "input" },
    h("option", null, "The first, before they go back"),
    h("option", null, "The second, after they go back"),
  );
  const twice = field("The clocks show that time twice", which);
  const fault = notice("bad", null);
  const check = () => {
    twice.hidden = instantsOf(input.value, zone).length < 2;
    fill(fault);
  };
  input.addEventListener("input", check);
  check();
  if (plan.draft.pickupAt === instantsOf(input.value, zone)[1])
    which.selectedIndex = twice.hidden ? 0 : 1;

  /** @param {number | null} pickupAt */
  const choose = (pickupAt) => {
    page.close();
    plan.move({ pickupAt });
  };
  const where = zone ? `The time in ${zone.replaceAll("_", " ")}` : "Your phone's time";
  const form = h(
    "form",
    { class: "stack" },
    field("Date and time", input),
    twice,
    h("p", { class: "muted" }, `${where}. The price is fixed when you book.`),
    fault,
    h("button", { class: "button large primary" }, "Set time"),
    action("Ride now", () => choose(null), ""),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const at = instantsOf(input.value, zone)[twice.hidden ? 0 : which.selectedIndex];
    if (at === undefined) fill(fault, "The clocks skip that time on that day. Choose another.");
    else if (at < now()) fill(fault, "That time has passed.");
    else choose(at);
  });
  const page = openPage("Pickup time", form);
}

/** @param {Desk} desk */
function openOptions({ session, plan }) {
  const { seats, attributes = [], payment } = plan.draft;
  const count = h("input", {
    class: "input",
    type: "number",
    min: 1,
    max: SEATS_MAX,
    value: seats ?? 1,
  });
  const boxes = session.attributes.map((value) =>
    h("input", { type: "checkbox", role: "switch", value, checked: attributes.includes(value) }),
  );
  const switches = boxes.map((box) =>
    h(
      "label",
      { class: "setting row" },
      h("span", { class: "grow" }, attributeName(box.value)),
      box,
    ),
  );
  const ways = /** @type {const} */ ([undefined, "cash", "card"]);
  const paying = h(
    "select",
    { class: "input" },
    ways.map((way) =>
      h("option", { selected: way === payment }, way ? PAYMENT[way] : "Decide later"),
    ),
  );
  const form = h(
    "form",
    { class: "stack" },
    field("Seats", count),
    switches.length > 0 && h("div", { role: "group", "aria-label": "The car must suit" }, switches),
    field("Payment", paying),
    h("button", { class: "button large primary" }, "Save"),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    page.close();
    const wanted = count.valueAsNumber > 1 ? count.valueAsNumber : undefined;
    plan.move({
      seats: wanted,
      product: wanted === seats ? plan.draft.product : undefined,
      attributes: boxes.filter((box) => box.checked).map((box) => box.value),
      payment: ways[paying.selectedIndex],
    });
  });
  const page = openPage("Options", form);
}

/**
 * A button for each wish, which shows what was chosen.
 * @param {Desk} desk
 */
export function wishesRow(desk) {
  const { pickupAt, stops = [], payment } = desk.plan.draft;
  /** @type {(name: IconName, label: string, text: string, onclick: () => void) => HTMLElement} */
  const wish = (name, label, text, onclick) =>
    h(
      "button",
      {
        class: "button",
        id: `wish-${name}`,
        "aria-label": label === text ? null : `${label}: ${text}`,
        onclick,
      },
      icon(name),
      h("span", { class: "clip" }, text),
    );
  const options = [...needsOf(desk.plan.needs), ...(payment ? [PAYMENT[payment]] : [])];
  return h(
    "div",
    { class: "wishes row" },
    wish("clock", "Pickup time", pickupAt ? dateTime(pickupAt) : "Now", () => openTime(desk)),
    stops.length < STOPS_MAX && wish("plus", "Add stop", "Add stop", () => desk.search("stop")),
    wish(
      "filter",
      "Options",
      options.length > 1 ? `${options.length} chosen` : (options[0] ?? "Options"),
      () => openOptions(desk),
    ),
  );
}
