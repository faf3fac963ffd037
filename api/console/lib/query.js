// Keeps data from the API fresh, and knows when what is on the screen is out of date.

import { explain, isOutage } from "./api.js";
import { effect, onCleanup, sameJson, signal, untracked } from "./signals.js";

/**
 * @template T
 * @typedef {object} Query
 * @property {() => T | undefined} data It stays through an outage, and goes when the server refuses the request.
 * @property {() => unknown} refusal
 */

const SLOW_MS = 5_000;
const RETRY_MS = 2_000;

/** @type {Map<object, {cause: string, since: number | undefined}>} */
const troubles = new Map();
/** @type {Set<() => void>} */
const refreshers = new Set();
const [trouble, setTrouble] = signal(
  /** @type {{cause: string, since: number | undefined} | undefined} */ (undefined),
  sameJson,
);
const [lastAnswerAt, setLastAnswerAt] = signal(0);
const publish = () => setTrouble(troubles.values().next().value);

export { lastAnswerAt, trouble };

export const refreshAll = () => {
  for (const refresh of [...refreshers]) refresh();
};

/**
 * Loads now, every few seconds while the tab is visible, and when a signal that `load` reads before its first
 * `await` changes.
 * @template T
 * @param {() => Promise<T>} load
 * @returns {Query<T>}
 */
export function query(load, seconds = 3) {
  const [data, setData] = signal(/** @type {T | undefined} */ (undefined), sameJson);
  const [refusal, setRefusal] = signal(/** @type {unknown} */ (undefined));
  let [latest, timer] = [0, 0];
  /** @type {number | undefined} */
  let loadedAt;
  const complain = (/** @type {string} */ cause) => {
    troubles.set(data, { cause, since: loadedAt });
    publish();
  };
  const stop = () => {
    clearTimeout(timer);
    return ++latest;
  };
  const again = () => {
    if (document.hidden) timer = window.setTimeout(again, 500);
    else refresh();
  };
  const run = async () => {
    const turn = stop();
    if (!troubles.has(data)) timer = window.setTimeout(complain, SLOW_MS, "Berth is slow to answer.");
    /** @type {{value?: T, error?: unknown}} */
    const { value, error } = await load().then(
      (value) => ({ value }),
      (error) => ({ error }),
    );
    if (turn !== latest) return;
    clearTimeout(timer);
    timer = window.setTimeout(again, isOutage(error) ? RETRY_MS : seconds * 1000);
    if (isOutage(error)) return complain(explain(error));
    loadedAt = Date.now();
    troubles.delete(data);
    publish();
    setLastAnswerAt(loadedAt);
    setRefusal(error);
    setData(value);
  };
  const refresh = () => void untracked(run);
  refreshers.add(refresh);
  onCleanup(() => {
    stop();
    refreshers.delete(refresh);
    troubles.delete(data);
    publish();
  });
  effect(run);
  return { data, refusal };
}
