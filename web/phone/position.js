/** The browser's position, and why there is none. */

/** @typedef {import("./path.js").Pose & {speed: number | null}} Fix */

const PATIENCE_MS = 30_000;
const INSECURE =
  "Browsers give a position only on HTTPS or localhost, and this page is on neither.";
const REFUSED = "Location is blocked. Allow it for this site in the browser's settings.";
const MISSING = "This device cannot find its position. Check that its location services are on.";

/**
 * @param {GeolocationPosition} position
 * @returns {Fix}
 */
function fixOf({ coords }) {
  const heading = Number.isFinite(coords.heading) ? coords.heading : null;
  return { lat: coords.latitude, lng: coords.longitude, heading, speed: coords.speed };
}

// Everyone shares one watch: beside a watch, Chromium leaves a second request waiting for a move.
/** @type {Set<(news: Fix | string) => void>} */
const listeners = new Set();
/** @type {Fix | string | null} */
let latest = null;
let watch = 0;

/** @param {Fix | string} news */
function tell(news) {
  latest = news;
  for (const listener of listeners) listener(news);
}

/**
 * Asks for leave if need be.
 * @param {(news: Fix | string) => void} listener Hears each fix, or why there is none.
 * @returns {() => void} Stops watching.
 */
export function watchPosition(listener) {
  listeners.add(listener);
  if (!isSecureContext) {
    latest = INSECURE;
  } else if (listeners.size === 1) {
    watch = navigator.geolocation.watchPosition(
      (position) => tell(fixOf(position)),
      (error) => tell(error.code === error.PERMISSION_DENIED ? REFUSED : MISSING),
      { enableHighAccuracy: true, maximumAge: 2000 },
    );
  }
  queueMicrotask(() => latest && listeners.has(listener) && listener(latest));
  return () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    navigator.geolocation.clearWatch(watch);
    latest = null;
  };
}

/**
 * Fails with an error whose message is for the user.
 * @returns {Promise<Fix>}
 */
export function findPosition() {
  return new Promise((resolve, reject) => {
    /** @param {Fix | string} news */
    const settle = (news) => {
      clearTimeout(timer);
      stop();
      if (typeof news === "string") reject(new Error(news));
      else resolve(news);
    };
    const timer = setTimeout(settle, PATIENCE_MS, MISSING);
    const stop = watchPosition(settle);
  });
}

/** Whether the position can be read without a prompt. */
export async function mayLocate() {
  if (!isSecureContext) return false;
  return (await navigator.permissions.query({ name: "geolocation" })).state === "granted";
}
