/** Signing in: by a link, by a token kept from before, by the demo's own, or by pasting one. */

import { Api, ApiError, fetchOnce, randomKey } from "./api.js";
import { errorState, field, fill, h } from "./dom.js";
import { setTimeZone } from "./format.js";

/** @typedef {"rider" | "driver" | "operator"} Role */
/**
 * @typedef {object} Session
 * @property {Api} api With its clock set.
 * @property {string} id
 * @property {boolean} demo
 * @property {Role} role
 * @property {string} city The one that the page is about.
 * @property {string[]} cities
 * @property {import("./types.js").Product[]} products The first is the default.
 * @property {() => void} signOut
 */

const RETRY_MS = 3000;

/**
 * What a token says of itself. Only the server can tell whether that is true.
 * @param {string} token
 * @returns {{sub: string, role: string, exp: number} | null}
 */
function claimsOf(token) {
  const payload = /^[\w-]+\.([\w-]+)\.[\w-]+$/.exec(token)?.[1] ?? "";
  try {
    return JSON.parse(atob(payload.replaceAll("-", "+").replaceAll("_", "/")));
  } catch {
    return null;
  }
}

/**
 * @param {string} token
 * @param {Role} role
 * @returns {string} Why it will not do, or "".
 */
function faultOf(token, role) {
  const claims = claimsOf(token);
  if (!claims) return "That is not a whole link or token. Copy all of it.";
  return claims.role === role
    ? ""
    : `That token's role is ${claims.role}, and this page needs ${role}.`;
}

/** Takes the token out of the address, so that it is not bookmarked or shared by accident. */
function takeLinkedToken() {
  const url = new URL(location.href);
  const fragment = new URLSearchParams(url.hash.slice(1));
  const token = fragment.get("token");
  fragment.delete("token");
  url.hash = fragment.toString();
  if (token) history.replaceState(null, "", url);
  return token;
}

/** @param {Role} role */
async function demoToken(role) {
  const key = `flagfall.${role}.demo-id`;
  const id = localStorage.getItem(key) ?? `guest-${role}-${randomKey().slice(0, 6)}`;
  localStorage.setItem(key, id);
  const reply = await fetchOnce("POST", "/v1/demo/token", { body: { role, id } });
  return /** @type {string} */ ((await reply.json()).token);
}

/**
 * @param {HTMLElement} screen
 * @param {Role} role
 * @param {string} fault Of the last token, if any.
 * @returns {Promise<string>}
 */
function askForToken(screen, role, fault) {
  const input = h("input", {
    class: "input",
    required: true,
    autocomplete: "off",
    spellcheck: "false",
  });
  const form = h(
    "form",
    { class: "card stack" },
    h("img", { src: "/web/icon.svg", alt: "", width: 44, height: 44 }),
    h("h1", null, "Sign in to Flagfall"),
    h(
      "p",
      { class: "muted" },
      "Open the link that you were sent. Whoever runs the server makes one with:",
    ),
    h("code", null, `flagfall token --role ${role} `, h("span", null, "--id NAME")),
    field("Link or token", input),
    h("p", { class: "notice", "data-tone": "bad", role: "alert" }, fault),
    h("button", { class: "button primary" }, "Sign in"),
  );
  fill(screen, form);
  input.focus();
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      resolve(input.value.replace(/^.*token=|^\s*Bearer|[\s"']/g, ""));
    });
  });
}

/**
 * Repeats `work` until the server answers it, and says so meanwhile.
 * @template T
 * @param {HTMLElement} screen
 * @param {() => Promise<T>} work
 */
async function untilReached(screen, work) {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof ApiError && error.transient)) throw error;
      await new Promise((resolve) => {
        fill(
          screen,
          errorState("Waiting for the server", error, () => resolve(null)),
        );
        setTimeout(resolve, RETRY_MS);
      });
    }
  }
}

/** @param {Role} role */
const cityKey = (role) => `flagfall.${role}.city`;

/**
 * Makes the session one of this city: its requests, its products and its time zone.
 * @param {Omit<Session, "demo">} session
 * @param {string} city
 */
export async function enterCity(session, city) {
  const named = session.cities.length > 1 ? city : "";
  /** @type {import("./types.js").Products} */
  const { time_zone, products } = await session.api.get("/v1/products", { city: named });
  setTimeZone(time_zone);
  Object.assign(session, { city, products });
  session.api.city = named;
  if (named) localStorage.setItem(cityKey(session.role), city);
}

/**
 * The one that the address names, or else the last one, or else the first.
 * @param {Role} role
 * @param {string[]} cities
 */
function chooseCity(role, cities) {
  const find = (/** @type {string | null} */ wanted) =>
    cities.find((name) => name.toLowerCase() === wanted?.toLowerCase());
  const linked = new URLSearchParams(location.hash.slice(1)).get("city");
  return find(linked) ?? find(localStorage.getItem(cityKey(role))) ?? cities[0];
}

/**
 * @param {Role} role
 * @param {string} token
 * @param {() => void} signOut
 */
async function open(role, token, signOut) {
  const api = new Api(token, () => {});
  const cities = (await api.status()).cities.map(({ name }) => name);
  const id = claimsOf(token)?.sub ?? "";
  const session = { api, id, role, city: "", cities, products: [], signOut };
  await enterCity(session, chooseCity(role, cities));
  if (session.city !== cities[0]) await api.status(); // Each city has its own clock.
  // The token stays, so that signing in tries it again and shows why it is refused.
  api.onSignedOut = () => location.reload();
  return session;
}

/**
 * Covers the page until somebody is signed in. If their token later expires, the page reloads.
 * @param {Role} role
 * @returns {Promise<Session>}
 */
export async function signIn(role) {
  const key = `flagfall.${role}.token`;
  const signOut = () => {
    localStorage.removeItem(key);
    location.reload();
  };
  // A link that is opened in the page's own tab changes only the fragment.
  window.addEventListener(
    "hashchange",
    () => location.hash.includes("token=") && location.reload(),
  );

  const covered = [...document.body.children].filter((child) => !child.matches(".toasts"));
  for (const element of covered) element.toggleAttribute("inert", true);
  const spinner = h("span", { class: "spinner", role: "progressbar", "aria-label": "Signing in" });
  const screen = document.body.appendChild(h("div", { class: "sign-in" }, spinner));

  let token = takeLinkedToken() ?? localStorage.getItem(key);
  /** @type {{enabled: boolean}} */
  const { enabled: demo } = await untilReached(screen, async () =>
    (await fetchOnce("GET", "/v1/demo")).json(),
  );
  for (let fault = ""; ; token = null) {
    const ready = !token && demo;
    token ??= await (ready
      ? untilReached(screen, () => demoToken(role))
      : askForToken(screen, role, fault));
    fault = faultOf(token, role);
    if (fault) continue;
    try {
      const session = await untilReached(screen, open.bind(null, role, token, signOut));
      // A demo's token is not kept: the next demo at this address may have another secret.
      if (!ready) localStorage.setItem(key, token);
      screen.remove();
      for (const element of covered) element.removeAttribute("inert");
      return { ...session, demo };
    } catch (error) {
      if (ready || !(error instanceof ApiError)) throw error;
      if (localStorage.getItem(key) === token) localStorage.removeItem(key);
      fault = `The server refused that token: ${error.message}`;
    }
  }
}
