/** Booking for somebody who has called. */

import { field, fill, h, messageOf, toast, whileBusy } from "../lib/dom.js";
import { isLive, money, nameOf } from "../lib/format.js";
import { spell } from "./address.js";
import { linkTo, panelHead, phoneNumber } from "./parts.js";
import { PlaceField } from "./place-field.js";
import { Prices } from "./prices.js";
import { Sketch } from "./sketch.js";

/** @import { Api } from "../lib/api.js" */
/** @import { PlannedRoute, Profile, Ride, RiderState } from "../lib/types.js" */
/** @import { Desk, Panel } from "./main.js" */

const ID = /^[\w.:@+-]{1,64}$/;
const LONGEST_NAME_BYTES = 128;

/**
 * One caller is one rider, however their number was written. Any other id is left alone.
 * @param {string} text
 * @returns {string} Empty if it cannot be an id.
 */
function callerId(text) {
  const id = phoneNumber(text) ?? text.trim();
  return ID.test(id) ? id : "";
}

/**
 * @param {Api} api
 * @param {string} id
 * @param {string} name
 */
async function saveName(api, id, name) {
  const path = `/v1/riders/${encodeURIComponent(id)}`;
  /** @type {Profile} */
  const profile = await api.get(path);
  if (name && name !== profile.name) await api.put(path, { ...profile, name });
}

/**
 * A caller has no page to tell them that no car is coming, so their dispatcher must hear of it.
 * @param {Desk} desk
 * @param {string} id
 */
function watchForFailure({ feed }, id) {
  const watching = new AbortController();
  const check = (/** @type {Ride} */ ride) => {
    if (ride.request_id !== id || isLive(ride)) return;
    watching.abort();
    if (ride.status === "no_drivers_found")
      toast(`No car was found for ${nameOf(ride.rider)}.`, "bad");
  };
  feed.on("ride", check, watching.signal);
}

/**
 * The caller's number and name. A known number brings its name, and word of a ride under way.
 * @param {Desk} desk
 * @param {() => void} onChange
 */
function createCaller(desk, onChange) {
  const phone = h("input", {
    class: "input",
    inputmode: "tel",
    required: true,
    autocomplete: "off",
  });
  const name = h("input", { class: "input", autocomplete: "off" });
  const note = h("p", { class: "notice", "data-tone": "warn", role: "status" });
  let recalled = "";

  const recall = async () => {
    const id = callerId(phone.value);
    fill(
      note,
      phone.value &&
        !id &&
        "Use a phone number, or an id of up to 64 letters, digits and _ . : @ + -",
    );
    if (name.value === recalled) name.value = recalled = "";
    onChange();
    if (!id) return;
    /** @type {[Profile, RiderState] | []} */
    const [profile, state] = await Promise.all([
      desk.api.get(`/v1/riders/${encodeURIComponent(id)}`),
      desk.api.get("/v1/rider", { rider_id: id }),
    ]).catch(() => []);
    if (id !== callerId(phone.value)) return;
    if (!name.value) {
      name.value = recalled = profile?.name ?? "";
      if (name.matches(":focus")) name.select(); // So that typing replaces it.
    }
    if (state?.ride)
      fill(
        note,
        "This caller already has ",
        linkTo(desk, "ride", state.ride.request_id, "a ride"),
        ".",
      );
  };
  phone.addEventListener("change", recall);
  name.addEventListener("input", () => {
    const fits = new Blob([name.value]).size <= LONGEST_NAME_BYTES;
    name.setCustomValidity(fits ? "" : "This name is too long.");
  });
  return {
    phone,
    name,
    elements: [
      h("div", { class: "pair" }, field("Caller's number", phone), field("Name", name)),
      note,
    ],
  };
}

