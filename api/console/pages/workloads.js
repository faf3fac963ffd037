// The list of workloads, with filters and actions on several. A platform admin sees every organization's.

import { explain, readAll, write } from "../lib/api.js";
import { h, keyed } from "../lib/dom.js";
import { ask } from "../lib/form.js";
import { count, number, percent, shortened } from "../lib/format.js";
import { query } from "../lib/query.js";
import { address, option } from "../lib/router.js";
import { effect, signal } from "../lib/signals.js";
import {
  button,
  buttons,
  column,
  empty,
  filters,
  loaded,
  menuFilter,
  paging,
  setNotice,
  table,
  textFilter,
  timeAgo,
  title,
} from "../lib/widgets.js";
import { STARTING, WAITING } from "../lib/words.js";
import { loadRows, NAME, STATUS } from "./workload-rows.js";

/** @import { Parameters } from "../lib/api.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Choice, Column } from "../lib/widgets.js" */
/** @import { Viewer } from "../main.js" */
/** @import { Row } from "./workload-rows.js" */

const OWN = "own";

/** @type {Record<string, [label: string, filter: Parameters]>} */
export const STATES = {
  "": ["Any", {}],
  running: ["Running", { status: "running" }],
  starting: ["Starting", { status: STARTING }],
  waiting: ["Waiting", { status: WAITING }],
  errored: ["Errored", { status: "errored" }],
  failing: ["Failing requests", { failingRequests: true }],
  failed: ["Failed", { status: "failed" }],
  succeeded: ["Succeeded", { status: "succeeded" }],
  stopped: ["Stopped", { status: ["stopping", "stopped"] }],
};

/** @type {(rows: {id: string, name: string}[]) => string} */
const nameOf = (rows) => (rows.length === 1 ? shortened(rows[0]?.name ?? "") : count(rows.length, "workload"));

/**
 * Goes on after a failure, so that one workload keeps no other from being changed.
 * @type {(rows: {id: string, name: string}[], done: string, act: (id: string) => Promise<unknown>) => Promise<void>}
 */
const actOnEach = async (rows, done, act) => {
  /** @type {Map<string, typeof rows>} */
  const refused = new Map();
  for (const row of rows) {
    await act(row.id).catch((error) => refused.set(explain(error), [...(refused.get(explain(error)) ?? []), row]));
  }
  const failed = [...refused.values()].flat().length;
  const summary = `${done} ${failed > 0 ? `${rows.length - failed} of ` : ""}${count(rows.length, "workload")}.`;
  const causes = [...refused].slice(0, 3).map(([cause, rows]) => `${nameOf(rows)}: ${cause}`);
  setNotice({ text: [summary, ...causes].join(" "), isError: failed > 0 });
};

/** @type {(rows: {id: string, name: string}[], then?: () => void) => void} */
export const stopAsAdmin = (rows, then) =>
  ask({
    heading: `Stop ${nameOf(rows)}?`,
    text: "Its users will see your name and this reason. They can start it again.",
    action: "Stop",
    isDangerous: true,
    fields: [{ name: "reason", label: "Reason", parse: shortReason }],
    submit: ({ reason }) =>
      actOnEach(rows, "Stopped", (id) => write("POST", `admin/workloads/${id}/stop`, { reason })).then(then),
  });

/** @type {(text: string) => string} */
const shortReason = (text) => {
  if ([...text].length > 500) throw new Error("Use at most 500 characters.");
  return text;
};

/** @type {(isAll: boolean, chosen: () => Row[], clear: () => void) => Child} */
const bulkActions = (isAll, chosen, clear) => {
  const options = { isAvailable: () => chosen().length > 0 };
  /** @type {(action: string, done: string, text: string, act: (id: string) => Promise<unknown>) => HTMLElement} */
  const confirmed = (action, done, text, act) => {
    const confirm = (rows = chosen()) =>
      ask({
        heading: `${action} ${nameOf(rows)}?`,
        text,
        action,
        isDangerous: true,
        submit: () => actOnEach(rows, done, act).then(clear),
      });
    return button(action, confirm, options);
  };
  const start = () => actOnEach(chosen(), "Started", (id) => write("POST", `workloads/${id}/start`)).then(clear);
  return buttons(
    isAll
      ? button("Stop", () => stopAsAdmin(chosen(), clear), options)
      : [
          button("Start", start, options),
          confirmed("Stop", "Stopped", "Requests in flight may finish. A job loses its progress.", (id) =>
            write("POST", `workloads/${id}/stop`),
          ),
          confirmed("Delete", "Deleted", "This cannot be undone. Their logs are deleted too.", (id) =>
            write("DELETE", `workloads/${id}`),
          ),
        ],
    h("span", { class: "quiet" }, () => `${chosen().length} selected`),
  );
};

/** @type {(label: () => string, isChecked: () => boolean, set: (isChecked: boolean) => void) => HTMLElement} */
const checkbox = (label, isChecked, set) => {
  /** @type {HTMLInputElement} */
  const box = h("input", { type: "checkbox", "aria-label": label, onchange: () => set(box.checked) });
  effect(() => {
    box.checked = isChecked();
  });
  return box;
};

