/** All that the server stores about a rider, as one file. */

import { saveFile } from "../lib/download.js";

/** @import { Session } from "../lib/session.js" */
/** @import { Rides } from "../lib/types.js" */

/** @param {Session} session */
export async function downloadData({ api, id }) {
  const path = `/v1/riders/${id}/export`;
  /** @type {Rides} */
  const { next_cursor, ...dossier } = await api.get(path);
  for (let cursor = next_cursor; cursor; ) {
    /** @type {Rides} */
    const page = await api.get(path, { cursor });
    dossier.rides.push(...page.rides);
    cursor = page.next_cursor;
  }
  const json = JSON.stringify(dossier, null, 2);
  saveFile(new Blob([json], { type: "application/json" }), `flagfall-${id}.json`);
}
