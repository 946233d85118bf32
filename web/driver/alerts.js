/** Keeping a driver's attention: a screen that stays on, and a chime. */

/** @type {AudioContext | undefined} */
let audio;
/** @type {Promise<WakeLockSentinel | null> | null} */
let wakeLock = null;

// Browsers allow sound only once the page has been touched, which also holds after a reload.
for (const type of ["click", "keydown"]) {
  addEventListener(type, () => {
    audio ??= new AudioContext();
    audio.resume();
  });
}

// A page that is hidden loses its lock.
document.addEventListener("visibilitychange", () => {
  if (wakeLock && !document.hidden) wakeLock = lockScreen();
});

/** Plain HTTP has no wake lock, and a phone that is saving its battery may refuse one. */
function lockScreen() {
  return navigator.wakeLock?.request("screen").catch(() => null) ?? null;
}

/** @param {boolean} awake */
export function keepAwake(awake) {
  if (awake) {
    wakeLock ??= lockScreen();
  } else {
    wakeLock?.then((lock) => lock?.release());
    wakeLock = null;
  }
}

export function isMuted() {
  return !audio;
}

export function chime() {
  if (!audio) return;
  navigator.vibrate?.([150, 80, 150]);
  for (const [i, frequency] of [659, 880, 1319].entries()) {
    const start = audio.currentTime + i * 0.14;
    const tone = new OscillatorNode(audio, { frequency, type: "triangle" });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.4, start).exponentialRampToValueAtTime(0.001, start + 0.6);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.6);
  }
}
