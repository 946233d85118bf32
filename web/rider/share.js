/** The page that gives a rider a link to their trip, for someone else to follow. */

import { field, h, toast } from "../lib/dom.js";
import { action, openPage } from "../phone/shell.js";

/** @import { Api } from "../lib/api.js" */
/** @import { Ride } from "../lib/types.js" */

/**
 * @param {Api} api
 * @param {Ride} ride
 */
export async function openShare(api, ride) {
  /** @type {{link: string}} */
  const { link } = await api.post(`/v1/rides/${ride.request_id}/share`, {}, { retry: true });
  const url = new URL(link, location.href).href;
  const input = h("input", { class: "input", readonly: true, value: url });
  input.addEventListener("focus", () => input.select());
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(url);
      toast("Copied");
    } catch {
      input.focus(); // Plain HTTP has no clipboard.
      toast("The link is selected. Copy it from there.");
    }
  };
  const send = () =>
    navigator.share({ title: "Follow my trip", url }).catch((error) => {
      if (error.name !== "AbortError") throw error;
    });
  const canSend = "share" in navigator;
  openPage(
    "Share trip",
    h(
      "p",
      { class: "muted" },
      "Whoever has this link sees the car, the driver and where you are going, until the trip ends.",
    ),
    field("Link", input),
    canSend && action("Send link", send, "primary"),
    action("Copy link", copy, canSend ? "" : "primary"),
  );
}
