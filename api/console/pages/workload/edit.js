// The dialogs that change a workload: what it runs, how many replicas it has, and its details.

import { read, readAll, readForEdit, write } from "../../lib/api.js";
import { ask, edit } from "../../lib/form.js";
import { count, shortened } from "../../lib/format.js";
import * as parse from "../../lib/parse.js";
import { address } from "../../lib/router.js";
import { ENDED, spaced } from "../../lib/words.js";
import { bundleChoices, containerFields, containerOf, loadOffers, queueChoices } from "../container-form.js";
import { isRollingOut } from "../workload-rows.js";

/** @import { Artifact, GroupRuntime, Proton, Runtime, Workload } from "berth" */
/** @import { Field, Form, Values } from "../../lib/form.js" */
/** @typedef {{value: Workload, unchanged: Record<string, string>}} Editable */
/** @typedef {Editable & {version: Proton, artifact: Artifact}} EditableVersion */

const CONTAINER_FIELDS = ["imageUri", "imagePullCredentialIds", "entrypoint", "port", "environmentVars"];

/** @type {(workload: Workload) => GroupRuntime} */
const groupOf = ({ runtime }) => runtime.containerGroups?.[0] ?? {};

/** @type {(workload: Workload, changes: GroupRuntime) => Runtime} */
const runtimeWith = (workload, changes) => ({
  ...workload.runtime,
  containerGroups: [{ ...groupOf(workload), ...changes }],
});

/** @type {(path: string) => Promise<EditableVersion>} */
const loadVersion = async (path) => {
  const present = await readForEdit(path);
  const { protonId, artifactId } = present.value;
  if (isRollingOut(present.value))
    throw new Error("A rollout is in progress. Wait until it ends, or cancel it on the Summary tab.");
  const [version, artifact] = await Promise.all([read(`${path}/protons/${protonId}`), read(`artifacts/${artifactId}`)]);
  return { ...present, version, artifact };
};

/**
 * The containers are those that run now, so that edits to a draft that nobody has rolled out stay out of it.
 * @type {(values: Values, present: EditableVersion, form: Form) => {artifact: object, runtime: Runtime}}
 */
const nextVersion = (values, { value, version, artifact }, form) => {
  const containers = version.containers?.map((each) => (each.primary ? containerOf(values, each) : each));
  const [first, ...others] = artifact.imagePullCredentialIds ?? [];
  const login = form.hasChanged("imagePullCredentialIds") ? values.imagePullCredentialIds : first;
  const { name, description, type, status, artifactRepositoryId, spec } = artifact;
  const size =
    form.hasChanged("resourceBundles") && values.resourceBundles ? { resourceBundles: [values.resourceBundles] } : {};
  return {
    artifact: {
      ...{ name, description, type, status, artifactRepositoryId },
      spec: { ...spec, containerGroups: [{ ...spec.containerGroups?.[0], containers }] },
      imagePullCredentialIds: [...new Set([login, ...others].filter(Boolean))],
    },
    runtime: { ...runtimeWith(value, size), startupTimeoutSeconds: values.startupTimeoutSeconds },
  };
};

/** @type {(values: Values, present: EditableVersion, form: Form) => Promise<unknown>} */
const rollOut = async (values, present, form) => {
  if (!form.hasChanged(...CONTAINER_FIELDS, "resourceBundles", "startupTimeoutSeconds")) return;
  const { artifact, runtime } = nextVersion(values, present, form);
  const { id } = await write("POST", "artifacts", artifact);
  const body = { artifactId: id, runtime, strategy: values.strategy };
  await write("POST", `workloads/${present.value.id}/replacement`, body, present.unchanged).catch(async (error) => {
    await write("DELETE", `artifacts/${id}`).catch(() => {});
    throw error;
  });
};

/** @type {(values: Values, present: EditableVersion, form: Form) => Promise<unknown>} */
const runCopy = async (values, present, form) => {
  const { description, importance, scheduling } = present.value;
  const tags = present.value.tags.map(({ name, value }) => ({ name, value }));
  const body = { name: values.name, description, importance, scheduling, tags, ...nextVersion(values, present, form) };
  const { id } = await write("POST", "workloads?uniqueName=true", body);
  return () => location.assign(address(`workloads/${id}`));
};

/**
 * A job cannot be changed, so its changes go into a copy.
 * @type {(workload: Workload) => Promise<void>}
 */
export const editVersion = async ({ id, name, type, status }) => {
  const [offers, isJob] = [await loadOffers(), type === "job"];
  /** @type {(present: EditableVersion) => Field[]} */
  const fields = ({ value, version, artifact }) => {
    const bundle = groupOf(value).resourceBundles?.[0];
    return [
      { name: "name", label: "Name", value: `${value.name}-copy`, status: 409, isShown: () => isJob },
      ...containerFields(
        offers,
        () => !isJob,
        version.containers?.find(({ primary }) => primary),
        artifact.imagePullCredentialIds,
      ),
      {
        name: "resourceBundles",
        label: "Bundle",
        value: bundle,
        choices: bundle ? bundleChoices(offers.bundles) : [["", "Its own size"], ...bundleChoices(offers.bundles)],
      },
      {
        name: "startupTimeoutSeconds",
        label: "Startup timeout",
        value: value.runtime.startupTimeoutSeconds,
        isOptional: true,
        parse: parse.whole(1),
        hint: "In seconds.",
      },
      {
        name: "strategy",
        label: "Rollout",
        isShown: () => value.status === "running" && !isJob,
        choices: [
          ["rolling", "Switch when the new version is ready"],
          ["canary", "Canary: 10% of requests, then 50%, then all"],
          ["recreate", "Stop the old version first"],
        ],
      },
    ];
  };
  await edit({
    heading: `${isJob ? "Run a copy of" : "Edit"} ${shortened(name)}`,
    text: !isJob && status === "stopped" && "A change also starts the workload.",
    action: isJob ? "Run" : "Roll out",
    load: () => loadVersion(`workloads/${id}`),
    fields,
    save: isJob ? runCopy : rollOut,
  });
};

