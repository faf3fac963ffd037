// A rollout in progress, with the figures of both versions.

import { read, statusOf, write } from "../../lib/api.js";
import { h, when } from "../../lib/dom.js";
import { ask } from "../../lib/form.js";
import { count, number, percent } from "../../lib/format.js";
import { query } from "../../lib/query.js";
import { button, card, code, column, meter, table } from "../../lib/widgets.js";
import { plain } from "../../lib/words.js";
import { sizeOf } from "../workload-rows.js";

/** @import { Proton, Replacement, RequestMetrics, StatusDetails } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Subject } from "./index.js" */
/** @typedef {{label: string, version: Proton, ready: number, metrics: RequestMetrics}} Side */
/** @typedef {{replacement: Replacement, sides: Side[]}} Rollout */

/** @type {Record<string, string>} */
const STEPS = {
  submitted: "Waiting for admission",
  initializing: "Starting the new version",
  staged: "Trying the new version",
  promoting: "Moving the requests",
  finalizing: "Ending the old version",
  canceling: "Going back to the old version",
};

/** @type {(path: string) => Promise<Rollout | undefined>} */
const load = async (path) => {
  /** @type {Replacement | undefined} */
  const replacement = await read(`${path}/replacement`).catch((error) =>
    statusOf(error) === 404 ? undefined : Promise.reject(error),
  );
  if (!replacement || !STEPS[replacement.status]) return undefined;
  /** @type {(label: string, protonId?: string) => Promise<Side>} */
  const side = async (label, protonId) => {
    /** @type {[Proton, StatusDetails | undefined, {metrics: RequestMetrics}]} */
    const [version, details, { metrics }] = await Promise.all([
      read(`${path}/protons/${protonId}`),
      read(`${path}/protons/${protonId}/statusDetails`),
      read(`${path}/stats`, { protonId, startTime: replacement.createdAt }),
    ]);
    const ready = details?.replicas.filter(
      ({ containers }) => containers.length > 0 && containers.every(({ ready }) => ready),
    );
    return { label, version, ready: ready?.length ?? 0, metrics };
  };
  return {
    replacement,
    sides: await Promise.all([
      side("Old", replacement.previousProtonIds[0]),
      side("New", replacement.candidateProtonIds[0]),
    ]),
  };
};

/**
 * Gives the old and the new number of replicas, if the rollout changes nothing else that users would see here.
 * @type {(rollout: Rollout) => number[] | undefined}
 */
const countChange = ({ replacement, sides }) => {
  const groups = sides.map(({ version }) => version.runtime.containerGroups?.[0]);
  const [before, after] = groups.map((group) =>
    group?.autoscaling?.enabled ? group.autoscaling.minReplicaCount : group?.replicaCount,
  );
  const isOnlyCount =
    replacement.kind === "settings" &&
    before &&
    after &&
    before !== after &&
    new Set(sides.map(({ version }) => sizeOf(version))).size === 1;
  return isOnlyCount ? [before, after] : undefined;
};

/** @type {(subject: Subject, rollout: () => Rollout) => Child} */
const progress = ({ path, mayChange }, rollout) => {
  const [replacement, counts] = [() => rollout().replacement, () => countChange(rollout())];
  const step = () => {
    const { status, step, config } = replacement();
    const [before = 0, after = 0] = counts() ?? [];
    if (after)
      return `Scaling from ${before} to ${count(after, "replica")}${status === "submitted" ? ": waiting for admission" : ""}`;
    return `${STEPS[status]}${step && config.steps ? `, step ${step} of ${config.steps.length}` : ""}`;
  };
  const cancel = () =>
    ask({
      heading: counts() ? "Withdraw the change?" : "Cancel the rollout?",
      text: counts() ? "The workload keeps the replicas that it had." : "All requests go back to the old version.",
      action: counts() ? "Withdraw" : "Cancel the rollout",
      isDangerous: true,
      submit: () => write("DELETE", `${path}/replacement`),
    });
  const traffic = () => {
    const share = replacement().trafficPercent ?? 0;
    return meter("Requests to the new version", `${share}%`, [["used", share]], 100);
  };
  return card(
    [
      "Rollout",
      when(
        () => replacement().strategy === "canary",
        () =>
          button("Advance", () => write("POST", `${path}/replacement/advance`), {
            isAvailable: () => mayChange() && replacement().status === "staged",
          }),
      ),
      button(() => (counts() ? "Withdraw" : "Cancel"), cancel, {
        isAvailable: () => mayChange() && replacement().status !== "canceling",
      }),
    ],
    h("p", {}, h("strong", {}, step)),
    h("p", {}, () => plain(replacement().message)),
    when(
      () => !counts(),
      () => [
        traffic,
        table(
          () => rollout().sides,
          (side) => side.label,
          [
            column("Version", (side) => side.label),
            column("Image", ({ version }) => code(version.containers?.find(({ primary }) => primary)?.imageUri)),
            column("Ready", (side) => side.ready, true),
            column("Requests", ({ metrics }) => number(metrics.totalRequests), true),
            column("Server errors", ({ metrics }) => percent(metrics.serverErrorRate * 100), true),
            column("Median latency", ({ metrics }) => `${number(metrics.responseTime)} ms`, true),
          ],
        ),
      ],
    ),
  );
};

/** @type {(subject: Subject) => Child} */
export const rolloutCard = (subject) =>
  when(
    () => STEPS[subject.workload().replacement?.status ?? ""],
    () => when(query(() => load(subject.path), 2).data, (rollout) => progress(subject, rollout)),
  );
