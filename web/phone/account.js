/** One's own profile, the theme, and signing out. */

import { citySelect } from "../lib/city-select.js";
import { errorState, field, fill, h, skeleton, toast, whileBusy } from "../lib/dom.js";
import { productName } from "../lib/format.js";
import { themeButton } from "../lib/theme.js";
import { personCard, wishChips } from "./parts.js";
import { action, openPage } from "./shell.js";

/** @import { Session } from "../lib/session.js" */
/** @import { DriverProfile } from "../lib/types.js" */
/** @import { Side } from "./ended.js" */

const LABELS = { name: "Name", phone: "Phone", plate: "Plate", make: "Make", model: "Model" };
const FIELDS = /** @type {const} */ ({
  rider: ["name", "phone"],
  driver: ["name", "phone", "plate", "make", "model"],
});

/**
 * @param {Session} session
 * @param {Side} side
 * @param {object} [more]
 * @param {(city: string) => void} [more.onCity] If given, the page offers a choice of city.
 * @param {() => Promise<void>} [more.onDownload] If given, it offers their data.
 */
export function openAccount(session, side, { onCity, onDownload } = {}) {
  const { api, id, demo, city, cities, products, signOut } = session;
  const path = `/v1/${side}s/${id}`;
  const slot = h("div", { class: "stack" });
  const page = openPage(
    "Account",
    slot,
    onCity &&
      cities.length > 1 &&
      h(
        "div",
        { class: "setting row" },
        h("span", { class: "grow" }, "City"),
        citySelect({ city, cities }, onCity),
      ),
    h(
      "div",
      { class: "setting row" },
      h("span", { class: "grow" }, "Light or dark"),
      themeButton(),
    ),
    onDownload && action("Download my data", onDownload, ""),
    !demo && action("Sign out", signOut, "danger"),
  );

  /** @param {DriverProfile} profile */
  const formOf = (profile) => {
    const inputs = FIELDS[side].map((name) =>
      field(
        LABELS[name],
        h("input", {
          class: "input",
          type: name === "phone" ? "tel" : "text",
          name,
          value: profile[name],
        }),
      ),
    );
    const button = h("button", { class: "button large primary" }, "Save");
    const form = h("form", { class: "stack" }, inputs, button);
    const save = async () => {
      // Left out, these stay as the office last set them.
      const own = { ...profile, seats: undefined, attributes: undefined };
      await api.put(path, { ...own, ...Object.fromEntries(new FormData(form)) });
      page.close();
      toast("Saved");
    };
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      whileBusy(button, save);
    });
    return form;
  };
  const load = async () => {
    fill(slot, skeleton());
    try {
      /** @type {DriverProfile} */
      const profile = await api.get(path);
      const detail = profile.product ? `${productName(profile.product)} · ${id}` : id;
      const usual = products.find(({ name }) => name === profile.product) ?? products[0];
      const car =
        side === "driver" &&
        wishChips({ seats: profile.seats ?? usual.seats, attributes: profile.attributes });
      fill(slot, personCard(profile, "No name yet", detail), car, formOf(profile));
    } catch (error) {
      fill(slot, errorState("Your profile did not load", error, load));
    }
  };
  load();
}
