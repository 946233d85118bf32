/** The two tabs: rides and drivers. */

import { emptyState, fill, h } from "../lib/dom.js";
import { exportButton } from "./export.js";
import { createFilters, NO_FILTERS } from "./filters.js";
import { Listing } from "./listing.js";
import { poll } from "./parts.js";
import { driverRow, rideRow } from "./rows.js";

/** @import { Query } from "../lib/api.js" */
/** @import { FleetDriver, Ride, Rides } from "../lib/types.js" */
/** @import { Desk } from "./main.js" */

const PAGE_SIZE = 50;
const REFRESH_MS = 2000;

/**
 * @param {HTMLElement} element
 * @param {Desk} desk
 */
export function showLists(element, desk) {
  const { api, address, feed } = desk;
  const filters = createFilters(desk);
  const ofDrivers = () => address.get("tab") === "drivers";
  const query = () => (ofDrivers() ? filters.ofDrivers() : filters.ofRides());

  /** @type {(what: string, hint: string) => HTMLElement} */
  const empty = (what, hint) => {
    if (!Object.values(query()).some(Boolean)) return emptyState("car", `No ${what} yet`, hint);
    const clear = h(
      "button",
      { type: "button", class: "button", onclick: () => address.set(NO_FILTERS) },
      "Clear filters",
    );
    return emptyState("search", `No ${what} match`, "Try other words, or fewer filters.", clear);
  };
  /** @type {Listing<Ride>} */
  const rides = new Listing({
    label: "Rides",
    idOf: (ride) => ride.request_id,
    versionOf: (ride) => ride.version,
    draw: (ride) => rideRow(ride, api.clock.now()),
    open: (ride) => address.open({ ride }),
    empty: () => empty("rides", "Rides appear here as they are booked."),
  });
  /** @type {Listing<FleetDriver>} */
  const drivers = new Listing({
    label: "Drivers",
    idOf: (driver) => driver.driver_id,
    draw: driverRow,
    open: (driver) => address.open({ driver }),
    empty: () => empty("drivers", "A driver appears here on first going online."),
  });
  const shown = () => (ofDrivers() ? drivers : rides);

  /** @param {Query} wanted */
  const searchRides = (wanted) =>
    rides.search(async (cursor, signal) => {
      /** @type {Rides} */
      const page = await api.get(
        "/v1/rides",
        { ...wanted, city: api.city, limit: PAGE_SIZE, cursor },
        { signal },
      );
      return { items: page.rides, cursor: page.next_cursor };
    });
  /** @param {Query} wanted */
  const searchDrivers = (wanted) =>
    drivers.search(async (cursor, signal) => {
      /** @type {{drivers: FleetDriver[], next_cursor: string | null}} */
      const page = await api.get(
        "/v1/drivers",
        { ...wanted, limit: PAGE_SIZE, cursor },
        { signal },
      );
      return { items: page.drivers, cursor: page.next_cursor };
    });

  const tabs = ["Rides", "Drivers"].map((text, index) => {
    const onclick = () => address.set({ tab: index === 0 ? "" : "drivers" });
    return h(
      "button",
      { type: "button", role: "tab", "aria-controls": "tab-panel", onclick },
      text,
    );
  });
  const switchTab = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
    const other = tabs[ofDrivers() ? 0 : 1];
    other.click();
    other.focus();
  };
  const save = exportButton(api, filters.ofRides);
  fill(
    element,
    h("div", { role: "tablist", onkeydown: switchTab }, tabs),
    h(
      "div",
      { id: "tab-panel", role: "tabpanel" },
      filters.element(save),
      rides.element,
      drivers.element,
    ),
  );
  filters.search.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    shown().focus();
  });

  let searched = "";
  address.watch(() => {
    tabs.forEach((tab, index) => {
      const chosen = ofDrivers() === (index === 1);
      tab.ariaSelected = String(chosen);
      tab.tabIndex = chosen ? 0 : -1;
    });
    rides.element.hidden = save.hidden = ofDrivers();
    drivers.element.hidden = !ofDrivers();
    rides.select(address.get("ride"));
    drivers.select(address.get("driver"));
    const wanted = query();
    if (JSON.stringify(wanted) === searched) return;
    searched = JSON.stringify(wanted);
    (ofDrivers() ? searchDrivers : searchRides)(wanted);
  });
  feed.on("ride", (ride) => rides.update(ride));
  feed.on("online", () => rides.forgetVersions());
  poll(feed, REFRESH_MS, () => shown().refresh());
  return filters.search;
}
