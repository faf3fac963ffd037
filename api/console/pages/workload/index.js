// The page of one workload: its heading, its controls and its tabs.

import { read, statusOf, write } from "../../lib/api.js";
import { h, when } from "../../lib/dom.js";
import { ask } from "../../lib/form.js";
import { shortened } from "../../lib/format.js";
import { query } from "../../lib/query.js";
import { address } from "../../lib/router.js";
import { effect } from "../../lib/signals.js";
import { badge, button, empty, loaded, quiet, tabs, title } from "../../lib/widgets.js";
import { ENDED } from "../../lib/words.js";
import { editDetails, editVersion, scale } from "./edit.js";
import { eventsTab, historyTab, tasksTab } from "./lists.js";
import { logsTab } from "./logs.js";
import { platformView } from "./platform.js";
import { sharingCard } from "./sharing.js";
import { summaryTab } from "./summary.js";
import { terminalTab } from "./terminal.js";

/** @import { Diagnosis, Proton, Replica, Workload } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Viewer } from "../../main.js" */
/**
 * @typedef {object} Subject
 * @property {string} path
 * @property {() => Workload} workload
 * @property {() => Diagnosis} diagnosis
 * @property {() => Proton} version
 * @property {() => Replica[]} replicas
 * @property {() => boolean} mayChange
 */

/** @type {(path: string) => Promise<{workload: Workload, diagnosis: Diagnosis, version: Proton, replicas: Replica[]}>} */
const load = async (path) => {
  const [workload, diagnosis] = await Promise.all([read(path), read(`${path}/diagnosis`)]);
  const at = `${path}/protons/${workload.protonId}`;
  const [version, details] = await Promise.all([read(at), read(`${at}/statusDetails`)]);
  return { workload, diagnosis, version, replicas: details?.replicas ?? [] };
};

/**
 * The shared address takes a key in a header, so a browser can open it only if it is public.
 * @type {(subject: Subject) => string | null | undefined | false}
 */
const openableAddress = ({ workload, version }) => {
  const routes = version().containers?.flatMap(({ routes }) => routes ?? []) ?? [];
  return (
    workload().url ?? (routes.some(({ path, auth }) => path === "/" && auth === "disabled") && workload().endpoint)
  );
};

/** @type {(subject: Subject) => Child} */
const controls = (subject) => {
  const { path, workload, mayChange } = subject;
  const [isJob, isWanted] = [workload().type === "job", () => mayChange() && !ENDED.includes(workload().status)];
  const stop = () =>
    ask({
      heading: `Stop ${shortened(workload().name)}?`,
      text: isJob ? "The job loses its progress." : "It gets no new requests, and those in flight may finish.",
      action: "Stop",
      isDangerous: true,
      submit: () => write("POST", `${path}/stop`),
    });
  const remove = () =>
    ask({
      heading: `Delete ${shortened(workload().name)}?`,
      text: "This cannot be undone. Its address and its logs go with it.",
      action: "Delete",
      isDangerous: true,
      submit: () => write("DELETE", path).then(() => location.assign(address("workloads"))),
    });
  return [
    when(
      () => openableAddress(subject),
      (href) => h("a", { class: "button", href, target: "_blank", rel: "noopener noreferrer" }, "Open"),
    ),
    button(isJob ? "Run a copy" : "Edit", () => editVersion(workload()), {
      kind: "primary",
      isAvailable: () => isJob || mayChange(),
    }),
    !isJob && button("Scale", () => scale(path), { isAvailable: isWanted }),
    button("Details", () => editDetails(path), { isAvailable: mayChange }),
    button("Start", () => write("POST", `${path}/start`), {
      isAvailable: () => mayChange() && workload().status === "stopped",
    }),
    button("Stop", stop, { isAvailable: isWanted }),
    button("Delete", remove, { isAvailable: () => workload().permissions.includes("*") }),
  ];
};

/** @type {(subject: Subject) => Child} */
const ownView = (subject) => {
  const { workload, diagnosis } = subject;
  const status = () => (diagnosis().details.serverErrorRate ? "failing" : workload().status);
  const isArray = Boolean(workload().job?.tasks);
  effect(() => {
    document.title = `${shortened(workload().name)} · Berth`;
  });
  return [
    title([() => shortened(workload().name), " ", h("span", { role: "status" }, badge(status))], controls(subject)),
    when(
      () => !subject.mayChange(),
      () => quiet("Your role lets you read and call this workload. An owner can let you change it."),
    ),
    tabs("Parts of the workload", [
      ["summary", "Summary", () => summaryTab(subject)],
      isArray && ["tasks", "Tasks", () => tasksTab(subject)],
      ["logs", "Logs", () => logsTab(subject)],
      !isArray && ["terminal", "Terminal", () => terminalTab(subject)],
      workload().type !== "job" && ["history", "History", () => historyTab(subject)],
      ["events", "Events", () => eventsTab(subject)],
      ["sharing", "Sharing", () => sharingCard(workload)],
    ]),
  ];
};

/** @type {(viewer: Viewer, id: string) => Child} */
export const workloadPage = ({ isPlatformAdmin }, id) => {
  const missing = () => [
    title("Not found"),
    empty(
      "There is no such workload.",
      "It may have been deleted, or belong to another organization. ",
      h("a", { href: address("workloads") }, "See all workloads"),
    ),
  ];
  if (!/^[0-9a-f]{24}$/.test(id)) return missing();
  const path = `workloads/${id}`;
  const found = query(() => load(path), 2);
  return when(
    () => statusOf(found.refusal()) === 404,
    () => (isPlatformAdmin ? platformView(id, missing) : missing()),
    () =>
      loaded(found, (data) =>
        ownView({
          path,
          workload: () => data().workload,
          diagnosis: () => data().diagnosis,
          version: () => data().version,
          replicas: () => data().replicas,
          mayChange: () => data().workload.permissions.some((it) => it === "*" || it === "CAN_UPDATE"),
        }),
      ),
  );
};