/** @type {Panel} */
export function showBooking(element, desk, { signal, reveal }) {
  const { api, address, map } = desk;
  const sketch = new Sketch(map, signal);
  const submit = h("button", { class: "button primary large" });
  const fault = h("p", { class: "notice", "data-tone": "bad", role: "alert" });
  const prices = new Prices(desk, () => {
    const quote = prices.chosen;
    submit.disabled = !quote;
    fill(submit, quote ? `Book for ${money(quote.fare_cents, quote)}` : "Book");
  });

  const journey = () => {
    const rider_id = callerId(caller.phone.value);
    return rider_id && pickup.point && destination.point
      ? { rider_id, pickup: pickup.point, destination: destination.point }
      : null;
  };
  const price = () => {
    const wanted = journey();
    fill(fault);
    if (wanted) prices.ask(wanted);
    else if (!pickup.point) prices.clear("Click the map at the pickup.");
    else if (!destination.point) prices.clear("Now click the destination.");
    else prices.clear("Enter the caller's number to see the prices.");
  };
  const drawRoute = async () => {
    const [from, to] = [pickup.point, destination.point];
    sketch.line("route", null);
    if (!from || !to) return;
    /** @type {PlannedRoute | null} */
    const route = await api
      .get("/v1/map/route", { from: spell(from), to: spell(to) })
      .catch(() => null);
    if (from === pickup.point && to === destination.point) sketch.line("route", route?.geometry);
  };
  /** @type {(kind: "pickup" | "destination", label: string) => PlaceField} */
  const createPlace = (kind, label) => {
    const place = new PlaceField(desk, label, (typed) => {
      sketch.pin(kind, place.point, (point) => place.set(point));
      address.set({ [kind]: place.point ? spell(place.point) : "" });
      if (typed && place.point)
        reveal([pickup.point, destination.point].filter((point) => point !== null));
      drawRoute();
      price();
    });
    place.input.addEventListener("focus", () => aim(place));
    return place;
  };
  const caller = createCaller(desk, price);
  const pickup = createPlace("pickup", "Pickup");
  const destination = createPlace("destination", "Destination");

  let target = pickup;
  /** @param {PlaceField} place The one that the next click on the map fills. */
  const aim = (place) => {
    target = place;
    for (const each of [pickup, destination])
      each.element.classList.toggle("aimed", each === place);
  };
  const pick = (/** @type {L.LeafletMouseEvent} */ event) => {
    if (event.originalEvent.detail > 1) return; // A double click zooms.
    target.set(event.latlng.wrap());
    aim(pickup.point ? destination : pickup);
  };
  map.leaflet.on("click", pick);
  signal.addEventListener("abort", () => map.leaflet.off("click", pick));

  const book = async () => {
    const [wanted, agreed] = [journey(), prices.chosen];
    if (!wanted || !agreed) return;
    fill(fault);
    if (prices.expired) await prices.ask(wanted, true);
    const quote = prices.chosen;
    if (!quote) return;
    if (quote.fare_cents !== agreed.fare_cents) {
      throw new Error(
        `The price of ${money(agreed.fare_cents, agreed)} has run out. Tell the caller the new one, and book again.`,
      );
    }
    await saveName(api, wanted.rider_id, caller.name.value.trim());
    // With the quote as the key, booking again after a lost reply gives the same ride.
    /** @type {Ride} */
    const ride = await api.post(
      "/v1/rides",
      { ...wanted, quote_id: quote.quote_id },
      { key: quote.quote_id },
    );
    watchForFailure(desk, ride.request_id);
    toast(`Booked for ${nameOf(ride.rider)}.`);
    if (!signal.aborted) address.open({ ride: ride.request_id });
  };
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    whileBusy(submit, () => book().catch((error) => fill(fault, messageOf(error))));
  };

  const form = h(
    "form",
    { class: "body stack booking", onsubmit },
    caller.elements,
    pickup.element,
    destination.element,
    prices.element,
    fault,
    submit,
  );
  fill(element, panelHead(desk, "New booking"), form);
  const [from, to] = [address.point("pickup"), address.point("destination")];
  if (from) pickup.set(from);
  if (to) destination.set(to);
  aim(from ? destination : pickup);
  price();
  if (matchMedia("(pointer: fine)").matches) caller.phone.focus();
}
