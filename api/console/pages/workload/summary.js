// A workload's health, what it runs, and its replicas.

import { h, when } from "../../lib/dom.js";
import { moment, shortened, withoutEscapes } from "../../lib/format.js";
import { commandText } from "../../lib/parse.js";
import { badge, button, buttons, card, column, columns, facts, table, timeAgo } from "../../lib/widgets.js";
import { ENDED, plain, reasonName, STARTING, WAITING } from "../../lib/words.js";
import { sizeOf, wantedReplicas } from "../workload-rows.js";
import { editVersion, withdrawScaleUp } from "./edit.js";
import { metricsCard } from "./metrics.js";
import { rolloutCard } from "./rollout.js";

/** @import { ContainerReport, Diagnosis, DiagnosisStage, Replica, Workload } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Subject } from "./index.js" */

/** @type {Record<DiagnosisStage, string>} */
const PROBLEMS = {
  queue: "Waiting in the queue",
  namespaceQuota: "Waiting for the namespace's quota",
  nodeFit: "Waiting for a node",
  image: "The image cannot be used",
  crash: "It crashes",
  probe: "It does not become ready",
  network: "Requests do not reach it",
  requests: "Requests fail",
  cluster: "The cluster has a problem",
  none: "",
};
/** Every start passes through these, so they are a problem only once the workload is errored. */
const STEPS_OF_A_START = ["image", "probe", "network", "none"];
const FIXED_BY_AN_EDIT = ["image", "crash", "probe", "network", "nodeFit", "namespaceQuota"];

/** @type {(workload: Workload, diagnosis: Diagnosis) => boolean} */
const isStartingWell = ({ status, replacement }, { stage }) =>
  STEPS_OF_A_START.includes(stage) &&
  (STARTING.includes(status) || (status !== "errored" && replacement?.status === "initializing"));

/** @type {(subject: Subject) => Child} */
const healthCard = (subject) => {
  const { workload, diagnosis, mayChange } = subject;
  const isWell = () => isStartingWell(workload(), diagnosis());
  const headline = () =>
    isWell()
      ? "Starting"
      : diagnosis().details.isIdle
        ? "It holds GPUs without using them"
        : PROBLEMS[diagnosis().stage];
  const tail = () => diagnosis().details.logTail?.map(withoutEscapes).join("\n");
  const isScaleUpHeld = () => {
    const { status, admission, desiredReplicaCount } = workload();
    return (
      status === "running" &&
      (desiredReplicaCount ?? 0) > (admission?.replicaCount ?? 0) &&
      Boolean(admission?.reasons.length)
    );
  };
  return card(
    "Health",
    when(headline, (text) => h("p", {}, h("strong", {}, text))),
    h("p", {}, () => plain(withoutEscapes(diagnosis().summary))),
    when(
      () => !isWell() && diagnosis().remedy,
      (remedy) => h("p", { class: "remedy" }, () => plain(remedy())),
    ),
    when(tail, (text) => h("pre", {}, text)),
    buttons(
      when(
        () => mayChange() && !isWell() && FIXED_BY_AN_EDIT.includes(diagnosis().stage),
        () => button("Change its image, command or size", () => editVersion(workload())),
      ),
      when(
        () => mayChange() && isScaleUpHeld(),
        () => button("Withdraw the scale-up", () => withdrawScaleUp(subject.path)),
      ),
    ),
  );
};

/** @type {(workload: Workload) => string | false} */
const describeReplicas = (workload) => {
  const { autoscaling } = workload.runtime.containerGroups?.[0] ?? {};
  const range = autoscaling?.enabled
    ? `, autoscaled from ${autoscaling.minReplicaCount} to ${autoscaling.maxReplicaCount}`
    : "";
  const isCounted = !workload.job && ![...ENDED, ...WAITING].includes(workload.status);
  return `${isCounted ? `${workload.readyReplicaCount} of ${wantedReplicas(workload)} ready` : wantedReplicas(workload)}${range}`;
};

/** @type {(subject: Subject) => Child} */
const factsCard = ({ workload, version }) => {
  const primary = () => version().containers?.find(({ primary }) => primary);
  const group = () => workload().runtime.containerGroups?.[0];
  const bundle = () => group()?.resourceBundles?.length && group()?.resolvedBundle?.id;
  return card(
    "What it runs",
    () => workload().description && h("p", {}, workload().description),
    facts([
      ["Image", () => primary()?.imageUri, true],
      ["Command", () => commandText(primary()?.entrypoint ?? []), true],
      ["Replicas", () => describeReplicas(workload())],
      ["Size of each", () => (bundle() ? `${bundle()} (${sizeOf(workload())})` : sizeOf(workload()))],
      ["Queue", () => workload().admission?.queue],
      ["Flavor", () => workload().admission?.flavor],
      ["Cluster", () => workload().admission?.cluster],
      [
        "Owner",
        () =>
          shortened(
            workload()
              .owners.map(({ username }) => username)
              .join(", "),
          ),
      ],
      [
        "Tags",
        () =>
          workload()
            .tags.map(({ name, value }) => shortened(`${name}=${value}`))
            .join(", "),
      ],
      ["Expires", () => workload().expiresAt && moment(workload().expiresAt ?? "")],
      ["Address", () => workload().url ?? workload().endpoint, true],
    ]),
  );
};

/** @type {(container: ContainerReport) => string} */
const lastExit = ({ lastState, exitCode, reason }) => {
  const exit = lastState ?? { exitCode, reason };
  if (typeof exit.exitCode !== "number") return "";
  return exit.reason === "OOMKilled" ? reasonName(exit.reason) : `Exit code ${exit.exitCode}`;
};

/** @type {(replica: Replica) => string} */
const stateOf = ({ status, containers }) =>
  status !== "running" ? status : containers.every(({ ready }) => ready) ? "ready" : "not ready";

/** @type {(replicas: () => Replica[]) => Child} */
const replicasCard = (replicas) =>
  card(
    "Replicas",
    table(replicas, (replica) => replica.name, [
      column("Name", (replica) => replica.name),
      { heading: "State", cell: (row) => badge(() => stateOf(row())) },
      column("Restarts", ({ containers }) => containers.reduce((sum, { restartCount }) => sum + restartCount, 0)),
      column("Last exit", ({ containers }) => containers.map(lastExit).filter(Boolean).join(", ")),
      column("Started", ({ startedAt }) => startedAt && timeAgo(() => startedAt)),
    ]),
  );

/** @type {(subject: Subject) => Child} */
export const summaryTab = (subject) => [
  rolloutCard(subject),
  columns(healthCard(subject), factsCard(subject)),
  metricsCard(subject),
  when(
    () => subject.replicas().length > 0,
    () => replicasCard(subject.replicas),
  ),
];
