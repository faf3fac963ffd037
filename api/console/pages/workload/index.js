// The page of one workload: its status, diagnosis, events, logs, requests and controls.

import { explain, read, send } from "./api.js";
import { requestChart } from "./chart.js";
import { badge, button, card, code, empty, h, table } from "./dom.js";
import { ask, numeric } from "./form.js";
import { ago, clock, shortened } from "./format.js";
import { live } from "./live.js";

/** @import { Diagnosis, EventPage, LogEntryPage, Workload } from "berth" */
/** @import { Child } from "./dom.js" */
/** @import { PageContext } from "./main.js" */

const REPLICAS = "runtime.containerGroups[0].replicaCount";
const UNWANTED = ["stopping", "stopped", "terminated", "succeeded", "failed"];

/** @type {(workload: Workload) => HTMLElement} */
const facts = (workload) => {
  const { runtime, admission, artifact, creator, endpoint, replacement } = workload;
  const group = runtime.containerGroups?.[0];
  const wanted = workload.desiredReplicaCount ?? group?.replicaCount ?? 0;
  const autoscaled = group?.autoscaling?.enabled ? ", autoscaled" : "";
  /** @type {[string, Child][]} */
  const all = [
    ["Replicas", `${workload.readyReplicaCount} of ${wanted} ready${autoscaled}`],
    ["Bundle", group?.resolvedBundle?.id],
    ["Queue", admission?.queue],
    ["Flavor", admission?.flavor],
    ["Cluster", admission?.cluster],
    ["Artifact", shortened(artifact.name)],
    ["Created by", creator && shortened(creator.username)],
    ["Replacement", replacement && `${replacement.status}: ${replacement.message}`],
    ["Endpoint", endpoint && code(endpoint)],
  ];
  const known = all.filter(([, value]) => value);
  return h("dl", {}, ...known.map(([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value))));
};

/** @type {(path: string) => Promise<Child[]>} */
const diagnosis = async (path) => {
  /** @type {Diagnosis} */
  const { stage, summary, remedy, details } = await read(`${path}/diagnosis`);
  return [
    h("p", {}, stage !== "none" && h("strong", {}, `Blocked at the ${stage} stage. `), summary),
    remedy && h("p", { class: "remedy" }, remedy),
    details.logTail?.length ? h("pre", {}, details.logTail.join("\n")) : null,
  ];
};

/** @type {(path: string) => Promise<Child[]>} */
const events = async (path) => {
  /** @type {EventPage} */
  const { data } = await read(`${path}/events?limit=20`);
  if (data.length === 0) return [empty("No recent events.", "Older events have been deleted.")];
  const rows = data.map(({ id, timestamp, eventType, details }) => ({
    key: id,
    cells: [h("time", { datetime: timestamp, title: timestamp }, ago(timestamp)), eventType, details.message],
  }));
  return [table(["When", "Event", "What happened"], rows)];
};

/** @type {(id: string) => Promise<Child[]>} */
const logs = async (id) => {
  /** @type {LogEntryPage} */
  const { data } = await read(`otel/workload/${id}/logs?limit=200`);
  if (data.length === 0) return [empty("No output yet.", "The containers' logs will appear here.")];
  const lines = data.toReversed().map(({ timestamp, replica, container, message }) => {
    const when = h("span", { class: "quiet", title: `${replica}, ${container}` }, `${clock(timestamp)} `);
    return h("div", { "data-key": `${timestamp} ${replica}` }, when, message);
  });
  return [
    h("div", { class: "log", tabindex: 0, role: "group", "aria-label": "The last 200 lines" }, h("div", {}, ...lines)),
  ];
};

/** @type {(path: string, done: () => unknown) => Promise<void>} */
const scale = async (path, done) => {
  const response = await send(path);
  /** @type {Workload} */
  const { runtime, status } = await response.json();
  // Changing settings would start a stopped workload. If it stops after this check, If-Match catches that.
  if (UNWANTED.includes(status)) throw new Error(`The workload is ${status}, so it cannot be scaled.`);
  const group = runtime.containerGroups?.[0];
  const hint = group?.autoscaling?.enabled ? "A fixed count ends its autoscaling." : undefined;
  ask(
    "Scale",
    [{ path: REPLICAS, label: "Replicas", value: group?.replicaCount, hint, attributes: { required: true } }],
    async (text) => {
      const replicaCount = numeric(text(REPLICAS));
      // Sending unchanged settings would restart every pod, using the draft's current content.
      if (replicaCount === group?.replicaCount) return;
      const body = { runtime: { ...runtime, containerGroups: [{ ...group, autoscaling: null, replicaCount }] } };
      await send(`${path}/settings`, { method: "PATCH", body, ifMatch: response.headers.get("etag") });
      await done();
    },
  );
};

/** @type {(context: PageContext, id: string) => Node[]} */
export const workloadPage = ({ signal }, id) => {
  const path = `workloads/${id}`;
  const alert = h("p", { role: "alert", class: "alert" });
  /** @type {(label: string, action: () => Promise<unknown>) => HTMLButtonElement} */
  const control = (label, action) => {
    const run = async () => {
      alert.textContent = await action().then(() => "", explain);
      await head.refresh();
    };
    return button(label, run, { disabled: true });
  };
  const start = control("Start", () => send(`${path}/start`, { method: "POST" }));
  const stop = control("Stop", () => send(`${path}/stop`, { method: "POST" }));
  const resize = control("Scale", () => scale(path, head.refresh));

  const head = live(signal, async () => {
    /** @type {Workload} */
    const workload = await read(path);
    const { name, description, status, permissions, type } = workload;
    const mayChange = permissions.includes("*") || permissions.includes("CAN_UPDATE");
    start.disabled = !mayChange || status !== "stopped";
    stop.disabled = !mayChange || UNWANTED.includes(status);
    resize.disabled = stop.disabled || type === "job";
    return [
      h("div", { class: "title" }, h("h1", {}, shortened(name)), h("span", { role: "status" }, badge(status))),
      description && h("p", {}, description),
      facts(workload),
    ];
  });
  return [
    h("div", { class: "card" }, head.element, h("div", { class: "buttons" }, start, stop, resize), alert),
    h(
      "div",
      { class: "columns" },
      card("Diagnosis", live(signal, () => diagnosis(path)).element),
      card("Requests", live(signal, () => requestChart(path), 5).element),
    ),
    card("Logs", live(signal, () => logs(id), 3).element),
    card("Events", live(signal, () => events(path)).element),
  ];
};
