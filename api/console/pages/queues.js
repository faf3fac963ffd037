// Each queue's quota as owned, used and borrowed, and who waits for it.

import { readAll } from "./api.js";
import { card, code, empty, h, svg, table } from "./dom.js";
import { bytes, number, shortened } from "./format.js";
import { live } from "./live.js";

/** @import { AccountInfo, Queue, QueuePosition, QuotaUse } from "berth" */
/** @import { PageContext } from "./main.js" */

/** @type {(quota: QuotaUse) => HTMLElement} */
const meter = ({ flavor, resource, nominalQuota, used, borrowed }) => {
  const amount = /^(memory|ephemeral-storage|hugepages-.*)$/.test(resource) ? bytes : number;
  const limit = typeof nominalQuota === "number" ? `${amount(nominalQuota)} owned` : "an unlimited quota";
  const figures = `${amount(used)} used of ${limit}${borrowed > 0 ? `, ${amount(borrowed)} borrowed` : ""}`;
  const owned = nominalQuota ?? Number.MAX_SAFE_INTEGER;
  const whole = Math.max(owned, used) || 1;
  /** @type {(kind: string, x: number, width: number) => SVGElement} */
  const part = (kind, x, width) => svg("rect", { class: kind, x: x / whole, width: width / whole, height: 1 });
  const frame = { viewBox: "0 0 1 1", preserveAspectRatio: "none" };
  const parts = [part("owned", 0, owned), part("used", 0, used - borrowed), part("borrowed", owned, borrowed)];
  return h(
    "div",
    { class: "meter" },
    h("span", {}, resource, h("span", { class: "quiet" }, ` on ${flavor}`)),
    svg("svg", { ...frame, role: "img", "aria-label": `${resource}: ${figures}` }, ...parts),
    h("span", {}, figures),
  );
};

/** @type {(positions: QueuePosition[], account: AccountInfo) => HTMLElement} */
const line = (positions, { orgId }) => {
  const rows = positions.map(({ position, workloadId, workloadName, organizationId, organizationName, reasons }) => ({
    key: workloadId,
    cells: [
      String(position),
      organizationId === orgId
        ? h("a", { href: `#/workloads/${workloadId}` }, shortened(workloadName))
        : shortened(workloadName),
      shortened(organizationName),
      reasons.map(({ message }) => message).join(" "),
    ],
  }));
  return table(["Place", "Waiting", "Organization", "Why"], rows);
};

/** @type {(queue: Queue, account: AccountInfo) => HTMLElement} */
const section = ({ name, cohort, stopPolicy, admitted, waiting, quotas, positions }, account) => {
  const notes = [
    `${admitted} admitted`,
    `${waiting} waiting`,
    cohort && `cohort ${cohort}`,
    stopPolicy !== "None" && "on hold",
  ];
  const unlisted = waiting - positions.length;
  return card(
    name,
    h("p", { class: "quiet" }, notes.filter(Boolean).join(" · ")),
    ...quotas.map(meter),
    positions.length > 0 && line(positions, account),
    unlisted > 0 && h("p", { class: "quiet" }, `${number(unlisted)} more are other organizations' or further back.`),
  );
};

/** @type {(context: PageContext) => Node[]} */
export const queuesPage = ({ signal, account }) => {
  const list = live(signal, async () => {
    /** @type {Queue[]} */
    const queues = await readAll("queues");
    if (queues.length > 0) return queues.map((queue) => section(queue, account));
    const advice = ["A platform admin adds Kueue's ClusterQueues and LocalQueues with ", code("berth apply -f"), "."];
    return [h("div", { class: "card" }, empty("No queues, so no quota applies.", ...advice))];
  });
  const keys = ["owned", "used", "borrowed"].map((kind) => h("span", { class: kind }, kind));
  return [h("div", { class: "title" }, h("h1", {}, "Queues"), h("div", { class: "legend" }, ...keys)), list.element];
};
