/** Rides and drivers, each as two lines of a list. */

import { chip, h, icon } from "../lib/dom.js";
import {
  appointment,
  dateTime,
  day,
  money,
  nameOf,
  needsOf,
  productName,
  statusOf,
  time,
} from "../lib/format.js";
import { dotted, modelOf, plateOf, ratingOf, riderName, stateChip } from "./parts.js";

/** @import { FleetDriver, Ride } from "../lib/types.js" */
/** @import { QueuedDriver, Risk, UpcomingRide } from "./types.js" */

/** @type {Record<Risk, string>} */
const RISKS = {
  no_car_near: "no suitable car is free nearby",
  no_driver: "no driver has accepted yet",
  late: "its car is running late",
  rider_busy: "the rider is on another ride",
};

/**
 * @param {Ride} ride
 * @param {number} nowMs
 */
export function rideRow(ride, nowMs) {
  const at = ride.pickup_at ?? ride.requested_at;
  const booked = (ride.pickup_at ? "For " : "") + (day(at) === day(nowMs) ? time : dateTime)(at);
  const fare =
    ride.fare_cents === undefined
      ? h("span", { class: "muted", title: "As quoted" }, money(ride.quoted_fare_cents, ride))
      : h("span", null, money(ride.fare_cents, ride));
  const facts = dotted(booked, productName(ride.ride_type), ride.driver && nameOf(ride.driver));
  return [
    h("strong", { class: "clip" }, riderName(ride)),
    chip(statusOf(ride)),
    h("small", { class: "muted clip" }, facts),
    fare,
  ];
}

/** @param {UpcomingRide} ride */
export function upcomingRow(ride) {
  const { rider, driver, risk } = ride;
  const facts = dotted(
    nameOf(rider),
    productName(ride.ride_type),
    ...needsOf(ride),
    driver && nameOf(driver),
  );
  return [
    h("strong", { class: "clip" }, appointment(ride.pickup_at ?? ride.requested_at)),
    chip(statusOf(ride)),
    h("small", { class: "muted clip" }, facts),
    h("span", { class: "muted" }, money(ride.quoted_fare_cents, ride)),
    risk && h("small", { class: "risk" }, icon("alert"), ` At risk: ${RISKS[risk] ?? risk}`),
  ];
}

/** @param {QueuedDriver} driver */
export function queueRow(driver) {
  // One who has a ride is listed in case it falls through, but stands in nobody's way.
  const waits =
    driver.state !== "to_pickup" && driver.state !== "waiting" && driver.state !== "on_trip";
  const facts = dotted(driver.zone, `since ${time(driver.since)}`);
  return [
    h("strong", { class: "clip" }, waits && `${driver.place}. `, driver.name || driver.driver_id),
    stateChip(driver),
    h("small", { class: "muted clip" }, facts),
    driver.away && h("small", { class: "muted" }, "Outside the zone"),
  ];
}

/** @param {FleetDriver} driver */
export function driverRow(driver) {
  const facts = dotted(productName(driver.product), ratingOf(driver), modelOf(driver));
  return [
    h("strong", { class: "clip" }, driver.name || driver.driver_id),
    stateChip(driver),
    h("small", { class: "muted clip" }, facts),
    plateOf(driver),
  ];
}
