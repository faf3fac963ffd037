// What is broken, what waits, and use against quota and budget.

import { read, readAll } from "../lib/api.js";
import { h, when } from "../lib/dom.js";
import { isGpu, number, shortened } from "../lib/format.js";
import { query } from "../lib/query.js";
import { address } from "../lib/router.js";
import { card, column, columns, loaded, meter, quiet, table, title } from "../lib/widgets.js";
import { budgetMeter } from "./budgets.js";
import { quotaLegend, quotaMeter } from "./queues.js";
import { loadRows, NAME, STATUS } from "./workload-rows.js";
import { STATES } from "./workloads.js";

/** @import { Queue, SpendingBudget } from "berth" */
/** @import { Parameters } from "../lib/api.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Viewer } from "../main.js" */
/** @import { Row } from "./workload-rows.js" */

const SHOWN = 5;
const METERS_SHOWN = 8;

/** @type {(isAll: boolean) => Promise<Record<string, {rows: Row[], total: number}>>} */
const loadGroups = async (isAll) => {
  /** @type {[string, Parameters | undefined][]} */
  const groups = ["running", "waiting", "errored", "failing", "failed"].map((state) => [state, STATES[state]?.[1]]);
  if (isAll) groups.push(["idle", { idle: true, orderBy: "-gpus" }]);
  const load = async (/** @type {[string, Parameters | undefined]} */ [name, filter]) => [
    name,
    await loadRows(isAll, { ...filter, limit: SHOWN }),
  ];
  return Object.fromEntries(await Promise.all(groups.map(load)));
};

/** @type {(rows: () => Row[], whenEmpty: string) => Child} */
const shortList = (rows, whenEmpty) =>
  table(
    rows,
    (row) => row.id,
    [NAME, STATUS, column("Owner", (row) => shortened(row.owners))],
    () => quiet(whenEmpty),
  );

/**
 * Shows the fullest quotas first. A queue that has GPUs is shown by those alone.
 * @type {(queues: Queue[]) => Child}
 */
const quotas = (queues) => {
  const all = queues.flatMap((queue) => {
    const gpus = queue.quotas.filter(({ resource }) => isGpu(resource));
    return (gpus.length > 0 ? gpus : queue.quotas).map((quota) => ({
      queue,
      quota,
      share: quota.used / (quota.nominalQuota ?? Number.POSITIVE_INFINITY) || 0,
    }));
  });
  if (all.length === 0) return quiet("There is no queue, so no quota applies.");
  const fullest = all.sort((one, other) => other.share - one.share).slice(0, METERS_SHOWN);
  return [fullest.map(({ queue, quota }) => quotaMeter(quota, `${queue.name}: `)), quotaLegend()];
};

/** @type {(budgets: SpendingBudget[]) => Child} */
const budgets = (all) =>
  all.length === 0
    ? quiet("There are no budgets.")
    : all
        .toSorted((one, other) => other.percentSpent - one.percentSpent)
        .slice(0, METERS_SHOWN)
        .map(budgetMeter);

/** @type {(viewer: Viewer) => Child} */
export const overviewPage = ({ isPlatformAdmin, account }) => {
  const groups = query(() => loadGroups(isPlatformAdmin), 5);
  /** @type {(...names: string[]) => () => Row[]} */
  const rowsOf =
    (...names) =>
    () =>
      names.flatMap((name) => groups.data()?.[name]?.rows ?? []).slice(0, SHOWN);
  /** @type {(name: string, label: string, isBad?: boolean) => HTMLElement} */
  const tile = (name, label, isBad) => {
    const total = () => groups.data()?.[name]?.total;
    const href = address("workloads", name === "idle" ? { gpus: name } : { status: name });
    return h(
      "a",
      { class: () => (isBad && total() ? "tile bad" : "tile"), href },
      h("strong", {}, () => (total() === undefined ? "…" : number(total() ?? 0))),
      " ",
      label,
    );
  };
  const activeWorkloads = (/** @type {() => number} */ limit) =>
    loaded(
      query(() => read("workloads/stats"), 15),
      (stats) => () =>
        meter(
          "Active workloads",
          `${number(stats().workloads.active)} of ${number(limit())}`,
          [["used", stats().workloads.active]],
          limit(),
        ),
    );
  const more = (/** @type {string} */ path, /** @type {string} */ text) => h("a", { href: address(path) }, text);
  return [
    title(isPlatformAdmin ? "All organizations" : () => shortened(account().orgName)),
    h(
      "div",
      { class: "tiles" },
      tile("running", "running"),
      tile("waiting", "waiting"),
      tile("errored", "errored", true),
      tile("failing", "failing requests", true),
      isPlatformAdmin ? tile("idle", "idle on GPUs") : tile("failed", "failed"),
    ),
    columns(
      card(
        "Broken",
        loaded(groups, () => shortList(rowsOf("failing", "errored", "failed"), "Nothing is broken.")),
      ),
      card(
        "Waiting",
        loaded(groups, () => shortList(rowsOf("waiting"), "Nothing waits.")),
      ),
    ),
    columns(
      card(
        ["Quota", more("queues", "All queues")],
        when(() => account().limits.maxConcurrentWorkloads, activeWorkloads),
        loaded(
          query(() => readAll("queues"), 10),
          (queues) => () => quotas(queues()),
        ),
      ),
      card(
        ["Budgets", more("usage", "All usage")],
        loaded(
          query(() => readAll("budgets"), 10),
          (all) => () => budgets(all()),
        ),
      ),
    ),
    isPlatformAdmin &&
      card(
        "Idle holders of GPUs",
        loaded(groups, () => shortList(rowsOf("idle"), "No workload is idle on GPUs.")),
      ),
  ];
};
