// Builds elements. A string always becomes a text node, so no user's text is ever read as HTML.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {E}
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...children.flatMap((child) => child || []));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @type {(tag: keyof SVGElementTagNameMap, attributes: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(label: string, action: () => unknown, attributes?: Attributes) => HTMLButtonElement} */
export const button = (label, action, attributes = {}) => {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
};

/** @type {(headings: string[], rows: {key: string, cells: Child[]}[]) => HTMLElement} */
export const table = (headings, rows) => {
  const head = h("tr", {}, ...headings.map((heading) => h("th", { scope: "col" }, heading)));
  const body = rows.map(({ key, cells }) => h("tr", { "data-key": key }, ...cells.map((cell) => h("td", {}, cell))));
  return h("div", { class: "wide" }, h("table", {}, h("thead", {}, head), h("tbody", {}, ...body)));
};

/** @type {(heading: string, ...content: Child[]) => HTMLElement} */
export const card = (heading, ...content) =>
  h("section", { class: "card", "aria-label": heading }, h("h2", {}, heading), ...content);

/** @type {(what: string, ...advice: Child[]) => HTMLElement} */
export const empty = (what, ...advice) => h("div", { class: "empty" }, h("strong", {}, what), h("p", {}, ...advice));

/** @type {(text: string) => HTMLElement} */
export const code = (text) => h("code", {}, text);

/** @type {(status: string) => HTMLElement} */
export const badge = (status) => h("span", { class: "badge", "data-status": status }, status);
