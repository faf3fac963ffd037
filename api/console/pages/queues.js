// Each queue's quota, who holds it and who waits for it.

import { readAll } from "../lib/api.js";
import { each, h, when } from "../lib/dom.js";
import { amount, count, isGpu, number, resourceName, shortened, size } from "../lib/format.js";
import { query } from "../lib/query.js";
import { address } from "../lib/router.js";
import {
  badge,
  card,
  column,
  columns,
  empty,
  legend,
  loaded,
  meter,
  quiet,
  table,
  tabs,
  title,
  workloadLink,
} from "../lib/widgets.js";
import { plain } from "../lib/words.js";
import { nodeMap } from "./nodes.js";

/** @import { CohortTotal, Queue, QueueHolder, QueuePosition, QuotaUse } from "berth" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Column } from "../lib/widgets.js" */
/** @import { Viewer } from "../main.js" */

const ROWS_SHOWN = 10;

export const quotaLegend = () =>
  legend([
    ["used", "Used"],
    ["borrowed", "Borrowed"],
    ["lent", "Lent"],
    ["free", "Free"],
  ]);

/** @type {(quota: QuotaUse, prefix?: string) => HTMLElement} */
export const quotaMeter = ({ flavor, resource, nominalQuota, used, borrowed, lent = 0, pricePerHour }, prefix = "") => {
  const shown = (/** @type {number} */ value) => amount(resource, value);
  const figures = [
    `${shown(used)} used of ${typeof nominalQuota === "number" ? `${shown(nominalQuota)} owned` : "unlimited"}`,
    borrowed > 0 && `${shown(borrowed)} borrowed`,
    lent > 0 && `${shown(lent)} lent`,
    !prefix && pricePerHour && `${pricePerHour} ${resource === "memory" ? "a GiB-hour" : "an hour each"}`,
  ];
  /** @type {[string, number][]} */
  const parts = [
    ["used", used - borrowed],
    ["borrowed", borrowed],
    ["lent", lent],
  ];
  return meter(
    `${prefix}${resourceName(resource)} on ${flavor}`,
    figures.filter(Boolean).join(", "),
    parts,
    nominalQuota ?? used * 10,
  );
};

/** @type {<Q extends {resource: string}>(quotas: Q[]) => Q[]} */
const gpusFirst = (quotas) =>
  quotas.toSorted((one, other) => Number(isGpu(other.resource)) - Number(isGpu(one.resource)));

/** @type {(cohort: () => CohortTotal) => HTMLElement} */
const cohortCard = (cohort) =>
  card(
    `Cohort ${cohort().name}`,
    quiet("Its queues lend each other the quota that they do not use."),
    h("div", { class: "meters" }, () =>
      gpusFirst(cohort().quotas).map((quota) => quotaMeter({ ...quota, borrowed: 0 })),
    ),
  );

/** @type {(isPlatformAdmin: boolean) => Column<QueueHolder | QueuePosition>} */
const workloadColumn = (isPlatformAdmin) => ({
  heading: "Workload",
  cell: (row) => [
    workloadLink(
      () => row().workloadId,
      () => row().workloadName,
    ),
    isPlatformAdmin && h("small", {}, () => shortened(row().organizationName)),
  ],
});

/** @type {(queue: () => Queue, isPlatformAdmin: boolean) => HTMLElement} */
const queueCard = (queue, isPlatformAdmin) => {
  const [holders, waiters] = [
    () => (queue().holders ?? []).slice(0, ROWS_SHOWN),
    () => queue().positions.slice(0, ROWS_SHOWN),
  ];
  const all = h("a", { href: address("workloads", { queue: queue().name }) }, "Its workloads");
  const others = (/** @type {() => number} */ total, /** @type {() => unknown[]} */ shown) =>
    when(
      () => total() > shown().length,
      () =>
        quiet(
          () =>
            `${count(total() - shown().length, "more workload")}${isPlatformAdmin ? "" : ", yours or other organizations'"}.`,
        ),
    );
  const workload = workloadColumn(isPlatformAdmin);
  return card(
    [
      queue().name,
      when(
        () => queue().stopPolicy !== "None",
        () => badge(() => "on hold"),
      ),
      all,
    ],
    h("div", { class: "meters" }, () => gpusFirst(queue().quotas).map((quota) => quotaMeter(quota))),
    columns(
      h(
        "div",
        {},
        h("h3", {}, () => `Holding (${number(queue().admitted)})`),
        table(holders, (row) => row.workloadId, [
          workload,
          column("User", (row) => shortened(row.username ?? "")),
          column("Holds", (row) => size(row.held)),
        ]),
        others(() => queue().admitted, holders),
      ),
      h(
        "div",
        {},
        h("h3", {}, () => `Waiting (${number(queue().waiting)})`),
        table(waiters, (row) => `${row.workloadId} ${row.position}`, [
          column("Place", (row) => row.position, true),
          workload,
          column("Why", (row) => plain(row.reasons.map(({ message }) => message).join(" "))),
        ]),
        others(() => queue().waiting, waiters),
      ),
    ),
  );
};

/** @type {(isPlatformAdmin: boolean) => Child} */
const queueList = (isPlatformAdmin) =>
  loaded(
    query(() => readAll("queues"), 5),
    (/** @type {() => Queue[]} */ queues) =>
      when(
        () => queues().length > 0,
        () => [
          quotaLegend(),
          each(
            () => queues().flatMap(({ cohortTotal }) => cohortTotal ?? []),
            (cohort) => cohort.name,
            cohortCard,
          ),
          each(
            queues,
            (queue) => queue.name,
            (queue) => queueCard(queue, isPlatformAdmin),
          ),
        ],
        () => empty("There are no queues.", "Workloads run without quota until a platform admin adds one."),
      ),
  );

/** @type {(viewer: Viewer) => Child} */
export const queuesPage = ({ isPlatformAdmin }) =>
  isPlatformAdmin
    ? [
        title("Queues and nodes"),
        tabs("Views", [
          ["queues", "Quota", () => queueList(true)],
          ["nodes", "Nodes", nodeMap],
        ]),
      ]
    : [title("Queues"), queueList(false)];
