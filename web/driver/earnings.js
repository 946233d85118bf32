/** The day's takings: a button on the map, and the page that it opens. */

import { errorState, fill, h, skeleton } from "../lib/dom.js";
import { distance, duration, minutes, money, number } from "../lib/format.js";
import { historyList } from "../phone/ended.js";
import { figures, notice } from "../phone/parts.js";
import { action, openPage } from "../phone/shell.js";
import { openStatement } from "./statement.js";

/** @import { Api } from "../lib/api.js" */
/** @import { Earnings } from "../lib/types.js" */

/** @param {Earnings} day */
function summary(day) {
  const tax = day.tax_cents > 0 && `, with ${money(day.tax_cents, day)} of tax`;
  return [
    h(
      "div",
      { class: "takings" },
      h("strong", { class: "amount" }, money(day.fare_cents, day)),
      h("p", { class: "muted" }, "Today's fares and fees", tax),
    ),
    figures([
      ["Trips", number(day.trips)],
      ["Driven", distance(day.distance_m)],
      ["On trips", (day.duration_s < 60 ? duration : minutes)(day.duration_s)],
    ]),
    day.provisional > 0 &&
      notice("warn", `Provisional fares, which may still change: ${day.provisional}`),
  ];
}

/** @param {Api} api */
export function earningsButton(api) {
  const amount = h("strong", null, "…");
  const load = async () => {
    /** @type {Earnings} */
    const day = await api.get("/v1/driver/earnings");
    amount.textContent = money(day.fare_cents, day);
    return day;
  };
  const open = () => {
    const slot = h("div", { class: "stack" });
    const draw = () => {
      fill(slot, skeleton(2));
      load().then(
        (day) => fill(slot, summary(day)),
        (error) => fill(slot, errorState("Your earnings did not load", error, draw)),
      );
    };
    draw();
    openPage(
      "Earnings",
      slot,
      action("Statement", () => openStatement(api), ""),
      historyList(api, "driver"),
    );
  };
  const label = h("small", null, "Today", h("span", { class: "visually-hidden" }, "'s earnings"));
  return {
    element: h("button", { class: "button earnings", onclick: open }, label, amount),
    refresh: () => load().catch(() => {}), // The offline bar says why it is out of date.
  };
}
