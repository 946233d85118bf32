/** Buttons, fields and dialogs that the console's forms share. */

import { field, fill, h, messageOf, whileBusy } from "../lib/dom.js";
import { attributeName } from "../lib/format.js";

/** @import { Attributes, Child } from "../lib/dom.js" */

/**
 * A button that runs its work once at a time, and keeps the focus through a `redraw`.
 * @param {string} text
 * @param {() => unknown} work
 * @param {Attributes} [attributes]
 */
export function action(text, work, attributes = {}) {
  const look = { type: "button", class: "button", "data-key": text };
  const button = h("button", { ...look, ...attributes }, text);
  // One that opens a dialog does not look busy. A redraw would replace it for that difference, and
  // leave the dialog nowhere to return the focus to.
  const busy = button.ariaHasPopup ? h("span") : button;
  button.addEventListener("click", () => whileBusy(busy, async () => work()));
  return button;
}

/** For an `action` that opens a dialog. */
export const ASKS = { "aria-haspopup": "dialog" };
export const ASKS_GRAVELY = { ...ASKS, class: "button danger" };

/** Where a refusal is shown. It takes no room while it is empty. */
export function faultNote() {
  return h("p", { class: "notice", "data-tone": "bad", role: "alert" });
}

/**
 * Runs `work`, and shows its failure in `fault`.
 * @param {HTMLElement} button
 * @param {HTMLElement} fault
 * @param {() => Promise<unknown>} work
 */
export function attempt(button, fault, work) {
  return whileBusy(button, () => {
    fill(fault);
    return work().catch((error) => fill(fault, messageOf(error)));
  });
}

/** @param {string[][]} choices Each a value and its text. */
export function selectOf(choices) {
  return h(
    "select",
    { class: "input" },
    choices.map(([value, text]) => h("option", { value }, text)),
  );
}

/** @param {Attributes} [attributes] */
export function textInput(attributes = {}) {
  return h("input", { class: "input", autocomplete: "off", ...attributes });
}

export function idInput() {
  return textInput({
    required: true,
    pattern: String.raw`\s*[\w.:@+\-]{1,64}\s*`,
    title: "Up to 64 letters, digits and _ . : @ + -",
    spellcheck: "false",
  });
}

/**
 * A box to tick for each attribute that a car may have.
 * @param {string} label
 * @param {string[]} names
 * @param {string[]} [ticked]
 */
export function attributeBoxes(label, names, ticked = []) {
  const boxes = names.map((value) =>
    h("input", { type: "checkbox", value, checked: ticked.includes(value) }),
  );
  return {
    element: h(
      "div",
      { class: "ticks", role: "group", "aria-label": label, hidden: names.length === 0 },
      boxes.map((box) => h("label", null, box, attributeName(box.value))),
    ),
    chosen: () => boxes.filter((box) => box.checked).map((box) => box.value),
  };
}

/**
 * @param {string} title
 * @param {HTMLElement} content
 */
function openDialog(title, content) {
  const dialog = h("dialog", { class: "card", "aria-label": title }, content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A form in a dialog. It stays open, with the server's cause, for as long as `submit` fails.
 * @param {{title: string, text?: string, fields: Child, yes: string}} question
 * @param {() => Promise<unknown>} submit
 */
export function askInDialog({ title, text, fields, yes }, submit) {
  const fault = faultNote();
  const send = h("button", { class: "button primary grow" }, yes);
  const close = () => dialog.close();
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    attempt(send, fault, () => submit().then(close));
  };
  const back = h("button", { type: "button", class: "button grow", onclick: close }, "Cancel");
  const dialog = openDialog(
    title,
    h(
      "form",
      { class: "stack", onsubmit },
      h("h2", null, title),
      text && h("p", { class: "muted" }, text),
      fields,
      fault,
      h("div", { class: "row" }, back, send),
    ),
  );
}

/**
 * Shows a link to pass on, with a button that copies it.
 * @param {{title: string, text: string, link: string}} what The link may be only a path.
 */
export function showLink({ title, text, link }) {
  const input = textInput({ readonly: true, value: new URL(link, location.href).href });
  input.addEventListener("focus", () => input.select());
  const outcome = h("span", { class: "muted grow", role: "status" });
  const onclick = async () => {
    try {
      await navigator.clipboard.writeText(input.value);
      fill(outcome, "Copied");
    } catch {
      // Pages that are served over plain HTTP have no `navigator.clipboard`.
      input.select();
      fill(outcome, document.execCommand("copy") ? "Copied" : "Copy it from the field.");
    }
  };
  openDialog(
    title,
    h(
      "form",
      { class: "stack", method: "dialog" },
      h("h2", null, title),
      h("p", { class: "muted" }, text),
      field("Link", input),
      h(
        "div",
        { class: "row" },
        outcome,
        h("button", { class: "button" }, "Done"),
        h("button", { type: "button", class: "button primary", autofocus: true, onclick }, "Copy"),
      ),
    ),
  );
}
