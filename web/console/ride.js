/** One ride: its people, its route, why this driver, its timeline and receipt, and cancelling. */

import {
  avatar,
  chip,
  confirmed,
  emptyState,
  errorState,
  fill,
  h,
  skeleton,
  toast,
  whileBusy,
} from "../lib/dom.js";
import {
  dateTime,
  distance,
  duration,
  isLive,
  minutes,
  money,
  multiplier,
  nameOf,
  productName,
  statusOf,
} from "../lib/format.js";
import { pointsOf } from "../lib/map.js";
import { receiptView } from "../lib/receipt.js";
import { spell } from "./address.js";
import {
  dotted,
  factList,
  linkTo,
  modelOf,
  paced,
  panelHead,
  placeName,
  plateOf,
  ratingOf,
  redraw,
  section,
} from "./parts.js";
import { Sketch } from "./sketch.js";
import { choiceView, timelineView } from "./story.js";

/** @import { DriverProfile, DrivenRoute, PlannedRoute, Receipt, Ride, Timeline } from "../lib/types.js" */
/** @import { Desk, Panel } from "./main.js" */

/** The ETA and the driven route change without a message, so a live ride is read this often. */
const REFRESH_MS = 3000;

/** @param {Ride} ride */
function factsOf(ride) {
  const fare = money(ride.fare_cents ?? ride.quoted_fare_cents, ride);
  /** @type {[string, string][]} */
  const facts = [[ride.fare_cents === undefined ? "Quoted" : "Fare", fare]];
  if (ride.surge_multiplier > 1) facts.push(["Surge", multiplier(ride.surge_multiplier)]);
  if (ride.distance_m !== undefined) {
    facts.push(["Driven", distance(ride.distance_m)], ["Took", duration(ride.duration_s ?? 0)]);
  } else if (
    ride.eta_seconds !== undefined &&
    (ride.status === "matched" || ride.status === "in_progress")
  ) {
    facts.push([ride.status === "matched" ? "Pickup in" : "Arrives in", minutes(ride.eta_seconds)]);
  }
  return factList(facts);
}

/**
 * @param {Desk} desk
 * @param {Ride} ride
 */
function peopleOf(desk, { rider, driver, stars_by_rider, stars_by_driver }) {
  /** @param {number | undefined} stars */
  const gave = (stars) => stars !== undefined && `gave ${stars} ★`;
  /** @type {(name: string | undefined, title: Node | string, facts: string) => HTMLElement[]} */
  const person = (name, title, facts) => [
    avatar(name),
    h("div", { class: "grow" }, h("strong", null, title), h("small", { class: "muted" }, facts)),
  ];
  return [
    h(
      "div",
      { class: "person row" },
      person(
        rider.name,
        nameOf(rider),
        dotted(rider.name ? rider.id : "Rider", ratingOf(rider), gave(stars_by_rider)),
      ),
    ),
    driver &&
      h(
        "div",
        { class: "person row" },
        person(
          driver.name,
          linkTo(desk, "driver", driver.id, nameOf(driver)),
          dotted(modelOf(driver) || "Driver", ratingOf(driver), gave(stars_by_driver)),
        ),
        plateOf(driver),
      ),
  ];
}

/**
 * @param {Desk} desk
 * @param {Ride} ride
 * @param {() => void} onDone
 */
function cancelButton({ api }, ride, onDone) {
  const button = h(
    "button",
    { type: "button", class: "button danger", "data-key": "cancel" },
    "Cancel ride",
  );
  const question = {
    title: `Cancel the ride for ${nameOf(ride.rider)}?`,
    text: "The rider pays no fee, and any driver is freed.",
    yes: "Yes, cancel it",
    no: "Keep it",
  };
  const cancel = async () => {
    if (!(await confirmed(question))) return;
    await api.post(`/v1/rides/${ride.request_id}/cancel`);
    toast("The ride is cancelled.");
    onDone();
  };
  button.addEventListener("click", () => whileBusy(button, cancel));
  return button;
}

/**
 * @param {Desk} desk
 * @param {Ride} ride
 */
async function journeyOf({ api }, { pickup, destination }) {
  const [from, to, plan] = await Promise.all([
    placeName(api, pickup),
    placeName(api, destination),
    /** @type {Promise<PlannedRoute>} */ (
      api.get("/v1/map/route", { from: spell(pickup), to: spell(destination) })
    ).catch(() => null),
  ]);
  return { from, to, plan };
}

