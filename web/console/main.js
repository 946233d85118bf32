/** The dispatcher's console. */

import { byId, errorState, fill } from "../lib/dom.js";
import { createMap } from "../lib/map.js";
import { signIn } from "../lib/session.js";
import { Address } from "./address.js";
import { Alerts } from "./alerts.js";
import { showAssign } from "./assign.js";
import { showBooking } from "./booking.js";
import { showDriver } from "./driver.js";
import { Feed } from "./feed.js";
import { showFigures } from "./figures.js";
import { showHeader, showWelcome } from "./header.js";
import { showLists } from "./lists.js";
import { showOffice } from "./office.js";
import { showReroute } from "./reroute.js";
import { showRide } from "./ride.js";
import { showScene } from "./scene.js";
import { showStatement } from "./statement.js";
import { CityZones } from "./zones.js";

/** @import { CityMap } from "../lib/map.js" */
/** @import { Session } from "../lib/session.js" */
/** @import { Point } from "../lib/types.js" */
/** @import { Key } from "./address.js" */

/**
 * What every part works with.
 * @typedef {Session & {address: Address, feed: Feed, map: CityMap, zones: CityZones,
 *   alerts: Alerts}} Desk
 */
/**
 * @typedef {object} Opening
 * @property {string} id
 * @property {AbortSignal} signal Aborted when the panel closes.
 * @property {(points: Point[]) => void} reveal Moves the map to them.
 */
/** @typedef {(element: HTMLElement, desk: Desk, opening: Opening) => void} Panel */

/** @type {[Key, Panel][]} By their keys in the address. */
const PANELS = [
  ["book", showBooking],
  ["ride", showRide],
  ["driver", showDriver],
  ["assign", showAssign],
  ["reroute", showReroute],
  ["statement", showStatement],
  ["office", showOffice],
];

/**
 * Shows the panel that the address names. It takes the focus, and gives it back on closing.
 * @param {HTMLElement} element
 * @param {Desk} desk
 */
function showPanels(element, desk) {
  const { address, map } = desk;
  let shown = "";
  let closing = new AbortController();
  /** @type {Element | null} */
  let opener = null;
  let restoring = address.point("at") !== null; // A reload leaves the map where it was.

  address.watch(() => {
    const [key, show] = PANELS.find(([each]) => address.get(each)) ?? [];
    const id = key ? address.get(key) : "";
    if (`${key}=${id}` === shown) return;
    shown = `${key}=${id}`;
    closing.abort();
    closing = new AbortController();
    const { signal } = closing;
    const stay = restoring && key !== "book";
    restoring = false;

    if (!element.contains(document.activeElement)) opener = document.activeElement;
    fill(element);
    element.hidden = !show;
    map.leaflet.invalidateSize();
    if (!show) return opener instanceof HTMLElement && opener.focus({ preventScroll: true });
    element.focus({ preventScroll: true });
    const reveal = (/** @type {Point[]} */ points) => {
      if (!stay && !signal.aborted) map.fit(points, { maxZoom: points.length > 1 ? 16 : 15 });
    };
    show(element, desk, { id, signal, reveal });
  });
}

/**
 * @param {Desk} desk
 * @param {HTMLElement} search
 */
function bindKeys({ address }, search) {
  document.addEventListener("keydown", (event) => {
    const target = /** @type {Element} */ (event.target);
    if (
      event.defaultPrevented ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      target.closest("dialog")
    )
      return;
    const typing = target.matches("input, select");
    if (event.key === "Escape" && target !== search) address.open();
    else if (event.key === "n" && !typing && !address.get("book")) address.open({ book: "1" });
    else if (event.key === "/" && !typing) {
      if (search.closest("[hidden]")) address.set({ tab: "" }); // Some tabs have no search.
      if (!search.checkVisibility()) address.open(); // On a narrow screen, a panel covers it.
      search.focus();
    } else return;
    event.preventDefault();
  });
}

/**
 * @param {HTMLElement} element
 * @param {Session} session
 * @returns {Promise<CityMap>}
 */
async function openMap(element, { api }) {
  for (;;) {
    try {
      return await createMap(element, (path) => api.get(path));
    } catch (error) {
      await new Promise((retry) =>
        fill(
          element,
          errorState("The map could not be loaded", error, () => retry(null)),
        ),
      );
      fill(element);
    }
  }
}

const session = await signIn("operator");
const map = await openMap(byId("map"), session);
const address = new Address();
const feed = new Feed(session.api);
const zones = new CityZones(session.api, feed, map);
/** @type {Desk} */
const desk = {
  ...session,
  map,
  address,
  feed,
  zones,
  alerts: new Alerts(session.api, feed, address),
};
if (session.cities.length > 1) desk.address.pin(session.city);
showHeader(byId("header"), desk);
showFigures(byId("figures"), desk);
bindKeys(desk, showLists(byId("lists"), desk));
showPanels(byId("panel"), desk);
showScene(byId("scene"), desk);
if (session.demo) showWelcome(byId("scene"));
