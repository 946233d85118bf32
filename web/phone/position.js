/** The browser's position, and why there is none. */

/** @typedef {import("./path.js").Pose & {speed: number | null}} Fix */

const OPTIONS = { enableHighAccuracy: true, maximumAge: 2000 };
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

/** @param {GeolocationPositionError} error */
function explain(error) {
  return error.code === error.PERMISSION_DENIED ? REFUSED : MISSING;
}

/**
 * Asks for leave if need be. Fails with an error whose message is for the user.
 * @returns {Promise<Fix>}
 */
export function findPosition() {
  return new Promise((resolve, reject) => {
    if (!isSecureContext) throw new Error(INSECURE);
    navigator.geolocation.getCurrentPosition(
      (position) => resolve(fixOf(position)),
      (error) => reject(new Error(explain(error))),
      { ...OPTIONS, timeout: 15_000 },
    );
  });
}

/**
 * @param {(fix: Fix) => void} onFix
 * @param {(why: string) => void} onLoss
 * @returns {() => void} Stops watching.
 */
export function watchPosition(onFix, onLoss) {
  if (!isSecureContext) {
    onLoss(INSECURE);
    return () => {};
  }
  const watch = navigator.geolocation.watchPosition(
    (position) => onFix(fixOf(position)),
    (error) => onLoss(explain(error)),
    OPTIONS,
  );
  return () => navigator.geolocation.clearWatch(watch);
}

/** Whether the position can be read without a prompt. */
export async function mayLocate() {
  if (!isSecureContext) return false;
  return (await navigator.permissions.query({ name: "geolocation" })).state === "granted";
}