/**
 * New settings would start a stopped workload. If it stops after this check, If-Match catches that.
 * @type {(path: string) => Promise<Editable>}
 */
const loadRunning = async (path) => {
  const present = await readForEdit(path);
  if (ENDED.includes(present.value.status))
    throw new Error(`The workload is ${present.value.status}, so it cannot be scaled.`);
  return present;
};

/** @type {(present: Editable) => Field[]} */
const scaleFields = ({ value }) => {
  const { replicaCount, autoscaling } = groupOf(value);
  const [policy, isShown] = [autoscaling?.policies?.[0], (/** @type {Values} */ typed) => typed.enabled];
  /** @type {Field["parse"]} */
  const most = (text, { minReplicaCount }) => parse.whole(Math.max(minReplicaCount ?? 1, 1))(text);
  return [
    { name: "enabled", label: "Scale automatically", value: Boolean(autoscaling?.enabled) },
    {
      name: "replicaCount",
      label: "Replicas",
      value: replicaCount ?? value.desiredReplicaCount,
      parse: parse.whole(1),
      status: 403,
      isShown: (typed) => !typed.enabled,
    },
    {
      name: "minReplicaCount",
      label: "Fewest replicas",
      value: autoscaling?.minReplicaCount ?? 1,
      parse: parse.whole(0),
      isShown,
      hint: "With 0 it sleeps while it has no requests.",
    },
    {
      name: "maxReplicaCount",
      label: "Most replicas",
      value: autoscaling?.maxReplicaCount ?? Math.max(replicaCount ?? 0, 3),
      parse: most,
      status: 403,
      isShown,
    },
    {
      name: "scalingMetric",
      label: "Scale by",
      value: policy?.scalingMetric,
      choices: [
        ["httpRequestsConcurrency", "Open requests"],
        ["cpuAverageUtilization", "CPU use, in percent"],
        ["gpuRequestQueueDepth", "Requests queued in the model server"],
      ],
      isShown,
    },
    { name: "target", label: "Target for each replica", value: policy?.target ?? 10, parse: parse.decimal, isShown },
  ];
};

/** @type {(path: string) => Promise<void>} */
export const scale = (path) =>
  edit({
    heading: "Scale",
    load: () => loadRunning(path),
    fields: scaleFields,
    save: async ({ enabled, replicaCount, scalingMetric, target, ...range }, { value, unchanged }, form) => {
      // Sending unchanged settings would restart every pod, using the draft's current content.
      if (
        !form.hasChanged(
          "enabled",
          ...(enabled ? ["scalingMetric", "target", ...Object.keys(range)] : ["replicaCount"]),
        )
      )
        return;
      const present = groupOf(value).autoscaling;
      const policies = [{ scalingMetric, target }, ...(present?.policies?.slice(1) ?? [])];
      const changes = enabled
        ? { replicaCount: null, autoscaling: { ...present, ...range, enabled, policies } }
        : { replicaCount, autoscaling: null };
      await write("PATCH", `${path}/settings`, { runtime: runtimeWith(value, changes) }, unchanged);
    },
  });

/**
 * The autoscaler would ask again at once, so withdrawing its request means lowering its maximum.
 * @type {(path: string) => Promise<void>}
 */
export const withdrawScaleUp = async (path) => {
  const { value, unchanged } = await loadRunning(path);
  const [present, held] = [groupOf(value).autoscaling, Math.max(value.admission?.replicaCount ?? 1, 1)];
  const autoscaling = {
    ...present,
    minReplicaCount: Math.min(present?.minReplicaCount ?? 0, held),
    maxReplicaCount: held,
  };
  ask({
    heading: "Withdraw the scale-up?",
    text: `Autoscaling will be limited to the ${count(held, "replica")} that it has. You can raise that again under Scale.`,
    action: "Withdraw",
    submit: () => write("PATCH", `${path}/settings`, { runtime: runtimeWith(value, { autoscaling }) }, unchanged),
  });
};

/** @type {(path: string) => Promise<void>} */
export const editDetails = async (path) => {
  const queues = queueChoices(await readAll("queues"));
  await edit({
    heading: "Details",
    text: "Nothing restarts. Another queue applies from the next start, or at once while it waits.",
    load: () => readForEdit(path),
    fields: ({ value }) => [
      { name: "name", label: "Name", value: value.name },
      { name: "description", label: "Description", kind: "lines", value: value.description, isOptional: true },
      {
        name: "importance",
        label: "Importance",
        value: value.importance,
        choices: ["low", "moderate", "high", "critical"].map((each) => [each, spaced(each)]),
      },
      { name: "queue", label: "Queue", value: value.scheduling.queue, choices: queues },
    ],
    save: ({ queue, description, ...values }, { value, unchanged }) =>
      write(
        "PATCH",
        path,
        { ...values, description: description ?? "", scheduling: { ...value.scheduling, queue } },
        unchanged,
      ),
  });
};
