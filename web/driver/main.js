/** The driver page: joins the shift, the car's position and the map, and draws them. */

import { ApiError } from "../lib/api.js";
import { h, iconButton, messageOf } from "../lib/dom.js";
import { signIn } from "../lib/session.js";
import { openAccount } from "../phone/account.js";
import { Guide } from "../phone/guide.js";
import { Kept } from "../phone/kept.js";
import { openScene } from "../phone/scene.js";
import { bar, closePages, setConnected, show } from "../phone/shell.js";
import { destinationOf, stopsAhead, targetOf, wayKeyOf } from "../phone/stops.js";
import { Travel } from "../phone/travel.js";
import { chime, keepAwake } from "./alerts.js";
import { Autopilot } from "./autopilot.js";
import { Duty } from "./duty.js";
import { earningsButton } from "./earnings.js";
import { Gps } from "./gps.js";
import { Hail } from "./hail.js";
import { Pinger } from "./pinger.js";
import { watchSurge } from "./surge.js";
import { endedView, tripView } from "./trip-views.js";
import { offerView, offlineView, suspendedView, waitingView } from "./views.js";

const CHIME_EVERY_MS = 3000;
const EARNINGS_EVERY_MS = 20_000;

const session = await signIn("driver");
const { api } = session;
const scene = await openScene(api);
const travel = new Travel(session, scene);
const guide = new Guide(api, drawMap);
const gps = new Gps(api.clock, moved);
const autopilot = new Autopilot(session, scene, guide, moved);
const selfDriving = new Kept(session, "self-driving", true);
const car = () => (session.demo && selfDriving.value ? autopilot : gps);
const pinger = new Pinger(session, readPing, hearVerdict);
const duty = new Duty(session, pinger, update);
const hail = new Hail(api, scene, duty, update);
const earnings = earningsButton(api);
const surge = watchSurge(session, scene);

let refusal = ""; // Of the last ping.
let shown = "";
let chiming = 0;
let announced = ""; // The last ride that the office gave.

/** @type {import("./views.js").Cab} */
const cab = {
  session,
  duty,
  guide,
  pinger,
  position: () => car().pose,
  openHail: () => hail.open(),
  trouble() {
    const { pose, trouble } = car();
    const outside = duty.online && !duty.trip && pose && !scene.covers(pose);
    return (
      trouble || refusal || (outside ? "You are outside the area that this service covers." : "")
    );
  },
};

/** @returns {import("./pinger.js").Ping | null} */
function readPing() {
  // What the car drives on after the drop-off must not be billed.
  const { dropOff } = duty;
  return dropOff ? { ...dropOff, ts: api.clock.now() } : car().read();
}

/** @param {import("./pinger.js").Verdict | ApiError} verdict */
function hearVerdict(verdict) {
  if (verdict instanceof ApiError) {
    if (!verdict.transient) refusal = messageOf(verdict);
    return;
  }
  refusal = verdict.reason === "full" ? "The service has no room for another driver." : "";
  if (verdict.reason === "offline") duty.stand();
  // The phone's clock was changed, or the server's.
  if (verdict.reason === "future") api.status().catch(() => {});
}

async function goOnline() {
  await car().prepare();
  if (!car().trouble) await duty.go("online");
}

function autopilotSwitch() {
  const box = h("input", { type: "checkbox", role: "switch", checked: selfDriving.value });
  box.addEventListener("change", () => {
    selfDriving.value = box.checked;
    drawMap();
  });
  const words = [
    h("strong", null, "Let the car drive itself"),
    h("small", { class: "muted" }, "In the demo, in place of your position"),
  ];
  return h("label", { class: "setting row" }, h("span", { class: "lines grow" }, words), box);
}

/** @returns {[key: string, make: () => import("../phone/shell.js").View]} */
function currentView() {
  const { offer, trip, ride, next, suggestion } = duty;
  if (offer) return [JSON.stringify([offer, trip?.request_id]), () => offerView(cab, offer)];
  if (hail.draft) return [JSON.stringify(hail.draft), () => hail.view()];
  if (trip) {
    const key = `${trip.request_id} ${trip.status} ${duty.pendingStep} ${next?.request_id} ${duty.leaving}`;
    const details = `${wayKeyOf(trip)} ${trip.payment} ${trip.pin_guesses_left} ${duty.wrongPinOf} ${duty.suspended}`;
    return [`${key} ${details}`, () => tripView(cab, trip)];
  }
  if (ride) return [ride.request_id, () => endedView(cab, ride)];
  if (duty.suspended) return ["suspended", suspendedView];
  if (duty.online) {
    const key = JSON.stringify([suggestion?.point, duty.repositioning, duty.queue]);
    return [key, () => waitingView(cab, surge.summary)];
  }
  return ["offline", () => offlineView(cab, goOnline, session.demo && autopilotSwitch())];
}

/** Where the car is to go now. */
function target() {
  const { trip } = duty;
  if (trip) return targetOf(trip);
  return duty.repositioning ? spot() : null;
}

/** Where an idle driver is advised to wait. */
function spot() {
  return duty.online && !duty.ride && !duty.offer ? (duty.suggestion?.point ?? null) : null;
}

function drawMap() {
  const { pose } = car();
  const journey = duty.trip ?? duty.offer;
  const onBoard = duty.trip?.status === "in_progress";
  const fetching = duty.trip?.status === "matched";
  const hailed = duty.offer ? null : hail.draft?.destination;
  guide.follow(pose, target());
  scene.draw({
    car: pose,
    pickup: onBoard ? null : journey?.pickup,
    stops: fetching ? [] : stopsAhead(journey),
    stopsMade: duty.trip?.stops_made,
    destination: fetching ? null : (hailed ?? destinationOf(journey)),
    next: onBoard ? (duty.offer ?? duty.next)?.pickup : null,
    spot: spot(),
    rider: duty.riderAt,
    line: guide.ahead?.points,
  });
}

/** The car has a new position, or has lost it. */
function moved() {
  const { pose } = car();
  if (pose && !duty.trip) travel.pass(pose);
  drawMap();
  pinger.feed();
}

function update() {
  setConnected(duty.connected);
  if (!duty.known) return;
  pinger.metered = duty.trip?.status === "in_progress";
  keepAwake(duty.online);
  gps.run(duty.online && car() === gps);
  autopilot.run(duty.online && car() === autopilot);
  pinger.run(duty.online);

  const [key, make] = currentView();
  if (key !== shown) {
    shown = key;
    travel.enter(duty.trip?.city);
    show(make());
    scene.recentre();
    surge.show(!duty.trip && !duty.offer);
    if (!duty.trip && !duty.offer) earnings.refresh();
    if (duty.trip && !duty.pendingStep) pinger.ping();
    clearInterval(chiming);
    if (duty.offer) announceOffer();
  }
  if (duty.assigned && duty.assigned !== announced) {
    closePages();
    chime();
  }
  announced = duty.assigned;
  drawMap();
}

function announceOffer() {
  closePages();
  chime();
  chiming = window.setInterval(() => duty.connected && chime(), CHIME_EVERY_MS);
}

bar.append(
  iconButton("user", "Account", () => openAccount(session, "driver")),
  earnings.element,
  scene.recentreButton,
);
setInterval(() => duty.connected && earnings.refresh(), EARNINGS_EVERY_MS);
earnings.refresh();
duty.connect();
