/** Booking for somebody who has called, for now or for later. */

import { fill, h, toast } from "../lib/dom.js";
import { appointment, isLive, money, nameOf } from "../lib/format.js";
import { spell } from "./address.js";
import { Caller } from "./caller.js";
import { attempt, faultNote } from "./controls.js";
import { Itinerary } from "./itinerary.js";
import { panelHead } from "./parts.js";
import { Prices } from "./prices.js";
import { Wishes } from "./wishes.js";

/** @import { Ride } from "../lib/types.js" */
/** @import { Desk, Panel } from "./main.js" */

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

/** @type {Panel} */
export function showBooking(element, desk, opening) {
  const { api, address } = desk;
  const submit = h("button", { class: "button primary large" });
  const fault = faultNote();
  const prices = new Prices(desk, () => {
    const quote = prices.chosen;
    submit.disabled = !quote;
    fill(submit, quote ? `Book for ${money(quote.fare_cents, quote)}` : "Book");
  });

  const ends = () => ({ pickup: places.pickup?.point, destination: places.destination.point });
  const journey = () => {
    const { pickup, destination } = ends();
    const { stops } = places;
    if (!caller.id || !pickup || !destination || !stops || wishes.hint) return null;
    return { rider_id: caller.id, pickup, destination, stops, ...wishes.quoted };
  };
  const price = () => {
    const wanted = journey();
    fill(fault);
    if (wanted) prices.ask(wanted);
    else
      prices.clear(
        places.hint || wishes.hint || "Enter the caller's number or name to see the prices.",
      );
  };
  const caller = new Caller(desk, price);
  const wishes = new Wishes(desk, price);
  const places = new Itinerary(desk, opening, () => {
    const { pickup, destination } = ends();
    address.set({
      pickup: pickup ? spell(pickup) : "",
      destination: destination ? spell(destination) : "",
    });
    price();
  });

  const book = async () => {
    const [wanted, agreed] = [journey(), prices.chosen];
    if (!wanted || !agreed) return;
    await prices.ask(wanted, prices.expired);
    const quote = prices.chosen;
    if (!quote) return;
    if (quote.fare_cents !== agreed.fare_cents) {
      throw new Error(
        `The price of ${money(agreed.fare_cents, agreed)} has run out. Tell the caller the new one, and book again.`,
      );
    }
    await caller.remember();
    // With the quote as the key, booking again after a lost reply gives the same ride.
    /** @type {Ride} */
    const ride = await api.post(
      "/v1/rides",
      { ...wanted, quote_id: quote.quote_id, guest: caller.guest, payment: wishes.payment },
      { key: quote.quote_id },
    );
    watchForFailure(desk, ride.request_id);
    toast(
      `Booked for ${nameOf(ride.rider)}${ride.pickup_at ? `, on ${appointment(ride.pickup_at)}` : ""}.`,
    );
    if (!opening.signal.aborted) address.open({ ride: ride.request_id });
  };
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    attempt(submit, fault, book);
  };

  const form = h(
    "form",
    { class: "body stack booking", onsubmit },
    caller.elements,
    places.element,
    wishes.elements,
    prices.element,
    h("div", { class: "stack send" }, fault, submit),
  );
  fill(element, panelHead(desk, "New booking"), form);
  const [from, to] = [address.point("pickup"), address.point("destination")];
  if (from) places.pickup?.set(from);
  if (to) places.destination.set(to);
  places.aimAtNext();
  price();
  if (matchMedia("(pointer: fine)").matches) caller.phone.focus();
}
