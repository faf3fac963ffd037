// The parts that pages are made of.

import { explain, isOutage } from "./api.js";
import { each, h, keyed, svg, when } from "./dom.js";
import { ago, moment, number, shortened } from "./format.js";
import { lastAnswerAt, refreshAll } from "./query.js";
import { address, option, path, setOptions } from "./router.js";
import { effect, onCleanup, signal } from "./signals.js";

/** @import { Parameters } from "./api.js" */
/** @import { Attributes, Child } from "./dom.js" */
/** @import { Query } from "./query.js" */
/** @typedef {[value: string, label: string]} Choice */
/**
 * @template T
 * @typedef {{heading: Child, label?: string, cell: (row: () => T) => Child, sortKey?: string, isNumber?: boolean}} Column
 */

const PAGE_SIZE = 25;
const SEARCH_DELAY_MS = 250;

/** The outcome of the last action. There is one for the whole page, so that no error is shown twice. */
export const [notice, setNotice] = signal(
  /** @type {{text: string, isError?: boolean, outageAt?: number} | undefined} */ (undefined),
);
effect(() => {
  if (lastAnswerAt() > (notice()?.outageAt ?? Number.POSITIVE_INFINITY)) setNotice(undefined);
});

/**
 * A button that ignores clicks while its action runs. It keeps the focus while it is not available.
 * @type {(label: Child, action: () => unknown, options?: {isAvailable?: () => boolean, name?: () => string, kind?: string}) => HTMLElement}
 */
export const button = (label, action, { isAvailable = () => true, name, kind } = {}) => {
  let isBusy = false;
  const onclick = async () => {
    if (isBusy || !isAvailable()) return;
    isBusy = true;
    setNotice(undefined);
    try {
      await action();
    } catch (error) {
      setNotice({ text: explain(error), isError: true, outageAt: isOutage(error) ? Date.now() + 5_000 : undefined });
    }
    isBusy = false;
    refreshAll();
  };
  return h(
    "button",
    { type: "button", class: kind, "aria-label": name, "aria-disabled": () => !isAvailable(), onclick },
    label,
  );
};

/**
 * A button in a table, whose accessible name says which row it belongs to.
 * @type {(label: string, subject: () => string, action: () => unknown) => HTMLElement}
 */
export const rowButton = (label, subject, action) =>
  button(label, action, { name: () => `${label} ${shortened(subject())}`, kind: "small" });

/** @type {(...children: Child[]) => HTMLElement} */
export const buttons = (...children) => h("div", { class: "buttons" }, ...children);

/** @type {(heading: Child, ...actions: Child[]) => HTMLElement} */
export const title = (heading, ...actions) => h("div", { class: "title" }, h("h1", {}, heading), buttons(...actions));

/** @type {(heading: string | [string, ...Child[]], ...content: Child[]) => HTMLElement} */
export const card = (heading, ...content) => {
  const [text, ...actions] = typeof heading === "string" ? [heading] : heading;
  const top = h("div", { class: "title" }, h("h2", {}, text), buttons(...actions));
  return h("section", { class: "card", "aria-label": text }, top, ...content);
};

/** @type {(...children: Child[]) => HTMLElement} */
export const columns = (...children) => h("div", { class: "columns" }, ...children);

/** @type {(...text: Child[]) => HTMLElement} */
export const quiet = (...text) => h("p", { class: "quiet" }, ...text);

/** @type {(what: string, ...advice: Child[]) => HTMLElement} */
export const empty = (what, ...advice) => h("div", { class: "empty" }, h("strong", {}, what), quiet(...advice));

/** @type {(text: Child) => HTMLElement} */
export const code = (text) => h("code", {}, text);

/** @type {(status: () => string) => HTMLElement} */
export const badge = (status) => h("span", { class: "badge", "data-status": status }, status);

const [now, setNow] = signal(Date.now());
setInterval(() => setNow(Date.now()), 20_000);

/** @type {(time: () => string) => HTMLElement} */
export const timeAgo = (time) => h("time", { datetime: time, title: () => moment(time()) }, () => ago(time(), now()));

