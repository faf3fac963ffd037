// Builds elements. A string always becomes a text node, so no user's text is ever read as HTML. A function in
// place of a child or an attribute is kept up to date.

import { detached, effect, memo, onCleanup, sameJson, signal, untracked } from "./signals.js";

/** @typedef {string | number | boolean | null | undefined} Plain */
/** @typedef {Node | Plain | Children | (() => Child)} Child */
/** @typedef {Child[]} Children */
/** @typedef {Record<string, Plain | ((event: any) => unknown)>} Attributes */

/** @type {(child: Child) => (Node | string)[]} */
const nodesOf = (child) => {
  if (typeof child === "function") return [region(child)];
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child instanceof Node) return [child];
  return child === null || child === undefined || typeof child === "boolean" ? [] : [String(child)];
};

/** @type {(compute: () => Child) => Node} */
const region = (compute) => {
  const [start, end, fragment] = [new Comment(), new Comment(), new DocumentFragment()];
  fragment.append(start, end);
  effect(() => {
    const [content, shown] = [compute(), start.nextSibling];
    // Replacing the same text would drop the reader's selection, and make a screen reader repeat it.
    if (shown instanceof Text && shown.nextSibling === end && shown.data === content) return;
    while (start.nextSibling !== end) start.nextSibling?.remove();
    end.before(...nodesOf(content));
  });
  return fragment;
};

/** @type {(element: Element, name: string, value: unknown) => void} */
const setAttribute = (element, name, value) => {
  if (value === false || value === null || value === undefined) element.removeAttribute(name);
  else element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : String(value));
};

/** @type {<E extends Element>(element: E, attributes: Attributes, children: Child[]) => E} */
const fill = (element, attributes, children) => {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value !== "function") setAttribute(element, name, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else effect(() => setAttribute(element, name, value(undefined)));
  }
  element.append(...nodesOf(children));
  return element;
};

/** @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes?: Attributes, ...children: Child[]) => HTMLElementTagNameMap[Tag]} */
export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: keyof SVGElementTagNameMap, attributes: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Builds anew only when the key changes.
 * @type {<Key>(key: () => Key, build: (key: Key) => Child) => Child}
 */
export const keyed = (key, build) => {
  const current = memo(key);
  return () => {
    const value = current();
    return untracked(() => build(value));
  };
};

/**
 * Builds when the value appears, and keeps those elements while it changes.
 * @type {<T>(value: () => T | false | null | undefined, build: (value: () => T) => Child, otherwise?: () => Child) => Child}
 */
export const when = (value, build, otherwise) =>
  keyed(
    () => Boolean(value()),
    (isThere) => (isThere ? build(/** @type {() => any} */ (value)) : otherwise?.()),
  );

/**
 * Keeps one element for each key for as long as the key is in the list, with its focus and listeners.
 * @template T
 * @param {() => T[]} items
 * @param {(item: T) => string} keyOf
 * @param {(item: () => T) => Element} build
 * @returns {Node}
 */
export function each(items, keyOf, build) {
  const [start, fragment] = [new Comment(), new DocumentFragment()];
  fragment.append(start);
  /** @type {Map<string, {element: Element, update: (item: T) => void, dispose: () => void}>} */
  const rows = new Map();
  const add = (/** @type {T} */ item) => {
    const [get, update] = signal(item, sameJson);
    const [element, dispose] = detached(() => build(get));
    return { element, update, dispose };
  };
  onCleanup(() => {
    for (const row of rows.values()) row.dispose();
  });
  effect(() => {
    const [wanted, focused] = [new Map(items().map((item) => [keyOf(item), item])), document.activeElement];
    for (const [key, row] of rows) {
      if (wanted.has(key)) continue;
      row.dispose();
      row.element.remove();
      rows.delete(key);
    }
    /** @type {ChildNode} */
    let previous = start;
    for (const [key, item] of wanted) {
      const row = rows.get(key) ?? add(item);
      rows.set(key, row);
      row.update(item);
      if (previous.nextSibling !== row.element) previous.after(row.element);
      previous = row.element;
    }
    // Moving an element takes the focus from it.
    if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  });
  return fragment;
}
