// Forms. All fields are checked at once, and each error is shown beside its field, also one from the server.

import { explain, Refusal, statusOf } from "./api.js";
import { h } from "./dom.js";
import { shortened } from "./format.js";
import { refreshAll } from "./query.js";
import { buttons } from "./widgets.js";
import { plain } from "./words.js";

/** @import { Child } from "./dom.js" */
/** @import { Choice } from "./widgets.js" */
/** @typedef {Record<string, any>} Values */
/**
 * @typedef {object} Field
 * @property {string} name It also takes the server's errors whose path contains this name.
 * @property {string} label
 * @property {string | number | boolean | null} [value] A boolean makes it a checkbox.
 * @property {"password" | "lines"} [kind]
 * @property {Choice[]} [choices]
 * @property {string} [hint]
 * @property {boolean} [isOptional] It may be left empty, which gives null.
 * @property {(text: string, earlier: Values) => unknown} [parse]
 * @property {(typed: Values) => boolean} [isShown]
 * @property {number} [status] It also takes the server's refusals that have this status.
 */

let fieldCount = 0;

/** @type {(value: Field["value"]) => string | boolean} */
const typedForm = (value) => (typeof value === "boolean" ? value : String(value ?? ""));

/** @type {(field: Field) => HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} */
const inputFor = ({ value, kind, choices }) => {
  if (choices) {
    const known =
      !value || choices.some(([each]) => each === value) ? choices : [...choices, [String(value), String(value)]];
    return h(
      "select",
      {},
      known.map(([value, label]) => h("option", { value }, shortened(label ?? ""))),
    );
  }
  if (kind === "lines") return h("textarea", { rows: 3, spellcheck: "false" });
  return h("input", { type: typeof value === "boolean" ? "checkbox" : (kind ?? "text"), autocomplete: "off" });
};

class Control {
  /** @param {Field} field */
  constructor(field) {
    const id = `field-${++fieldCount}`;
    this.field = field;
    this.input = Object.assign(inputFor(field), { id, name: field.name });
    this.input.setAttribute("aria-describedby", `${id}-fault ${id}-hint`);
    this.fault = h("small", { id: `${id}-fault`, class: "fault" });
    const hint = h("small", { id: `${id}-hint` }, field.hint);
    this.row = h("div", { class: "field" }, h("label", { for: id }, field.label), this.input, this.fault, hint);
    this.typed = typedForm(field.value ?? field.choices?.[0]?.[0]);
    /** What the field showed before anyone typed. */
    this.original = this.typed;
  }

  /** @returns {string | boolean} */
  get typed() {
    return this.input instanceof HTMLInputElement && this.input.type === "checkbox"
      ? this.input.checked
      : this.input.value;
  }

  set typed(value) {
    Object.assign(this.input, typeof value === "boolean" ? { checked: value } : { value });
  }

  /** @param {string} message */
  complain(message) {
    this.fault.textContent = message;
    this.input.ariaInvalid = message ? "true" : null;
  }

  /** @param {Values} earlier */
  read(earlier) {
    const { isOptional, parse, choices, kind } = this.field;
    if (typeof this.typed === "boolean") return this.typed;
    const text = kind === "password" ? this.typed : this.typed.trim();
    if (text.trim() !== "") return parse ? parse(text, earlier) : text;
    if (isOptional || choices) return null;
    throw new Error("This is required.");
  }
}

export class Form {
  alert = h("p", { role: "alert", class: "alert" });

  /**
   * @param {Field[]} fields
   * @param {Child} actions The buttons, of which the first submits.
   * @param {(values: Values) => Promise<unknown>} submit
   */
  constructor(fields, actions, submit) {
    this.controls = fields.map((field) => new Control(field));
    const onsubmit = async (/** @type {Event} */ event) => {
      event.preventDefault();
      const values = this.element.ariaBusy ? undefined : this.#read();
      if (!values) return;
      this.element.ariaBusy = "true";
      await submit(values).catch((error) => this.#show(error));
      this.element.ariaBusy = null;
    };
    const rows = this.controls.map(({ row }) => row);
    this.element = h("form", { onsubmit, oninput: () => this.#hideUnused() }, rows, this.alert, buttons(actions));
    this.#hideUnused();
  }

  /** Whether the user has changed any of these fields. @param {string[]} names */
  hasChanged(...names) {
    return this.controls.some(({ field, typed, original }) => names.includes(field.name) && typed !== original);
  }

  /**
   * Takes in what someone else has saved. A field that the user has changed keeps the user's value.
   * @param {Field[]} fields
   */
  merge(fields) {
    for (const control of this.controls) {
      const theirs = typedForm(
        fields.find(({ name }) => name === control.field.name)?.value ?? control.field.choices?.[0]?.[0],
      );
      if (theirs === control.original) continue;
      const isKept = control.typed !== control.original;
      if (!isKept) control.typed = theirs;
      control.original = theirs;
      control.fault.textContent = isKept
        ? `Someone else set this to “${theirs}”. Saving replaces that.`
        : "Someone else changed this.";
    }
    this.#hideUnused();
  }

  #hideUnused() {
    const typed = Object.fromEntries(this.controls.map((control) => [control.field.name, control.typed]));
    for (const { field, row } of this.controls) row.hidden = field.isShown?.(typed) === false;
  }

  #focusFault() {
    const first = this.controls.find(({ input }) => input.ariaInvalid);
    first?.input.focus();
    return first !== undefined;
  }

  #read() {
    /** @type {Values} */
    const values = {};
    this.alert.textContent = "";
    for (const control of this.controls) {
      control.complain("");
      try {
        if (!control.row.hidden) values[control.field.name] = control.read(values);
      } catch (error) {
        control.complain(explain(error));
      }
    }
    return this.#focusFault() ? undefined : values;
  }