/** @type {(id: () => string, name: () => string) => HTMLElement} */
export const workloadLink = (id, name) => h("a", { href: () => address(`workloads/${id()}`) }, () => shortened(name()));

/** @type {(pairs: [term: string, value: () => string | null | undefined | false, isCode?: boolean][]) => HTMLElement} */
export const facts = (pairs) =>
  h(
    "dl",
    {},
    pairs.map(([term, value, isCode]) =>
      when(value, (text) => h("div", {}, h("dt", {}, term), h("dd", {}, isCode ? code(text) : text))),
    ),
  );

/**
 * Shows a query's data, or else why there is none.
 * @type {<T>(source: Query<T>, build: (data: () => T) => Child) => Child}
 */
export const loaded = (source, build) =>
  when(source.data, build, () =>
    when(
      source.refusal,
      (error) => h("p", { role: "alert", class: "alert" }, () => explain(error())),
      () => quiet("Loading…"),
    ),
  );

/** @type {<T>(heading: string, value: (row: T) => Child, isNumber?: boolean) => Column<T>} */
export const column = (heading, value, isNumber) => ({ heading, cell: (row) => () => value(row()), isNumber });

/** @type {<T>(column: Column<T>) => HTMLElement} */
const headingOf = ({ heading, sortKey, isNumber }) => {
  const attributes = { scope: "col", class: isNumber && "number" };
  if (!sortKey) return h("th", attributes, heading);
  const order = option("orderBy", "-createdAt");
  const direction = () => ({ [sortKey]: "ascending", [`-${sortKey}`]: "descending" })[order()];
  const [first, second] = isNumber ? [`-${sortKey}`, sortKey] : [sortKey, `-${sortKey}`];
  const onclick = () => setOptions({ orderBy: order() === first ? second : first });
  return h(
    "th",
    { ...attributes, "aria-sort": direction },
    h("button", { type: "button", class: "sort", onclick }, heading),
  );
};

/** @type {<T>(rows: () => T[], keyOf: (row: T) => string, columns: (Column<T> | false)[], whenEmpty?: () => Child) => Child} */
export const table = (rows, keyOf, all, whenEmpty) => {
  const shown = all.filter((each) => each !== false);
  const cells = (/** @type {() => any} */ row) =>
    shown.map(({ heading, label, cell, isNumber }) =>
      h(
        "td",
        { class: isNumber && "number", "data-label": label ?? (typeof heading === "string" && heading) },
        h("div", {}, cell(row)),
      ),
    );
  const build = () =>
    h(
      "table",
      {},
      h("thead", {}, h("tr", {}, shown.map(headingOf))),
      h(
        "tbody",
        {},
        each(rows, keyOf, (row) => h("tr", {}, cells(row))),
      ),
    );
  return when(() => rows().length > 0, build, whenEmpty);
};

/**
 * The page of a list that the address names. `range` is what the API takes, and `pager` moves between the pages.
 * @type {() => {range: () => Parameters, pager: (total: () => number) => Child}}
 */
export const paging = () => {
  const text = option("page");
  const page = () => (/^[1-9]\d{0,6}$/.test(text()) ? Number(text()) : 1);
  const offset = () => (page() - 1) * PAGE_SIZE;
  /** @type {(total: () => number) => Child} */
  const pager = (total) => {
    const last = () => Math.max(Math.ceil(total() / PAGE_SIZE), 1);
    const shown = () =>
      page() > last()
        ? `The last page is ${number(last())}.`
        : `${number(Math.min(offset() + 1, total()))} to ${number(Math.min(offset() + PAGE_SIZE, total()))} of ${number(total())}`;
    return when(
      () => last() > 1 || page() > 1,
      () =>
        h(
          "div",
          { class: "pager" },
          h("span", { class: "quiet" }, shown),
          button("Previous", () => setOptions({ page: Math.min(page() - 1, last()) }), {
            isAvailable: () => page() > 1,
          }),
          button("Next", () => setOptions({ page: page() + 1 }), { isAvailable: () => page() < last() }),
        ),
    );
  };
  return { range: () => ({ offset: offset(), limit: PAGE_SIZE }), pager };
};

