/** A ride and a driver, each as two lines of a list. */

import { chip, h } from "../lib/dom.js";
import { dateTime, day, money, nameOf, productName, statusOf, time } from "../lib/format.js";
import { dotted, modelOf, plateOf, ratingOf, stateChip } from "./parts.js";

/** @import { FleetDriver, Ride } from "../lib/types.js" */

/**
 * @param {Ride} ride
 * @param {number} nowMs
 */
export function rideRow(ride, nowMs) {
  const booked = (day(ride.requested_at) === day(nowMs) ? time : dateTime)(ride.requested_at);
  const fare =
    ride.fare_cents === undefined
      ? h("span", { class: "muted", title: "As quoted" }, money(ride.quoted_fare_cents, ride))
      : h("span", null, money(ride.fare_cents, ride));
  const facts = dotted(booked, productName(ride.ride_type), ride.driver && nameOf(ride.driver));
  return [
    h("strong", { class: "clip" }, nameOf(ride.rider)),
    chip(statusOf(ride)),
    h("small", { class: "muted clip" }, facts),
    fare,
  ];
}

/** @param {FleetDriver} driver */
export function driverRow(driver) {
  const facts = dotted(productName(driver.product), ratingOf(driver), modelOf(driver));
  return [
    h("strong", { class: "clip" }, driver.name || driver.driver_id),
    stateChip(driver.state),
    h("small", { class: "muted clip" }, facts),
    plateOf(driver),
  ];
}
