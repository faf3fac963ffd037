// Usage and its cost by team, user and month, with budgets and CSV.

import { download, read, withQuery } from "../lib/api.js";
import { h, svg, when } from "../lib/dom.js";
import { count, money, rough, shortened } from "../lib/format.js";
import { query } from "../lib/query.js";
import { option } from "../lib/router.js";
import {
  button,
  card,
  column,
  columns,
  filters,
  loaded,
  menuFilter,
  meter,
  quiet,
  table,
  textFilter,
  title,
} from "../lib/widgets.js";
import { budgetsCard } from "./budgets.js";

/** @import { Usage, UsageRow } from "berth" */
/** @import { Parameters } from "../lib/api.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Viewer } from "../main.js" */
/** @typedef {"gpuHours" | "cost" | "cpuHours" | "memoryGibHours"} Measure */

const BARS_SHOWN = 10;
const ROWS_SHOWN = 50;
const REFRESH_SECONDS = 60;
const NOTHING = "Nothing was reserved in this period.";

/** @type {Record<Measure, string>} */
const MEASURES = { gpuHours: "GPU-hours", cost: "Cost", cpuHours: "CPU-hours", memoryGibHours: "GiB-hours" };
/** Each period begins, and may end, so many months from this one. @type {Record<string, [string, number, number?]>} */
const PERIODS = {
  month: ["This month", 0],
  last: ["Last month", -1, 0],
  quarter: ["3 months", -2],
  year: ["12 months", -11],
};
/** @type {Record<string, [label: string, nameOf: (row: UsageRow) => string | null | undefined]>} */
const GROUPS = {
  workload: ["Workload", (row) => row.workloadName ?? row.workloadId],
  tag: ["Tag", (row) => row.tag ?? "Without the tag"],
  user: ["User", (row) => row.username ?? "A deleted user"],
  queue: ["Queue", (row) => row.queue ?? "Without a queue"],
  flavor: ["Flavor", (row) => row.flavor ?? "Without a flavor"],
  month: ["Month", (row) => row.month],
};

/** @type {(months: number) => Date} */
const monthStart = (months) => new Date(Date.UTC(new Date().getUTCFullYear(), new Date().getUTCMonth() + months));

/** @type {(name: string) => Parameters} */
const periodOf = (name) => {
  const [, start = 0, end] = PERIODS[name] ?? [];
  return {
    startTime: monthStart(start).toISOString(),
    endTime: end === undefined ? null : monthStart(end).toISOString(),
  };
};

/** @type {(measure: Measure, value: number) => string} */
const shown = (measure, value) => (measure === "cost" ? money(value) : rough(value));

/** @type {(rows: UsageRow[], measure: Measure) => UsageRow[]} */
const largestFirst = (rows, measure) => rows.toSorted((one, other) => (other[measure] ?? 0) - (one[measure] ?? 0));

/** @type {(rows: UsageRow[], measure: Measure, nameOf: (row: UsageRow) => string) => Child} */
const bars = (rows, measure, nameOf) => {
  const sorted = largestFirst(rows, measure).slice(0, BARS_SHOWN);
  const bar = (/** @type {UsageRow} */ row) => {
    const figures = `${shown(measure, row[measure] ?? 0)}${measure !== "cost" && row.cost ? `, cost ${money(row.cost)}` : ""}`;
    return meter(shortened(nameOf(row)), figures, [["used", row[measure] ?? 0]], sorted[0]?.[measure] ?? 0);
  };
  return rows.length === 0
    ? quiet(NOTHING)
    : [sorted.map(bar), rows.length > BARS_SHOWN && quiet(`${rows.length - BARS_SHOWN} more are smaller.`)];
};

/** @type {(rows: UsageRow[], measure: Measure) => Child} */
const monthColumns = (rows, measure) => {
  const top = Math.max(...rows.map((row) => row[measure] ?? 0), 0) || 1;
  const months = Array.from({ length: 12 }, (_, index) => monthStart(index - 11)).map((start) => {
    const value = rows.find(({ month }) => start.toISOString().startsWith(month ?? "none"))?.[measure] ?? 0;
    const bar = svg("rect", { class: "used", y: 1 - value / top, width: 1, height: value / top });
    const drawing = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true }, bar);
    const figure = value < 100 ? shown(measure, value) : rough(Math.round(value));
    return h(
      "li",
      {},
      drawing,
      h("span", {}, start.toLocaleDateString("en", { month: "short", timeZone: "UTC" })),
      h("small", {}, figure),
    );
  });
  return h("ol", { class: "months" }, months);
};

