// Values that know who reads them. An effect runs again when a signal that it has read changes, so a page
// builds its elements once and only their text and attributes change. Nothing compares or copies the DOM.

/** @typedef {{id: number, run?: () => void, cleanups: (() => void)[]}} Scope */

let lastId = 0;
/** @type {Scope | undefined} The scope that new effects and cleanups belong to. */
let owner;
/** @type {Scope | undefined} The effect whose reads are being recorded. */
let reader;
/** @type {Set<Scope>} */
const outdated = new Set();
let isFlushing = false;

/** @type {<T>(scope: Scope | undefined, tracking: Scope | undefined, body: () => T) => T} */
const within = (scope, tracking, body) => {
  const outer = [owner, reader];
  [owner, reader] = [scope, tracking];
  try {
    return body();
  } finally {
    [owner, reader] = outer;
  }
};

/** @type {(scope: Scope) => void} */
const clean = (scope) => {
  outdated.delete(scope);
  for (const cleanup of scope.cleanups.splice(0)) cleanup();
};

/** Older effects run first. So an effect that removes part of a page does so before that part sees the change. */
const flush = () => {
  if (isFlushing) return;
  isFlushing = true;
  try {
    while (outdated.size > 0) {
      const oldest = [...outdated].reduce((one, other) => (one.id < other.id ? one : other));
      clean(oldest);
      oldest.run?.();
    }
  } finally {
    isFlushing = false;
  }
};

/** @type {(cleanup: () => void) => void} */
export const onCleanup = (cleanup) => void owner?.cleanups.push(cleanup);

/**
 * @template T
 * @param {T} value
 * @param {(one: T, other: T) => boolean} isSame
 * @returns {[() => T, (next: T) => void]}
 */
export function signal(value, isSame = Object.is) {
  /** @type {Set<Scope>} */
  const readers = new Set();
  const get = () => {
    const scope = reader;
    if (scope && !readers.has(scope)) {
      readers.add(scope);
      scope.cleanups.push(() => readers.delete(scope));
    }
    return value;
  };
  const set = (/** @type {T} */ next) => {
    if (isSame(value, next)) return;
    value = next;
    for (const scope of readers) outdated.add(scope);
    flush();
  };
  return [get, set];
}

/** @type {(one: unknown, other: unknown) => boolean} */
export const sameJson = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** @type {(body: () => void) => void} */
export const effect = (body) => {
  /** @type {Scope} */
  const scope = { id: ++lastId, run: () => within(scope, scope, body), cleanups: [] };
  onCleanup(() => clean(scope));
  scope.run?.();
};

/**
 * Wakes its readers only when the result changes.
 * @template T
 * @param {() => T} compute
 * @returns {() => T}
 */
export function memo(compute) {
  const [get, set] = signal(/** @type {T} */ (undefined), sameJson);
  effect(() => set(compute()));
  return get;
}

/** @type {<T>(body: () => T) => T} */
export const untracked = (body) => within(owner, undefined, body);

/**
 * Builds something whose effects last until the returned function is called.
 * @type {<T>(build: () => T) => [T, () => void]}
 */
export const detached = (build) => {
  const scope = { id: ++lastId, cleanups: [] };
  return [within(scope, undefined, build), () => clean(scope)];
};
