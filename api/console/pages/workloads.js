// The list of workloads.

import { read } from "./api.js";
import { badge, button, code, empty, h, table } from "./dom.js";
import { ago, number, shortened } from "./format.js";
import { live } from "./live.js";

/** @import { Workload, WorkloadPage } from "berth" */
/** @import { PageContext } from "./main.js" */

const PAGE_SIZE = 50;

/** @type {(workload: Workload) => {key: string, cells: (Node | string)[]}} */
const row = ({ id, name, status, statusDetails, type, admission, createdAt }) => ({
  key: id,
  cells: [
    h("a", { href: `#/workloads/${id}` }, shortened(name)),
    badge(status),
    h("span", { class: "quiet" }, statusDetails.summary),
    type,
    admission?.queue ?? "",
    h("time", { datetime: createdAt, title: createdAt }, ago(createdAt)),
  ],
});

/** @type {(context: PageContext) => Node[]} */
export const workloadsPage = ({ signal }) => {
  let offset = 0;
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search", maxlength: 100 });
  /** @type {(to: number) => Promise<void>} */
  const turnTo = (to) => {
    offset = Math.max(to, 0);
    return list.refresh();
  };
  const newer = button("Newer", () => turnTo(offset - PAGE_SIZE), { hidden: true });
  const older = button("Older", () => turnTo(offset + PAGE_SIZE), { hidden: true });

  const list = live(signal, async () => {
    const query = new URLSearchParams({ limit: String(PAGE_SIZE), offset: String(offset) });
    if (search.value) query.set("search", search.value);
    /** @type {WorkloadPage} */
    const { data, totalCount, next, previous } = await read(`workloads?${query}`);
    [newer.hidden, older.hidden] = [!previous, !next];
    if (totalCount === 0 && search.value)
      return [empty("Nothing matches.", "Names, descriptions and ids are searched.")];
    if (totalCount === 0) {
      return [
        empty(
          "No workloads yet.",
          "Start one with ",
          code("berth run IMAGE"),
          " or ",
          code("berth deploy FOLDER"),
          ".",
        ),
      ];
    }
    return [
      table(["Name", "Status", "Detail", "Type", "Queue", "Created"], data.map(row)),
      h("p", { class: "quiet" }, `${number(data.length)} of ${number(totalCount)}`),
    ];
  });
  search.addEventListener("input", () => turnTo(0));
  return [
    h("div", { class: "title" }, h("h1", {}, "Workloads"), search),
    h("div", { class: "card" }, list.element, h("div", { class: "buttons" }, newer, older)),
  ];
};
