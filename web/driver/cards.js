/** Pieces that a driver's sheet has both on a trip and between trips. */

import { h } from "../lib/dom.js";
import { distance, minutes } from "../lib/format.js";
import { notice, placeName } from "../phone/parts.js";
import { live, liveText } from "../phone/shell.js";
import { isMuted } from "./alerts.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Point } from "../lib/types.js" */
/** @import { Cab } from "./views.js" */

const THERE_M = 15;

/** @param {Cab} cab */
export function warnings({ trouble, pinger, duty }) {
  /** @type {(tone: "bad" | "warn", read: () => string) => HTMLElement} */
  const note = (tone, read) =>
    live(notice(tone, null), (element) => {
      if (element.textContent !== read()) element.textContent = read();
    });
  const kept = () =>
    `Positions kept on this phone: ${pinger.unsent}. They will be sent, and count toward the fare.`;
  return [
    note("bad", trouble),
    note("warn", () =>
      duty.online && !duty.trip && isMuted() ? "Tap anywhere to turn the sound of offers on." : "",
    ),
    note("warn", () => (!duty.connected && pinger.unsent ? kept() : "")),
  ];
}

/**
 * Something to come, with one thing to do or to know about it.
 * @param {string} title
 * @param {Child} detail
 * @param {HTMLElement} element
 */
export function outlookCard(title, detail, element) {
  const words = [h("strong", null, title), h("small", { class: "muted" }, detail)];
  return h(
    "section",
    { class: "outlook row", "aria-label": title },
    h("span", { class: "lines grow" }, words),
    element,
  );
}

/**
 * @param {Cab} cab
 * @param {Point} target
 */
export function wayTo({ session, guide }, target) {
  const left = () => {
    const { ahead } = guide;
    if (!ahead) return "";
    return ahead.metres < THERE_M
      ? " · you are there"
      : ` · ${minutes(ahead.seconds)} · ${distance(ahead.metres)}`;
  };
  return [placeName(session.api, target), liveText(left)];
}
