// The install's rules for idle GPUs and for webhooks, for platform admins.

import { read, readAll, readForEdit, write } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { edit } from "../lib/form.js";
import { count } from "../lib/format.js";
import * as parse from "../lib/parse.js";
import { query } from "../lib/query.js";
import { address } from "../lib/router.js";
import { button, card, code, loaded, quiet, title } from "../lib/widgets.js";

/** @import { IdlePolicy, Organization, WebhookPolicy } from "berth" */
/** @import { Child } from "../lib/dom.js" */

const IDLE = "admin/policies/idle";
const WEBHOOKS = "admin/policies/webhooks";

/** @type {(seconds: number | null | undefined) => number | null} */
const minutesOf = (seconds) => (seconds ? seconds / 60 : null);

/** @type {(text: string) => number} */
const toSeconds = (text) => Math.max(Math.round(parse.positive(text) * 60), 1);

const changeIdle = async () => {
  /** @type {Organization[]} */
  const organizations = await readAll("admin/organizations");
  // An organization that has been deleted needs no exemption any more.
  const namesOf = (/** @type {string[]} */ ids) =>
    organizations.filter(({ id }) => ids.includes(id)).map(({ name }) => name);
  const idOf = (/** @type {string} */ line) => {
    const found =
      organizations.find(({ name }) => name === line) ?? organizations.find(({ name }) => name.trim() === line.trim());
    if (!found) throw new Error(`There is no organization named “${line}”.`);
    return found.id;
  };
  await edit({
    heading: "Idle GPUs",
    load: () => readForEdit(IDLE),
    fields: ({ value }) => [
      {
        name: "warnAfterSeconds",
        label: "Minutes until the warning",
        value: minutesOf(value.warnAfterSeconds),
        isOptional: true,
        parse: toSeconds,
        hint: "Leave empty to turn the policy off.",
      },
      {
        name: "stopAfterWarningSeconds",
        label: "Minutes from the warning to the stop",
        value: minutesOf(value.stopAfterWarningSeconds),
        isOptional: true,
        parse: toSeconds,
        isShown: (typed) => typed.warnAfterSeconds.trim() !== "",
        hint: "Leave empty to only warn.",
      },
      {
        name: "exemptOrganizationIds",
        label: "Exempt organizations",
        kind: "lines",
        value: namesOf(value.exemptOrganizationIds).join("\n"),
        isOptional: true,
        parse: (text) =>
          text
            .split("\n")
            .filter((line) => line.trim())
            .map(idOf),
        hint: "One name on each line.",
      },
      {
        name: "exemptWorkloadIds",
        label: "Exempt workloads",
        kind: "lines",
        value: value.exemptWorkloadIds.join("\n"),
        isOptional: true,
        parse: parse.lines,
        hint: "One id on each line.",
      },
    ],
    save: (values, { value, unchanged }) =>
      write("PUT", IDLE, { ...value, stopAfterWarningSeconds: null, ...values }, unchanged),
  });
};

/** @type {(policy: IdlePolicy) => string} */
const describeIdle = ({
  warnAfterSeconds,
  stopAfterWarningSeconds,
  exemptOrganizationIds = [],
  exemptWorkloadIds = [],
}) => {
  if (!warnAfterSeconds) return "The policy is off, so no workload is warned or stopped.";
  const stop = stopAfterWarningSeconds
    ? `and stopped ${count(stopAfterWarningSeconds / 60, "minute")} later`
    : "but never stopped";
  const exempt = `${count(exemptOrganizationIds.length, "organization")} and ${count(exemptWorkloadIds.length, "workload")}`;
  return `An idle workload is warned after ${count(warnAfterSeconds / 60, "minute")}, ${stop}. ${exempt} are exempt.`;
};

const changeWebhooks = () =>
  edit({
    heading: "Addresses for webhooks",
    load: () => readForEdit(WEBHOOKS),
    fields: ({ value }) => [
      {
        name: "allowedAddresses",
        label: "Allowed addresses",
        kind: "lines",
        value: value.allowedAddresses.join("\n"),
        isOptional: true,
        parse: (text) => parse.lines(text).map(parse.url),
        hint: "One on each line. Each also allows the paths below it.",
      },
    ],
    save: (values, { value, unchanged }) => write("PUT", WEBHOOKS, { ...value, ...values }, unchanged),
  });

/** @type {(policy: WebhookPolicy) => Child} */
const describeWebhooks = ({ allowedAddresses = [] }) =>
  allowedAddresses.length === 0
    ? h("p", {}, "No address is allowed, so nobody can create a webhook.")
    : h(
        "ul",
        {},
        allowedAddresses.map((each) => h("li", {}, code(each))),
      );

/** @type {() => Child} */
export const policiesPage = () => [
  title("Policies"),
  card(
    ["Idle GPUs", button("Edit", changeIdle, { name: () => "Edit the idle policy" })],
    loaded(
      query(() => read(IDLE), 15),
      (policy) => h("p", {}, () => describeIdle(policy())),
    ),
    quiet(
      "A workload is idle while it holds GPUs, gets no request and does not use them. A job counts only where its GPUs are measured. ",
      h("a", { href: address("workloads", { gpus: "idle" }) }, "See the idle workloads"),
    ),
  ),
  card(
    ["Addresses for webhooks", button("Edit", changeWebhooks, { name: () => "Edit the addresses for webhooks" })],
    loaded(
      query(() => read(WEBHOOKS), 15),
      (policy) => () => describeWebhooks(policy()),
    ),
    quiet("The admins of an organization create its webhooks on the Team page."),
  ),
];