  /** @param {unknown} error */
  #show(error) {
    const shown = this.controls.filter(({ row }) => !row.hidden);
    const faults = error instanceof Refusal ? error.faults : [];
    const unplaced = faults.filter(({ path, message }) => {
      const owners = path.split(/[.[\]]+/).flatMap((step) => shown.filter(({ field }) => field.name === step));
      const owner = owners.at(-1);
      const sentence = /^(is|must|has|cannot|needs|names) /.test(message)
        ? `This ${message}.`
        : `${message.replace(/^./, (it) => it.toUpperCase())}.`;
      owner?.complain(`${owner.fault.textContent} ${plain(sentence)}`.trim());
      return !owner;
    });
    const owner = faults.length === 0 && shown.find(({ field }) => field.status && field.status === statusOf(error));
    if (owner) owner.complain(explain(error));
    else if (faults.length === 0 || unplaced.length > 0) this.alert.textContent = explain(error);
    if (!this.#focusFault()) this.alert.scrollIntoView({ block: "center" });
  }
}

/**
 * Opens a modal dialog, unless one is open. The browser traps the focus, and restores it afterwards.
 * @type {(heading: string, build: (close: () => void) => Child) => void}
 */
export const dialog = (heading, build) => {
  if (document.querySelector("dialog[open]")) return;
  const element = h("dialog", { "aria-label": heading });
  element.addEventListener("close", () => element.remove());
  element.append(
    h("h2", {}, heading),
    h(
      "div",
      {},
      build(() => element.close()),
    ),
  );
  // The second half of a double click must not press whatever has appeared under the pointer.
  element.addEventListener(
    "click",
    (event) => event.detail > 1 && event.target instanceof HTMLButtonElement && event.preventDefault(),
  );
  document.querySelector("main")?.append(element);
  element.showModal();
};

/**
 * Asks for values, or without fields for a confirmation. The dialog closes when the server accepts them. `submit`
 * may return a function, which runs after that.
 * @type {(options: {heading: string, text?: Child, action?: string, isDangerous?: boolean, fields?: Field[], submit: (values: Values, form: Form) => Promise<unknown>}) => void}
 */
export const ask = ({ heading, text, action = "Save", isDangerous, fields = [], submit }) =>
  dialog(heading, (close) => {
    const actions = [
      h("button", { class: isDangerous ? "danger" : "primary" }, action),
      h(
        "button",
        {
          type: "button",
          autofocus: fields.length === 0,
          onclick: (/** @type {MouseEvent} */ event) => event.detail > 1 || close(),
        },
        "Cancel",
      ),
    ];
    const form = new Form(fields, actions, async (values) => {
      const then = await submit(values, form);
      close();
      refreshAll();
      if (typeof then === "function") then();
    });
    return [text && h("p", {}, text), form.element];
  });

/**
 * Edits something that others may edit too. After a conflict, the form shows their changes beside the user's own.
 * @template {{unchanged: Record<string, string>}} T
 * @param {object} options
 * @param {string} options.heading
 * @param {Child} [options.text]
 * @param {string} [options.action]
 * @param {() => Promise<T>} options.load
 * @param {(present: T) => Field[]} options.fields
 * @param {(values: Values, present: T, form: Form) => Promise<unknown>} options.save
 */
export async function edit({ load, fields, save, ...shown }) {
  let present = await load();
  /** @type {(values: Values, form: Form) => Promise<unknown>} */
  const submit = (values, form) =>
    save(values, present, form).catch(async (error) => {
      if (statusOf(error) !== 412) throw error;
      present = await load();
      form.merge(fields(present));
      throw new Error(
        "Someone else changed this while the form was open. It now has their changes and yours. Check them, and save again.",
      );
    });
  ask({ ...shown, fields: fields(present), submit });
}

/** @type {(heading: string, secret: string) => void} */
export const showSecret = (heading, secret) =>
  dialog(heading, (close) => [
    h("p", {}, "Copy it now, because it is not shown again."),
    h("input", {
      readonly: true,
      value: secret,
      "aria-label": heading,
      class: "secret",
      onfocus: (/** @type {any} */ event) => event.target.select(),
    }),
    buttons(h("button", { type: "button", class: "primary", onclick: close }, "Done")),
  ]);
