/** The bar along the top: the city, its clock, the connection, warnings, and the ways to act. */

import { citySelect } from "../lib/city-select.js";
import { fill, h, icon, iconButton } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { themeButton } from "../lib/theme.js";

/** @import { Desk } from "./main.js" */

const WELCOMED = "flagfall.console.welcomed";

/**
 * @param {string} path
 * @param {string} text
 */
function pageLink(path, text) {
  return h("a", { class: "button quiet", href: path, target: "_blank" }, text, icon("external"));
}

/**
 * @param {HTMLElement} element
 * @param {Desk} desk
 */
export function showHeader(element, desk) {
  const { api, address, feed, alerts, city, cities, demo, id, signOut } = desk;
  const clock = h("span", { class: "clock", title: "The city's time" });
  const tick = () => {
    const pace = api.clock.rate === 1 ? "" : ` · ${api.clock.rate}× speed`;
    clock.textContent = time(api.clock.now()) + pace;
  };
  setInterval(tick, 1000);
  tick();

  const connection = h(
    "span",
    { class: "chip", role: "status", "aria-label": "Connection" },
    "Connecting",
  );
  feed.on("online", (online) => {
    connection.dataset.tone = online ? "good" : "bad";
    fill(connection, h("span", { class: "dot" }), online ? "Live" : "Offline");
  });

  const book = h(
    "button",
    {
      type: "button",
      class: "button primary",
      "aria-keyshortcuts": "N",
      onclick: () => address.get("book") || address.open({ book: "1" }),
    },
    icon("plus"),
    h("span", { class: "wide-only" }, "New booking"),
  );
  const office = h(
    "button",
    {
      type: "button",
      class: "button quiet office",
      onclick: () => address.open({ office: "people" }),
    },
    icon("list"),
    h("span", { class: "wide-only" }, "Office"),
  );
  fill(
    element,
    h("img", { src: "/web/icon.svg", alt: "", width: 28, height: 28 }),
    h("h1", null, "Flagfall"),
    cities.length > 1
      ? citySelect({ city, cities }, (other) => address.moveTo(other))
      : h("span", { class: "city clip" }, city),
    connection,
    clock,
    alerts.element,
    h("span", { class: "grow" }),
    demo &&
      h(
        "nav",
        { "aria-label": "Other pages" },
        pageLink("/rider", "Rider page"),
        pageLink("/driver", "Driver page"),
      ),
    office,
    themeButton(),
    !demo && iconButton("signOut", `Sign out ${id}`, signOut),
    book,
  );
}

/**
 * Tells a newcomer to the demo what else there is, until they dismiss it.
 * @param {HTMLElement} parent
 */
export function showWelcome(parent) {
  if (localStorage.getItem(WELCOMED)) return;
  /** @type {(path: string, text: string) => HTMLElement} */
  const link = (path, text) => h("a", { href: path, target: "_blank" }, text);
  const note = h(
    "aside",
    { class: "welcome floating row", "aria-label": "Welcome" },
    h(
      "p",
      null,
      h("strong", null, "This town is simulated. "),
      "Join in: ",
      link("/rider", "book a ride"),
      " or ",
      link("/driver", "drive a car"),
      ".",
    ),
    iconButton("close", "Dismiss", () => {
      localStorage.setItem(WELCOMED, "1");
      note.remove();
    }),
  );
  parent.append(note);
}