/** @type {(period: () => Parameters, measure: () => Measure, isPlatformAdmin: boolean) => Child} */
const breakdown = (period, measure, isPlatformAdmin) => {
  const [chosen, tagKey] = [option("by"), option("tag")];
  const by = () => (Object.hasOwn(GROUPS, chosen()) ? chosen() : "workload");
  const isComplete = () => by() !== "tag" || tagKey() !== "";
  const parameters = () => ({ ...period(), groupBy: ["organization", by()], tagKey: by() === "tag" ? tagKey() : null });
  const usage = query(async () => {
    const [label, nameOf] = GROUPS[by()] ?? [];
    /** @type {Pick<Usage, "data">} */
    const { data } = isComplete() ? await read("usage", parameters()) : { data: [] };
    return data.map((row, index) => ({ ...row, name: nameOf?.(row) ?? "", key: `${label} ${index}` }));
  }, REFRESH_SECONDS);
  const csv = button(
    "Download CSV",
    () => download(withQuery("usage", { ...parameters(), format: "csv" }), `usage-by-${by()}.csv`),
    { isAvailable: isComplete },
  );
  return card(
    ["Breakdown", csv],
    filters(
      menuFilter("Group by", "by", () => Object.entries(GROUPS).map(([name, [label]]) => [name, label]), "workload"),
      when(
        () => by() === "tag",
        () => textFilter("Tag's name", "tag"),
      ),
    ),
    loaded(usage, (rows) => [
      table(
        () => /** @type {ReturnType<typeof rows>} */ (largestFirst(rows(), measure())).slice(0, ROWS_SHOWN),
        (row) => row.key,
        [
          column("Name", (row) => shortened(row.name)),
          isPlatformAdmin && column("Organization", (row) => shortened(row.organizationName ?? "")),
          column("GPU-hours", (row) => rough(row.gpuHours), true),
          column("Borrowed", (row) => rough(row.gpuHoursBorrowed), true),
          column("CPU-hours", (row) => rough(row.cpuHours), true),
          column("Cost", (row) => money(row.cost ?? 0), true),
        ],
        () => quiet(() => (isComplete() ? NOTHING : "Enter the name of a tag.")),
      ),
      () => rows().length > ROWS_SHOWN && quiet(`The CSV file has ${count(rows().length - ROWS_SHOWN, "more row")}.`),
    ]),
  );
};

/** @type {(viewer: Viewer) => Child} */
export const usagePage = ({ isPlatformAdmin }) => {
  const [periodName, measureName] = [option("period"), option("measure")];
  const period = () => periodOf(periodName());
  const measure = () => /** @type {Measure} */ (Object.hasOwn(MEASURES, measureName()) ? measureName() : "gpuHours");
  /** @type {(heading: string, parameters: () => Parameters, draw: (rows: UsageRow[]) => Child) => Child} */
  const chart = (heading, parameters, draw) =>
    card(
      [heading, h("small", {}, () => MEASURES[measure()])],
      loaded(
        query(() => read("usage", parameters()), REFRESH_SECONDS),
        (usage) => () => draw(usage().data),
      ),
    );
  const userOf = (/** @type {UsageRow} */ row) =>
    `${row.username ?? "A deleted user"}${isPlatformAdmin ? ` (${row.organizationName})` : ""}`;
  return [
    title("Usage"),
    filters(
      menuFilter("Period", "period", () => Object.entries(PERIODS).map(([name, [label]]) => [name, label]), "month"),
      menuFilter("Show", "measure", () => Object.entries(MEASURES), "gpuHours"),
    ),
    columns(
      chart(
        "By team",
        () => ({ ...period(), groupBy: "organization" }),
        (rows) => bars(rows, measure(), (row) => row.organizationName ?? ""),
      ),
      chart(
        "By user",
        () => ({ ...period(), groupBy: ["organization", "user"] }),
        (rows) => bars(rows, measure(), userOf),
      ),
    ),
    chart(
      "By month",
      () => ({ ...periodOf("year"), groupBy: "month" }),
      (rows) => monthColumns(rows, measure()),
    ),
    budgetsCard(isPlatformAdmin),
    breakdown(period, measure, isPlatformAdmin),
  ];
};
