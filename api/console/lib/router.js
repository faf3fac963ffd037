// The page and its options live in the address, so that Back and shared links work.

import { withQuery } from "./api.js";
import { memo, signal } from "./signals.js";

/** @import { Parameters } from "./api.js" */

const [hash, setHash] = signal(location.hash);
export const followAddress = () => setHash(location.hash);
addEventListener("hashchange", followAddress);

export const path = () => hash().split("?")[0]?.replace(/^#\/?/, "") ?? "";
const parameters = () => new URLSearchParams(/\?.*/s.exec(hash())?.[0]);

/**
 * Gives a function that reads one option of the address.
 * @type {(name: string, usual?: string) => () => string}
 */
export const option = (name, usual = "") => memo(() => parameters().get(name) ?? usual);

/** @type {(path: string, options?: Parameters) => string} */
export const address = (path, options = {}) => withQuery(`#/${path}`, options);

/**
 * Changes options of the present page. Any change but that of the page's number returns to the first page.
 * @type {(changes: Parameters, how?: "pushState" | "replaceState") => void}
 */
export const setOptions = (changes, how = "pushState") => {
  history[how](null, "", address(path(), { ...Object.fromEntries(parameters()), page: "", ...changes }));
  followAddress();
};