/** @type {Panel} */
export function showRide(element, desk, { id, signal, reveal }) {
  const { api, feed, map } = desk;
  const path = `/v1/rides/${encodeURIComponent(id)}`;
  const sketch = new Sketch(map, signal);
  const status = h("span", { role: "status", "aria-label": "Ride status" });
  const body = h("div", { class: "body" }, skeleton(5));
  const [summary, fare, choice, story] = [0, 1, 2, 3].map(() => h("div"));
  fill(element, panelHead(desk, "Ride", status), body);

  /** @type {Map<string, string>} */
  const names = new Map();
  /** @param {Timeline} timeline */
  const learnNames = ({ offers }) => {
    const ids = new Set(offers.flatMap((offer) => offer.candidates.map((car) => car.driver_id)));
    const learn = async (/** @type {string} */ driverId) => {
      /** @type {DriverProfile} */
      const profile = await api.get(`/v1/drivers/${encodeURIComponent(driverId)}`, {}, { signal });
      names.set(driverId, nameOf(profile));
    };
    return Promise.allSettled([...ids].filter((each) => !names.has(each)).map(learn));
  };
  /** @param {string} driverId */
  const driverName = (driverId) => names.get(driverId) ?? driverId;

  /** @type {Awaited<ReturnType<typeof journeyOf>> | undefined} */
  let journey;
  let settled = false;

  const load = async () => {
    /** @type {Ride} */
    const ride = await api.get(path, {}, { signal });
    const first = !journey;
    /** @type {[NonNullable<typeof journey>, Timeline, DrivenRoute | null, Receipt | null]} */
    const [way, timeline, driven, receipt] = await Promise.all([
      journey ?? journeyOf(desk, ride),
      api.get(`${path}/timeline`, {}, { signal }),
      ride.picked_up_at ? api.get(`${path}/route`, {}, { signal }) : null,
      isLive(ride) ? null : api.get(`${path}/receipt`, {}, { signal }),
    ]);
    await learnNames(timeline);
    signal.throwIfAborted();
    journey = way;
    settled = !isLive(ride);

    if (first) {
      fill(body, summary, fare, choice, story);
      sketch.pin("pickup", ride.pickup);
      sketch.pin("destination", ride.destination);
      const { lat, lng } = ride.driver ?? {};
      const car = lat === undefined || lng === undefined ? [] : [{ lat, lng }];
      reveal([
        ride.pickup,
        ride.destination,
        ...car,
        ...pointsOf(way.plan?.geometry),
        ...pointsOf(driven?.geometry),
      ]);
    }
    sketch.line("faint", driven?.geometry && way.plan?.geometry);
    sketch.line("route", driven?.geometry ?? way.plan?.geometry);
    sketch.ring(isLive(ride) ? ride.driver?.id : undefined);

    redraw(status, chip(statusOf(ride)));
    redraw(
      summary,
      h(
        "section",
        { "aria-label": "Summary" },
        h(
          "ol",
          { class: "stops" },
          h("li", { "aria-label": "Pickup" }, way.from),
          h("li", { "aria-label": "Destination" }, way.to),
        ),
        factsOf(ride),
        peopleOf(desk, ride),
        isLive(ride) && ride.status !== "in_progress" && cancelButton(desk, ride, refresh),
      ),
    );
    redraw(fare, receipt && section("Receipt", receiptView(receipt)));
    redraw(choice, section("Why this driver", choiceView(desk, timeline, driverName)));
    const reference = dotted(productName(ride.ride_type), dateTime(ride.requested_at));
    redraw(
      story,
      section(
        "Timeline",
        timelineView(timeline, driverName),
        h("small", { class: "muted" }, reference, h("br"), h("code", null, id)),
      ),
    );
  };

  const refresh = paced(300, () =>
    load().catch((error) => {
      settled = !error.transient;
      if (journey || signal.aborted) return;
      const unknown = emptyState("search", "No such ride", `The city does not know ${id}.`);
      fill(
        body,
        error.status === 404 ? unknown : errorState("This ride could not be shown", error, refresh),
      );
    }),
  );
  feed.on("ride", (ride) => ride.request_id === id && refresh(), signal);
  feed.on("offer", (rideId) => rideId === id && refresh(), signal);
  feed.on("online", (online) => online && refresh(), signal);
  const timer = setInterval(
    () => !settled && feed.online && !document.hidden && refresh(),
    REFRESH_MS,
  );
  signal.addEventListener("abort", () => clearInterval(timer));
  refresh();
}
