// Calls the API. The key is stored for this tab only, and not in a cookie, so no other page can send it.

import { signal } from "./signals.js";
import { plain } from "./words.js";

/** @import { FieldProblem, OrganizationChoice, Problem } from "berth" */
/** @typedef {Record<string, string | number | boolean | null | undefined | string[]>} Parameters */
/** @typedef {{method?: string, body?: unknown, headers?: Record<string, string>, key?: string}} Options */

const KEY = "berth.key";
/** The server gives up on a request after 30 seconds. */
const TIMEOUT_MS = 35_000;

const [key, setKey] = signal(sessionStorage.getItem(KEY));
const [whyEnded, setWhyEnded] = signal("");

export const session = {
  key,
  whyEnded,
  /** @type {(key: string) => void} */
  begin: (key) => {
    sessionStorage.setItem(KEY, key);
    setKey(key);
  },
  /** @type {(why?: string) => void} */
  end: (why = "") => {
    sessionStorage.removeItem(KEY);
    setWhyEnded(why);
    setKey(null);
  },
};

export class Refusal extends Error {
  /**
   * @param {number} status It is 0 if there was no answer.
   * @param {Problem} problem
   */
  constructor(status, { message, detail, organizations }) {
    super(message);
    this.status = status;
    /** @type {FieldProblem[]} */
    this.faults = typeof detail === "string" ? [] : detail;
    /** @type {OrganizationChoice[]} */
    this.organizations = organizations ?? [];
  }
}

/** @type {(error: unknown) => number | undefined} */
export const statusOf = (error) => (error instanceof Refusal ? error.status : undefined);

/**
 * Whether the same request may succeed later.
 * @type {(error: unknown) => boolean}
 */
export const isOutage = (error) =>
  error instanceof Refusal && (error.status === 0 || error.status === 429 || error.status >= 500);

/** @type {(error: unknown) => string} */
export const explain = (error) => {
  if (error instanceof Refusal && error.message.includes("ETag"))
    return "Someone else has just changed this. Try again.";
  return error instanceof Error ? plain(error.message) : String(error);
};

/** @type {(path: string, parameters: Parameters) => string} */
export const withQuery = (path, parameters) => {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values]
      .flat()
      .flatMap((value) => (value === "" || value === null || value === undefined ? [] : [[name, String(value)]])),
  );
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path;
};

/** @type {(path: string, options?: Options) => Promise<Response>} */
export const send = async (path, { method, body, headers, key } = {}) => {
  const [own, abort] = [sessionStorage.getItem(KEY), new AbortController()];
  // The limit ends with the headers, so that a long download may go on.
  const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);
  const response = await fetch(`/api/v2/${path}`, {
    method,
    headers: { Authorization: `Bearer ${key ?? own}`, ...headers },
    body: JSON.stringify(body),
    cache: "no-store",
    signal: abort.signal,
  }).catch(() => undefined);
  clearTimeout(timer);
  if (!response) throw new Refusal(0, { message: "Berth cannot be reached.", detail: [] });
  if (response.ok) return response;
  const fromProxy = { message: `The server answered ${response.status}.`, detail: [] };
  const refusal = new Refusal(response.status, await response.json().catch(() => fromProxy));
  // A late answer for an earlier key must not end the session that has begun since.
  if (response.status === 401 && key === undefined && own !== null && own === sessionStorage.getItem(KEY)) {
    session.end(`You were signed out. ${explain(refusal)}`);
  }
  throw refusal;
};

/** @type {(response: Response) => Promise<any>} */
const bodyOf = async (response) => {
  if (response.status === 204) return undefined;
  return response.json().catch(() => {
    throw new Refusal(0, { message: "Berth's answer was cut off.", detail: [] });
  });
};

/** @type {(path: string, parameters?: Parameters) => Promise<any>} */
export const read = (path, parameters = {}) => send(withQuery(path, parameters)).then(bodyOf);

/** @type {(method: string, path: string, body?: unknown, headers?: Record<string, string>) => Promise<any>} */
export const write = (method, path, body, headers) => send(path, { method, body, headers }).then(bodyOf);

/**
 * Reads a resource, with the header that makes a write fail if it has changed since.
 * @type {(path: string) => Promise<{value: any, unchanged: Record<string, string>}>}
 */
export const readForEdit = async (path) => {
  const response = await send(path);
  return { value: await bodyOf(response), unchanged: { "If-Match": response.headers.get("etag") ?? "*" } };
};

/** @type {(path: string, parameters?: Parameters) => Promise<any[]>} */
export const readAll = async (path, parameters = {}) => {
  const all = [];
  for (;;) {
    const page = await read(path, { ...parameters, limit: 100, offset: all.length });
    all.push(...page.data);
    if (!page.next) return all;
  }
};

/**
 * A link could not carry the key, so the file is fetched first.
 * @type {(path: string, name: string) => Promise<void>}
 */
export const download = async (path, name) => {
  const href = URL.createObjectURL(await (await send(path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};
