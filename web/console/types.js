/** The API's shapes that only the console uses. docs/openapi.yaml is their source. */

/** @import { FleetDriver, Ride } from "../lib/types.js" */

/** @typedef {"rider" | "driver" | "dispatcher" | "operator"} Role */
/** @typedef {{role: Role, id: string}} Person */
/**
 * @typedef {Person & {status: "invited" | "joined" | "revoked" | "expired", invited_at?: string,
 *   expires_at?: string, joined_at?: string, revoked_at?: string}} Access
 */
/** @typedef {Access & {code: string, link: string}} Invitation */

/** @typedef {"no_car_near" | "no_driver" | "late" | "rider_busy"} Risk */
/** @typedef {Ride & {risk?: Risk}} UpcomingRide */
/** @typedef {{rides: UpcomingRide[], next_cursor: string | null}} Upcoming */

/** @typedef {{drivers: FleetDriver[], next_cursor: string | null}} Drivers */
/**
 * @typedef {{driver_id: string, name?: string, state: FleetDriver["state"], zone: string,
 *   place: number, since: string, away: boolean}} QueuedDriver
 */

/**
 * @typedef {{dry_run: boolean, rows: number, imported: number, ignored_columns: string[],
 *   errors: {line: number, driver_id?: string, detail: string}[]}} ImportReport
 */
/**
 * @typedef {{status: "off" | "ok" | "failing", host?: string, delivered: number, failures: number,
 *   waiting: number, more_waiting: boolean, oldest_waiting_at?: string, last_delivered_at?: string,
 *   last_failed_at?: string, last_error?: string}} Webhooks
 */

export {};
