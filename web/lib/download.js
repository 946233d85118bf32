/** Handing a file to the person. A plain link will not do, as it cannot carry their token. */

import { h } from "./dom.js";

const KEPT_MS = 60_000; // Safari reads the address some time after the click.

/**
 * @param {Blob} blob
 * @param {string} name
 */
export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
