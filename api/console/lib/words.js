// Says in people's words what the API says in its own.

import { moment, number } from "./format.js";

/** The names of the API's fields that its messages use, with the words that the console's forms have for them. */
const TERMS = {
  "runtime.startupTimeoutSeconds": "the startup timeout",
  startupTimeoutSeconds: "the startup timeout",
  "runtime.job.deadlineSeconds": "the job's deadline",
  "a credential in the artifact's imagePullCredentialIds": "a registry login",
  "config.maxUnavailable (--max-unavailable)": "a rollout that may take replicas away",
  "the artifact's port": "its port",
  "an artifact of type job": "a job",
  "scheduling.queue": "its details",
  maxConcurrentWorkloads: "limit on active workloads",
  maxWorkloadReplicas: "limit on replicas",
  maxVolumeBytes: "limit on volumes",
  allowExec: "permission to use terminals",
  scaleToZeroAfterSeconds: "its idle time",
  httpRequestsConcurrency: "the number of open requests",
  cpuAverageUtilization: "CPU use in percent",
  minReplicaCount: "the fewest replicas",
  maxReplicaCount: "the most replicas",
  scratchSpace: "its scratch space",
  memoryLimit: "its memory ceiling",
  livenessProbe: "liveness probe",
  readinessProbe: "readiness probe",
  startupProbe: "startup probe",
  stopPolicy: "hold",
  nodeGroups: "node groups",
  cpu_count: "CPU",
  entrypoint: "command",
  "the candidate": "the new version",
  "The candidate": "The new version",
  "A replacement": "A rollout",
  "The replacement": "The rollout",
  "for this credentialType": "for this type",
  "the role OWNER": "the role Owner",
  "the role READ_WRITE": "the role Editor",
};
const TERM = new RegExp(
  `(?<![\\w"-])(${Object.keys(TERMS)
    .map((term) => term.replace(/[.()]/g, "\\$&"))
    .join("|")})(?![\\w"-])`,
  "g",
);

/**
 * Rewrites a message of the server's with the console's words, units and times.
 * @type {(message: string) => string}
 */
export const plain = (message) =>
  message
    .replace(TERM, (term) => TERMS[/** @type {keyof TERMS} */ (term)])
    .replace(/(?<=^|\s)(\d+)m(?=$|[\s,.;)])/g, (text, milli) => (/cpu/i.test(message) ? number(milli / 1000) : text))
    .replace(/(?<=^|\s)(\d+)([KMGT]i)(?=$|[\s,.;)])/g, "$1 $2B")
    .replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, (time) => (Number.isNaN(Date.parse(time)) ? time : moment(time)));

/**
 * Turns `CrashLoopBackOff` or `api_token` into words.
 * @type {(name: string) => string}
 */
export const spaced = (name) => {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[_.]/g, " ").toLowerCase();
  return (words.charAt(0).toUpperCase() + words.slice(1)).replace(/\b(api|cpu|gpu)\b/gi, (word) => word.toUpperCase());
};

/** @type {Record<string, string>} */
const REASONS = {
  CrashLoopBackOff: "Keeps crashing",
  ImagePullBackOff: "Cannot pull the image",
  ErrImagePull: "Cannot pull the image",
  OOMKilled: "Out of memory",
  InsufficientQuota: "Waits for quota",
  AwaitingScheduler: "Waits for admission",
  BudgetExhausted: "Budget used up",
  StoppedByAdmin: "Stopped by a platform admin",
  Idle: "Stopped for being idle",
};

/** @type {(reason: string) => string} */
export const reasonName = (reason) => REASONS[reason] ?? spaced(reason);

/** @type {Record<string, string>} */
const EVENTS = {
  "Proton Stopped": "Version ended",
  "Replacement Capped": "Rollout limited",
  "Proton Scale-Up Held": "Scale-up waits",
};

/** @type {(type: string) => string} */
export const eventName = (type) =>
  EVENTS[type] ?? spaced(type.replace(/^(Proton|Workload) /, "").replace("Replacement", "Rollout"));

export const WAITING = ["submitted", "interrupted", "suspended"];
export const STARTING = ["provisioning", "launching"];
export const ENDED = ["stopping", "stopped", "terminated", "succeeded", "failed"];