/** @type {(row: Row) => string} */
const useOf = ({ overview }) => {
  const { gpuPercent, cpu } = overview?.measured ?? {};
  const requests = overview?.recentRequests ?? 0;
  const figures = [
    typeof gpuPercent === "number" && `${percent(gpuPercent)} GPU`,
    typeof cpu === "number" && `${number(cpu)} CPU`,
  ];
  return [...figures, requests > 0 && `${count(requests, "request")} in 5 min`].filter(Boolean).join(" · ");
};

/** @type {(isAll: boolean) => () => Parameters} */
const filterOfAddress = (isAll) => {
  const names = ["search", "owner", "queue", "orderBy", ...(isAll ? ["organizationId", "node"] : [])];
  const shared = names.map((name) => /** @type {const} */ ([name, option(name)]));
  const [state, tag, gpus] = [option("status"), option("tag"), option("gpus")];
  return () => {
    const [, tagKeys, tagValues] = /^([^=]*?)\s*(?:=\s*(.*))?$/s.exec(tag()) ?? [];
    const own = isAll
      ? { holdsGpus: gpus() === "held" || null, idle: gpus() === "idle" || null }
      : { tagKeys, tagValues };
    const filter = Object.fromEntries(shared.map(([name, value]) => [name, value()]));
    if (!isAll && filter.orderBy?.endsWith("gpus")) filter.orderBy = "";
    return { ...filter, ...STATES[state()]?.[1], ...own };
  };
};

/** @type {(isAll: boolean) => Child} */
const list = (isAll) => {
  const [filter, { range, pager }] = [filterOfAddress(isAll), paging()];
  const found = query(() => loadRows(isAll, { ...filter(), ...range() }));
  const rows = () => found.data()?.rows ?? [];
  const [selected, setSelected] = signal(/** @type {string[]} */ ([]));
  const chosen = () => rows().filter(({ id }) => selected().includes(id));
  /** @type {Column<Row>} */
  const selection = {
    heading: checkbox(
      () => "Select all on this page",
      () => rows().length > 0 && chosen().length === rows().length,
      (isChecked) => setSelected(isChecked ? rows().map(({ id }) => id) : []),
    ),
    label: "Select",
    cell: (row) =>
      checkbox(
        () => `Select ${shortened(row().name)}`,
        () => selected().includes(row().id),
        (isChecked) => setSelected([...selected().filter((id) => id !== row().id), ...(isChecked ? [row().id] : [])]),
      ),
  };
  const whenEmpty = () => () =>
    Object.entries(filter()).some(([name, value]) => value && name !== "orderBy") || range().offset
      ? empty("No workload matches.", h("a", { href: address("workloads") }, "Clear the filters"))
      : empty("No workloads yet.", h("a", { href: address("workloads/new") }, "Run one from an image"));
  return [
    bulkActions(isAll, chosen, () => setSelected([])),
    loaded(found, (data) => [
      table(
        rows,
        (row) => row.id,
        [
          selection,
          { ...NAME, sortKey: "name" },
          { ...STATUS, sortKey: "status" },
          column("Owner", (row) => shortened(row.owners)),
          column("Queue", (row) => row.queue),
          isAll && {
            heading: "GPUs",
            cell: (row) => () => row().overview?.held.gpus || "",
            sortKey: "gpus",
            isNumber: true,
          },
          { heading: "Size", cell: (row) => [() => row().size, h("small", {}, () => useOf(row()))] },
          { heading: "Created", cell: (row) => timeAgo(() => row().createdAt), sortKey: "createdAt" },
        ],
        whenEmpty,
      ),
      pager(() => data().total),
    ]),
  ];
};

/** @type {(path: string, first: Choice[], choice: (item: any) => Choice) => () => Choice[]} */
const choicesFrom = (path, first, choice) => {
  const items = query(() => readAll(path), 60);
  return () => [...first, ...(items.data() ?? []).map(choice).sort(([, one], [, other]) => one.localeCompare(other))];
};

/** @type {(viewer: Viewer) => Child} */
export const workloadsPage = ({ isPlatformAdmin }) => {
  const organization = option("organizationId");
  const isAll = () => isPlatformAdmin && organization() !== OWN;
  /** @type {Choice[]} */
  const scopes = [
    ["", "All"],
    [OWN, "Mine, in full"],
  ];
  return [
    title("Workloads", h("a", { class: "button primary", href: address("workloads/new") }, "New workload")),
    h(
      "div",
      { class: "card" },
      filters(
        textFilter("Search", "search"),
        isPlatformAdmin &&
          menuFilter(
            "Organization",
            "organizationId",
            choicesFrom("admin/organizations", scopes, ({ id, name }) => [id, name]),
          ),
        menuFilter("Status", "status", () => Object.entries(STATES).map(([value, [label]]) => [value, label])),
        menuFilter(
          "Queue",
          "queue",
          choicesFrom("queues", [["", "Any"]], ({ name }) => [name, name]),
        ),
        keyed(isAll, (isAll) =>
          isAll
            ? [
                textFilter("Owner", "owner"),
                textFilter("Node", "node"),
                menuFilter("GPUs", "gpus", () => [
                  ["", "Any"],
                  ["held", "Holds GPUs"],
                  ["idle", "Idle on GPUs"],
                ]),
              ]
            : [
                menuFilter(
                  "Owner",
                  "owner",
                  choicesFrom("organization/users", [["", "Anyone"]], ({ username }) => [username, username]),
                ),
                textFilter("Tag", "tag", { placeholder: "name=value" }),
              ],
        ),
      ),
      keyed(isAll, list),
    ),
  ];
};
