/** What a dispatcher can do for a driver: their details, their ways to sign in, and suspension. */

import { confirmed, field, h, toast } from "../lib/dom.js";
import { dateTime } from "../lib/format.js";
import {
  ASKS,
  ASKS_GRAVELY,
  action,
  askInDialog,
  attributeBoxes,
  showLink,
  textInput,
} from "./controls.js";
import { invite } from "./people.js";

/** @import { DriverProfile, FleetDriver } from "../lib/types.js" */
/** @import { Desk } from "./main.js" */
/** @import { Invitation } from "./types.js" */

const LONGEST_REASON = 160;

/**
 * @param {Desk} desk
 * @param {string} id
 * @param {() => void} onChange
 */
async function edit({ api, attributes }, id, onChange) {
  const path = `/v1/drivers/${encodeURIComponent(id)}`;
  /** @type {DriverProfile} */
  const profile = await api.get(path);
  const [name, phone, plate, make, model] = /** @type {const} */ ([
    "name",
    "phone",
    "plate",
    "make",
    "model",
  ]).map((key) => textInput({ value: profile[key] }));
  const seats = textInput({
    type: "number",
    min: 1,
    max: 100,
    value: profile.seats,
    placeholder: "As its product",
  });
  const has = attributeBoxes("The car has", attributes, profile.attributes);
  const fields = h(
    "div",
    { class: "pair" },
    field("Name", name),
    field("Phone", phone),
    field("Make", make),
    field("Model", model),
    field("Plate", plate),
    field("Seats", seats),
  );
  askInDialog(
    { title: `Details of ${id}`, fields: [fields, has.element], yes: "Save" },
    async () => {
      // A PUT clears what it leaves out, so the rest of the profile goes back as it came.
      await api.put(path, {
        ...profile,
        name: name.value.trim(),
        phone: phone.value.trim() || null,
        plate: plate.value.trim(),
        make: make.value.trim(),
        model: model.value.trim(),
        seats: seats.valueAsNumber || null,
        attributes: has.chosen(),
      });
      onChange();
    },
  );
}

/**
 * @param {Desk} desk
 * @param {FleetDriver} driver
 * @param {() => void} onChange
 */
function toggleSuspension({ api }, { driver_id, name, suspended }, onChange) {
  const who = name || driver_id;
  const reason = textInput({ required: !suspended, maxlength: LONGEST_REASON });
  const question = suspended
    ? {
        title: `Lift the suspension of ${who}?`,
        text: "They can then go online again.",
        yes: "Lift it",
      }
    : {
        title: `Suspend ${who}?`,
        text: "They go offline, and lose any offer, and any ride whose rider is not aboard.",
        yes: "Suspend",
      };
  askInDialog({ ...question, fields: field("Reason", reason) }, async () => {
    await api.post(`/v1/drivers/${encodeURIComponent(driver_id)}/suspension`, {
      suspended: !suspended,
      reason: reason.value.trim(),
    });
    toast(suspended ? `${who} may drive again.` : `${who} is suspended.`);
    onChange();
  });
}

/**
 * A tracker app cannot redeem an invitation, so the console does that for it.
 * @param {Desk} desk
 * @param {string} id
 */
async function showTrackerUrl({ api }, id) {
  const question = {
    title: `Make a tracker URL for ${id}?`,
    text: "This replaces any invitation that they have not used yet. Where they are signed in, they stay so.",
    yes: "Make the URL",
    no: "Cancel",
  };
  if (!(await confirmed(question))) return;
  /** @type {Invitation} */
  const { code, link } = await api.post("/v1/invitations", { role: "driver", id });
  /** @type {{token: string, expires_at: string}} */
  const { token, expires_at } = await api.post("/v1/sessions", { code });
  const until = `${dateTime(expires_at)}, ${new Date(expires_at).getFullYear()}`;
  showLink({
    title: `Tracker URL for ${id}`,
    text: `Enter it as the server URL in Traccar Client. For OsmAnd, add ?lat={0}&lon={1}&timestamp={2}&bearing={6} to it. It acts as the driver, so keep it secret. It lasts until ${until}, or until their access is revoked.`,
    // Beside the invitation's page, which is at the server's public address if it has one.
    link: new URL(`osmand/${token}`, new URL(link, location.href)).href,
  });
}

/**
 * @param {Desk} desk
 * @param {FleetDriver} driver
 * @param {() => void} onChange
 */
export function driverActions(desk, driver, onChange) {
  const id = driver.driver_id;
  const toggle = () => toggleSuspension(desk, driver, onChange);
  return h(
    "div",
    { class: "actions" },
    action("Edit details", () => edit(desk, id, onChange), ASKS),
    action("Statement", () => desk.address.open({ statement: id })),
    action("Sign-in link", () => invite(desk, { role: "driver", id }), ASKS),
    action("Tracker URL", () => showTrackerUrl(desk, id), ASKS),
    driver.suspended
      ? action("Lift suspension", toggle, ASKS)
      : action("Suspend", toggle, ASKS_GRAVELY),
  );
}
