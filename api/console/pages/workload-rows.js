// Loads and shows lists of workloads, from the caller's organization or from all of them.

import { read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { shortened, since, size } from "../lib/format.js";
import { badge, workloadLink } from "../lib/widgets.js";
import { plain, reasonName } from "../lib/words.js";

/** @import { Workload, WorkloadOverview, WorkloadOverviewPage, WorkloadPage } from "berth" */
/** @import { Parameters } from "../lib/api.js" */
/** @import { Column } from "../lib/widgets.js" */
/**
 * @typedef {object} Row
 * @property {string} id
 * @property {string} name
 * @property {string} status It is `failing` for a running service whose requests fail.
 * @property {string} note
 * @property {string} owners
 * @property {string} size
 * @property {string} createdAt
 * @property {string | null} [queue]
 * @property {string} [tags]
 * @property {WorkloadOverview} [overview]
 */
/** @typedef {{rows: Row[], total: number}} Rows */

const SELF_EXPLANATORY = ["Ready", "Stopped", "Succeeded", "Running"];

/**
 * Adds up what one replica's containers request. `resolvedBundle` may be only the smallest bundle that would hold them.
 * @type {(owner: Pick<Workload, "runtime">) => {gpus: number, cpu: number, memoryBytes: number}}
 */
export const requestsOf = ({ runtime }) => {
  const containers = runtime.containerGroups?.[0]?.resolvedResources?.containers ?? [];
  /** @type {(field: "gpu" | "cpu" | "memory") => number} */
  const sum = (field) => containers.reduce((total, container) => total + Number(container[field] ?? 0), 0);
  return { gpus: sum("gpu"), cpu: sum("cpu"), memoryBytes: sum("memory") };
};

/** @type {(owner: Pick<Workload, "runtime">) => string} */
export const sizeOf = (owner) => size(requestsOf(owner));

/** @type {(workload: Workload) => number} */
export const wantedReplicas = ({ desiredReplicaCount, runtime }) =>
  desiredReplicaCount ?? runtime.containerGroups?.[0]?.replicaCount ?? 1;

/** @type {(workload: Workload) => boolean} */
export const isRollingOut = ({ replacement }) =>
  !!replacement && !["completed", "errored"].includes(replacement.status);

/** @type {(workload: Workload) => string} */
const noteOf = (workload) => {
  const { status, statusDetails, replacement, admission } = workload;
  if (replacement?.status === "submitted") return "A change waits";
  if (status === "running" && admission?.reasons.length) return "More replicas wait";
  if (isRollingOut(workload)) return "Rolling out";
  return SELF_EXPLANATORY.includes(statusDetails.reason) ? "" : reasonName(statusDetails.reason);
};

/** @type {(workload: Workload) => Row} */
const ownRow = (workload) => ({
  id: workload.id,
  name: workload.name,
  status: workload.status,
  note: noteOf(workload),
  owners: workload.owners.map(({ username }) => username).join(", "),
  size: `${wantedReplicas(workload) > 1 ? `${wantedReplicas(workload)} × ` : ""}${sizeOf(workload)}`,
  createdAt: workload.createdAt,
  queue: workload.admission?.queue ?? workload.scheduling.queue,
  tags: workload.tags.map(({ name, value }) => (value ? `${name}=${value}` : name)).join(", "),
});

/** @type {(overview: WorkloadOverview) => Row} */
const overviewRow = (overview) => ({
  id: overview.id,
  name: overview.name,
  status: overview.status,
  note: overview.idleSince
    ? `Idle for ${since(overview.idleSince)}`
    : SELF_EXPLANATORY.includes(overview.reason)
      ? ""
      : reasonName(overview.reason),
  owners: overview.owners.join(", ") || "Its admins",
  size: size(overview.held.replicas > 0 ? overview.held : overview.requested),
  createdAt: overview.createdAt,
  queue: overview.queue,
  overview,
});

/** @type {(isAll: boolean, filter: Parameters) => Promise<Rows>} */
export const loadRows = async (isAll, filter) => {
  const path = isAll ? "admin/workloads" : "workloads";
  /** @type {WorkloadPage | WorkloadOverviewPage} */
  const page = await read(path, filter);
  const rows = page.data.map((item) => ("held" in item ? overviewRow(item) : ownRow(item)));
  const ids = rows.filter(({ status }) => status === "running").map(({ id }) => id);
  /** @type {{data: {id: string}[]}} */
  const failing =
    filter.failingRequests || ids.length === 0 ? page : await read(path, { ids, failingRequests: true, limit: 100 });
  for (const row of rows) {
    if (row.status !== "running" || !failing.data.some(({ id }) => id === row.id)) continue;
    Object.assign(row, { status: "failing", note: "Answers with server errors" });
  }
  return { rows, total: page.totalCount };
};

/** @type {Column<Row>} */
export const NAME = {
  heading: "Name",
  cell: (row) => [
    workloadLink(
      () => row().id,
      () => row().name,
    ),
    h("small", {}, () => shortened(row().overview?.organizationName ?? row().tags ?? "")),
  ],
};

/** @type {Column<Row>} */
export const STATUS = {
  heading: "Status",
  cell: (row) => [badge(() => row().status), h("small", {}, () => plain(row().note))],
};