/** @type {(label: string, control: HTMLElement) => HTMLElement} */
const labelled = (label, control) => {
  control.ariaLabel = label;
  return h("label", { class: "filter" }, h("span", {}, label), control);
};

/** @type {(...filters: Child[]) => HTMLElement} */
export const filters = (...all) => h("div", { class: "filters" }, ...all);

/**
 * A text box for an option of the address. Typing one search adds one entry to the browser's history.
 * @type {(label: string, name: string, attributes?: Attributes) => HTMLElement}
 */
export const textFilter = (label, name, attributes = {}) => {
  const value = option(name);
  let [timer, isTyping] = [0, false];
  const apply = () => {
    if (input.value.trim() === value()) return;
    setOptions({ [name]: input.value.trim() }, isTyping ? "replaceState" : "pushState");
    isTyping = document.activeElement === input;
  };
  const oninput = () => {
    clearTimeout(timer);
    timer = window.setTimeout(apply, SEARCH_DELAY_MS);
  };
  const onblur = () => {
    isTyping = false;
  };
  const input = h("input", { type: "search", maxlength: 100, ...attributes, oninput, onblur });
  effect(() => {
    if (input.value.trim() !== value()) [input.value, isTyping] = [value(), false];
  });
  onCleanup(() => clearTimeout(timer));
  return labelled(label, input);
};

/**
 * A menu for an option of the address. It also offers a value that only a shared link knows.
 * @type {(label: string, name: string, choices: () => Choice[], usual?: string) => HTMLElement}
 */
export const menuFilter = (label, name, choices, usual = "") => {
  const value = option(name, usual);
  /** @type {() => Choice[]} */
  const all = () => (choices().some(([known]) => known === value()) ? choices() : [...choices(), [value(), value()]]);
  const items = each(
    all,
    ([value]) => value,
    (choice) => h("option", { value: choice()[0] }, () => shortened(choice()[1])),
  );
  /** @type {HTMLSelectElement} */
  const menu = h("select", { onchange: () => setOptions({ [name]: menu.value }) }, items);
  effect(() => {
    all();
    menu.value = value();
  });
  return labelled(label, menu);
};

/** @type {(label: string, all: ([name: string, label: string, build: () => Child] | false)[], kept?: () => Parameters) => Child} */
export const tabs = (label, all, kept = () => ({})) => {
  const [shown, chosen] = [all.filter((each) => each !== false), option("tab")];
  const current = () => shown.find(([name]) => name === chosen()) ?? shown[0];
  const base = path();
  const links = shown.map(([name, text]) =>
    h(
      "a",
      { href: () => address(base, { ...kept(), tab: name }), "aria-current": () => current()?.[0] === name && "page" },
      text,
    ),
  );
  return [
    h("nav", { class: "tabs", "aria-label": label }, links),
    keyed(
      () => current()?.[0],
      () => current()?.[2](),
    ),
  ];
};

/**
 * A bar with its figures beside it. The bar only repeats them, so screen readers skip it.
 * @type {(label: Child, text: Child, parts: [kind: string, size: number][], total: number) => HTMLElement}
 */
export const meter = (label, text, parts, total) => {
  const whole =
    Math.max(
      total,
      parts.reduce((sum, [, size]) => sum + size, 0),
    ) || 1;
  let x = 0;
  const rectangles = parts.map(([kind, size]) => {
    x += size;
    return svg("rect", { class: kind, x: ((x - size) / whole) * 100, width: (size / whole) * 100, height: 1 });
  });
  const bar = svg("svg", { viewBox: "0 0 100 1", preserveAspectRatio: "none", "aria-hidden": true }, rectangles);
  return h("div", { class: "meter" }, h("span", {}, label), h("span", { class: "quiet" }, text), bar);
};

/** @type {(items: [kind: string, label: string][]) => HTMLElement} */
export const legend = (items) =>
  h(
    "p",
    { class: "legend" },
    items.map(([kind, label]) => h("span", { class: kind }, label)),
  );
