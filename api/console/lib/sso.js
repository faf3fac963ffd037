// Signs in through the identity provider, on Berth's sign-in page.

import { session } from "./api.js";
import { followAddress } from "./router.js";

const PENDING = "berth.pending";

/** @type {(bytes: Uint8Array) => string} */
const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

export const randomToken = () => hex(crypto.getRandomValues(new Uint8Array(32)));

/** @type {() => Promise<boolean>} */
export const hasProvider = () =>
  fetch("/sign-in/provider").then(
    (response) => response.ok,
    () => false,
  );

/** @type {() => Promise<void>} */
export const beginSignIn = async () => {
  const verifier = randomToken();
  sessionStorage.setItem(PENDING, JSON.stringify({ verifier, hash: location.hash }));
  const challenge = hex(new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier))));
  location.assign(`/sign-in?return=console&challenge=${challenge}`);
};

/**
 * Trades the code in the address for a token, and returns to the page on which the sign-in began.
 * @type {() => Promise<void>}
 */
export const finishSignIn = async () => {
  const code = /^#code=(\w+)$/.exec(location.hash)?.[1];
  if (code === undefined) return;
  /** @type {{verifier?: string, hash?: string}} */
  const { verifier, hash } = JSON.parse(sessionStorage.getItem(PENDING) ?? "{}");
  sessionStorage.removeItem(PENDING);
  history.replaceState(null, "", `/${hash ?? ""}`);
  followAddress();
  const request = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch("/sign-in/token", { ...request, body: JSON.stringify({ code, verifier }) });
  if (response.ok) session.begin((await response.json()).token);
  else session.end("The sign-in has expired. Try again.");
};

/**
 * Also ends this browser's sessions with workloads.
 * @type {() => Promise<void>}
 */
export const signOut = async () => {
  const response = await fetch("/sign-out", { method: "POST", redirect: "manual" }).catch(() => undefined);
  session.end();
  // That page says whether those sessions remain, and can try again.
  if (response === undefined || response.status >= 500) location.assign("/sign-out");
};
