/** Saving the rides that fit the filters as one CSV file. */

import { fill, h, icon, toast, whileBusy } from "../lib/dom.js";
import { saveFile } from "../lib/download.js";
import { day, number } from "../lib/format.js";

/** @import { Api, Query } from "../lib/api.js" */

/**
 * The pages are joined as bytes, because reading them as text would drop the byte order mark, by
 * which Excel knows UTF-8.
 * @param {Api} api
 * @param {Query} query
 * @param {(bytes: number) => void} onProgress
 */
async function fetchSheet(api, query, onProgress) {
  let sheet = new Blob();
  /** @type {string | null} */
  let cursor = null;
  do {
    const reply = await api.request("GET", "/v1/rides.csv", {
      query: { ...query, city: api.city, cursor },
    });
    sheet = new Blob([sheet, await reply.blob()], { type: "text/csv" });
    cursor = reply.headers.get("Flagfall-Next-Cursor");
    onProgress(sheet.size);
  } while (cursor);
  return sheet;
}

/**
 * @param {Api} api
 * @param {() => Query} filters
 */
export function exportButton(api, filters) {
  const face = [icon("download"), "CSV"];
  const label = { "aria-label": "Export CSV", title: "Export the rides that fit the filters" };
  const button = h("button", { type: "button", class: "button", ...label }, face);
  const save = async () => {
    const sheet = await fetchSheet(api, filters(), (bytes) =>
      fill(button, `${number(bytes / 1e6, 1)} MB`),
    );
    const name = `rides-${day(api.clock.now())}.csv`;
    saveFile(sheet, name);
    toast(`Exported ${name}`);
  };
  button.addEventListener("click", () =>
    whileBusy(button, () => save().finally(() => fill(button, face))),
  );
  return button;
}
