// Forms. The server validates them, and each of its errors is shown beside the field.

import { explain, Refusal } from "./api.js";
import { button, h } from "./dom.js";

/** @import { Attributes } from "./dom.js" */

/**
 * @typedef {object} Field
 * @property {string} path The field's path in the server's validation errors.
 * @property {string} label
 * @property {string | number | null} [value]
 * @property {string} [hint]
 * @property {Attributes} [attributes]
 */
/** @typedef {(text: (path: string) => string) => Promise<unknown>} Submit */

let fieldCount = 0;

/**
 * Parses a numeric field. An empty one gives null. Other text is sent as typed, so the server reports the error.
 * @type {(text: string) => number | string | null}
 */
export const numeric = (text) => (text === "" ? null : /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text);

/** @type {(fields: Field[], action: string, submit: Submit) => HTMLFormElement} */
export const form = (fields, action, submit) => {
  const controls = fields.map(({ path, label, value, hint, attributes }) => {
    const id = `field-${++fieldCount}`;
    const described = { "aria-describedby": `${id}-fault ${id}-hint`, autocomplete: "off" };
    const input = h("input", { id, value, ...described, ...attributes });
    const fault = h("small", { id: `${id}-fault`, class: "fault" });
    const notes = [fault, h("small", { id: `${id}-hint` }, hint)];
    return { path, input, fault, row: h("div", { class: "field" }, h("label", { for: id }, label), input, ...notes) };
  });
  const alert = h("p", { role: "alert", class: "alert" });
  const buttons = h("div", { class: "buttons" }, h("button", { class: "primary" }, action));
  const element = h("form", {}, ...controls.map(({ row }) => row), buttons, alert);

  /** @type {(error?: unknown) => void} */
  const show = (error) => {
    const faults = error instanceof Refusal ? error.faults : [];
    for (const { path, input, fault } of controls) {
      const own = faults.filter((each) => each.path === path);
      fault.textContent = own.map((each) => each.message).join("; ");
      input.ariaInvalid = own.length > 0 ? "true" : null;
    }
    const isAllPlaced = faults.length > 0 && faults.every(({ path }) => fields.some((field) => field.path === path));
    alert.textContent = error === undefined || isAllPlaced ? "" : explain(error);
    controls.find(({ input }) => input.ariaInvalid)?.input.focus();
  };
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    const typed = new Map(controls.map(({ path, input }) => [path, input.value.trim()]));
    await submit((path) => typed.get(path) ?? "").then(() => show(), show);
    element.ariaBusy = null;
  });
  return element;
};

/**
 * Opens a modal form, which closes when the server accepts it. The browser traps and restores the focus.
 * @type {(heading: string, fields: Field[], submit: Submit) => void}
 */
export const ask = (heading, fields, submit) => {
  const dialog = h("dialog", { "aria-label": heading }, h("h2", {}, heading));
  const content = form(fields, "Save", (text) => submit(text).then(() => dialog.close()));
  content.querySelector(".buttons")?.append(button("Cancel", () => dialog.close()));
  dialog.append(content);
  dialog.addEventListener("close", () => dialog.remove());
  document.querySelector("main")?.append(dialog);
  dialog.showModal();
};

/** @type {(key: string, name: string) => HTMLElement} */
export const editButton = (key, name) =>
  h("button", { type: "button", value: key, "aria-label": `Edit ${name}` }, "Edit");

/**
 * Handles all edit buttons in `list` with one listener, because redrawing replaces the buttons.
 * @type {(list: HTMLElement, edit: (key: string) => Promise<void>) => void}
 */
export const onEdit = (list, edit) =>
  list.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    edit(target.value).catch((error) => list.querySelector(".alert")?.replaceChildren(explain(error)));
  });
