/** The frame of a phone page: a sheet at the bottom, pages that slide over it, and the offline bar. */

import { fill, h, icon, iconButton, skeleton, whileBusy } from "../lib/dom.js";

/** @import { Child } from "../lib/dom.js" */

const TICK_MS = 250;
const SWIPE_PX = 24;

const grip = h("button", { class: "grip", "aria-label": "Details", "aria-expanded": true });
const content = h("div", { class: "content" }, skeleton(2));
const offline = h("p", { class: "offline", role: "status" });

export const sheet = h("main", { class: "sheet" }, grip, content);
export const bar = h("nav", { class: "bar" });
export const backdrop = h("div", { class: "backdrop" });
document.body.append(sheet, h("div", { class: "top" }, bar, offline), backdrop);

/** @type {WeakMap<Element, () => void>} */
const painters = new WeakMap();

setInterval(() => {
  for (const element of document.querySelectorAll("[data-live]")) painters.get(element)?.();
}, TICK_MS);

/**
 * Repaints an element for as long as it is in the page. Countdowns change this way, so that the
 * buttons beside them are not replaced under a finger.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {(element: E) => void} paint
 */
export function live(element, paint) {
  element.dataset.live = "";
  painters.set(element, () => paint(element));
  paint(element);
  return element;
}

/** @param {() => string} read */
export function liveText(read) {
  return live(h("span"), (span) => {
    const text = read();
    if (span.textContent !== text) span.textContent = text;
  });
}

/** @param {boolean} open */
function setOpen(open) {
  sheet.classList.toggle("lowered", !open);
  grip.ariaExpanded = String(open);
}

let pressedY = 0;
grip.addEventListener("pointerdown", (event) => {
  pressedY = event.clientY;
  grip.setPointerCapture(event.pointerId);
});
grip.addEventListener("pointerup", ({ clientY }) => {
  const swiped = Math.abs(clientY - pressedY) > SWIPE_PX;
  setOpen(swiped ? clientY < pressedY : grip.ariaExpanded !== "true");
});
// A click of no count is the keyboard's.
grip.addEventListener("click", ({ detail }) => detail || setOpen(grip.ariaExpanded !== "true"));

/**
 * @typedef {object} View
 * @property {string} title A new one raises the sheet, and takes the focus so that it is read out.
 * @property {Child} [hint] Under the title.
 * @property {Child} [lead] Before the title.
 * @property {Child} [aside] After it.
 * @property {Child[]} [body] Hidden while the sheet is lowered.
 * @property {Child[]} [actions]
 */

/** @param {View} view */
export function show({ title, hint, lead, aside, body = [], actions = [] }) {
  const isNew = content.querySelector("h1")?.textContent !== title;
  const focused = document.activeElement;
  const heading = h("h1", { tabindex: -1 }, title);
  const words = h("div", { class: "grow" }, heading, hint && h("p", { class: "muted" }, hint));
  const hadFocus = content.contains(focused);
  fill(
    content,
    h("header", { class: "row" }, lead, words, aside),
    h("div", { class: "body stack" }, ...body),
    h("footer", { class: "row" }, ...actions),
  );
  if (isNew) setOpen(true);
  if (hadFocus || (isNew && focused === document.body)) {
    const same = !isNew && focused?.id ? document.getElementById(focused.id) : null;
    (same ?? heading).focus({ preventScroll: true });
  }
}

/**
 * A large button, whose work runs once at a time.
 * @param {string} label
 * @param {() => unknown} work
 * @param {string} [look] More classes.
 */
export function action(label, work, look = "primary grow") {
  const id = `do-${label.replace(/\W+/g, "-")}`;
  const button = h("button", { type: "button", id, class: `button large ${look}` }, label);
  button.addEventListener("click", () => whileBusy(button, async () => work()));
  return button;
}

/**
 * Opens a page over everything. Escape and a phone's back button close it.
 * @param {string} title
 * @param {Child[]} children
 */
export function openPage(title, ...children) {
  const back = iconButton("back", "Back", () => page.close());
  const page = h(
    "dialog",
    { class: "page", "aria-label": title },
    h("header", { class: "row" }, back, h("h2", null, title)),
    h("div", { class: "body stack" }, ...children),
  );
  // Nothing can cover a modal dialog, so the toasts move into it.
  const toasts = document.querySelectorAll(".toasts");
  page.append(...toasts);
  page.addEventListener("close", () => {
    page.remove();
    ([...document.querySelectorAll(".page[open]")].at(-1) ?? document.body).append(...toasts);
  });
  document.body.append(page);
  page.showModal();
  return page;
}

export function closePages() {
  for (const page of document.querySelectorAll("dialog")) page.close();
}

/** @param {boolean} connected */
export function setConnected(connected) {
  if (connected !== offline.hasChildNodes()) return;
  fill(offline, !connected && [icon("offline"), "No connection. Trying again…"]);
}

addEventListener("offline", () => setConnected(false));
