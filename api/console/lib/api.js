// Calls the API. The key is stored for this tab only, and not in a cookie, so no other page can send it.

/** @import { FieldProblem, OrganizationChoice, Problem } from "berth" */

const KEY = "berth.key";

export const session = {
  /** @type {() => boolean} */
  exists: () => sessionStorage.getItem(KEY) !== null,
  /** @type {(key: string) => void} */
  begin: (key) => sessionStorage.setItem(KEY, key),
  /** @type {() => void} */
  end: () => {
    sessionStorage.removeItem(KEY);
    dispatchEvent(new Event("signedout"));
  },
};

export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor({ message, detail, organizations }) {
    super(message);
    /** @type {FieldProblem[]} */
    this.faults = typeof detail === "string" ? [] : detail;
    /** @type {OrganizationChoice[]} */
    this.organizations = organizations ?? [];
  }
}

/** @type {(error: unknown) => string} */
export const explain = (error) => (error instanceof Error ? error.message : String(error));

/** @typedef {{method?: string, body?: unknown, ifMatch?: string | null, key?: string}} Options */

/** @type {(path: string, options?: Options) => Promise<Response>} */
export const send = async (path, { method, body, ifMatch, key } = {}) => {
  const response = await fetch(`/api/v2/${path}`, {
    method,
    headers: { Authorization: `Bearer ${key ?? sessionStorage.getItem(KEY)}`, ...(ifMatch && { "If-Match": ifMatch }) },
    body: JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(35_000),
  }).catch(() => {
    throw new Error("Berth cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401 && key === undefined) session.end();
  if (response.status === 412)
    throw new Error("Someone else changed this while the form was open. Cancel, and open it again.");
  const fromProxy = { message: `The server answered ${response.status}.`, detail: [] };
  throw new Refusal(await response.json().catch(() => fromProxy));
};

/** @type {<T>(path: string) => Promise<T>} */
export const read = async (path) => (await send(path)).json();

/**
 * Reads all pages of a list.
 * @template T
 * @param {string} path
 * @returns {Promise<T[]>}
 */
export async function readAll(path) {
  /** @type {T[]} */
  const all = [];
  for (;;) {
    /** @type {{data: T[], next?: string | null}} */
    const page = await read(`${path}?limit=100&offset=${all.length}`);
    all.push(...page.data);
    if (!page.next) return all;
  }
}
