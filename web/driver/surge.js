/** Where fares are raised for this driver's product: hexagons on the map, and a line of words. */

import { fill, h, icon } from "../lib/dom.js";
import { multiplier } from "../lib/format.js";

/** @import { Session } from "../lib/session.js" */
/** @import { DriverProfile, Surge } from "../lib/types.js" */
/** @import { Scene } from "../phone/scene.js" */

const EVERY_MS = 15_000; // Of the city's time.
const LEAST_MS = 2000;

/**
 * @param {Session} session
 * @param {Scene} scene
 */
export function watchSurge(session, scene) {
  const { api, id } = session;
  const summary = h("small", { class: "row muted" });
  /** @type {Surge | null} */
  let surge = null;
  /** @type {string | undefined} */
  let product;
  let wanted = true;

  const draw = () => scene.map.surge.set(wanted ? surge : null);
  const load = async () => {
    product ??= /** @type {DriverProfile} */ (await api.get(`/v1/drivers/${id}`)).product;
    // The driver may since have come to a city with other products.
    const { name } = session.products.find((each) => each.name === product) ?? session.products[0];
    surge = /** @type {Surge} */ (await api.get("/v1/surge", { product: name }, { retry: false }));
    const highest = Math.max(1, ...surge.features.map((cell) => cell.properties.multiplier));
    const words =
      highest > 1
        ? `Fares are up to ${multiplier(highest)} in the shaded areas`
        : "No surge right now";
    fill(summary, icon("surge"), words);
    draw();
  };
  const tick = async () => {
    if (wanted) await load().catch(() => {}); // The offline bar says why it is out of date.
    setTimeout(tick, Math.max(LEAST_MS, EVERY_MS / api.clock.rate));
  };
  tick();
  return {
    summary,
    /** @param {boolean} shown */
    show(shown) {
      wanted = shown;
      draw();
    },
  };
}
