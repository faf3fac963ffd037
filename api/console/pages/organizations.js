// Organizations, and their use against their limits, for platform admins.

import { read, readForEdit, write } from "../lib/api.js";
import { h, keyed, when } from "../lib/dom.js";
import { ask, edit } from "../lib/form.js";
import { bytes, number, shortened } from "../lib/format.js";
import * as parse from "../lib/parse.js";
import { query } from "../lib/query.js";
import { address } from "../lib/router.js";
import { badge, button, buttons, column, loaded, meter, paging, rowButton, table, title } from "../lib/widgets.js";

/** @import { Organization, OrganizationPage } from "berth" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Field, Values } from "../lib/form.js" */
/** @import { Viewer } from "../main.js" */

const PATH = "admin/organizations";

/** @type {(present?: Organization) => Field[]} */
const fieldsOf = (present) => {
  const limit = {
    isOptional: true,
    parse: parse.whole(1),
    hint: "Leave empty for no limit. To allow nothing, suspend the organization.",
  };
  const volumes = Number(present?.maxVolumeBytes) > 0 ? parse.sizeText(present?.maxVolumeBytes ?? 0) : "";
  return [
    { name: "name", label: "Name", value: present?.name, status: 409 },
    {
      name: "maxConcurrentWorkloads",
      label: "Active workloads",
      value: present?.limits.maxConcurrentWorkloads,
      ...limit,
    },
    { name: "maxWorkloadReplicas", label: "Replicas of each", value: present?.limits.maxWorkloadReplicas, ...limit },
    {
      name: "maxVolumeBytes",
      label: "Volumes in all",
      value: volumes,
      isOptional: true,
      parse: parse.size("Gi"),
      hint: "Such as 500Gi. Leave empty for none.",
    },
    { name: "allowExec", label: "Its users may open terminals", value: present?.allowExec ?? true },
  ];
};

/** @type {(values: Values) => object} */
const bodyOf = ({ name, maxVolumeBytes, allowExec, ...limits }) => ({
  name,
  limits,
  allowExec,
  maxVolumeBytes: maxVolumeBytes ?? 0,
});

const add = () =>
  ask({ heading: "New organization", fields: fieldsOf(), submit: (values) => write("POST", PATH, bodyOf(values)) });

/** @type {(organization: Organization) => Promise<void>} */
const change = ({ id, name }) =>
  edit({
    heading: `Edit ${shortened(name)}`,
    load: () => readForEdit(`${PATH}/${id}`),
    fields: ({ value }) => fieldsOf(value),
    save: (values, { unchanged }) => write("PATCH", `${PATH}/${id}`, bodyOf(values), unchanged),
  });

/** @type {(organization: Organization) => void} */
const toggleSuspension = ({ id, name, suspended }) =>
  ask({
    heading: `${suspended ? "Resume" : "Suspend"} ${shortened(name)}?`,
    text: suspended
      ? "Its keys work again. Its workloads stay stopped."
      : "Its keys stop working, and all its workloads are stopped.",
    action: suspended ? "Resume" : "Suspend",
    isDangerous: !suspended,
    submit: () => write("PATCH", `${PATH}/${id}`, { suspended: !suspended }),
  });

/** @type {(used: number, limit: number | null | undefined, format: (value: number) => string) => Child} */
const against = (used, limit, format) =>
  limit
    ? meter(`${format(used)} of ${format(limit)}`, "", [[used >= limit ? "exhausted" : "used", used]], limit)
    : `${format(used)}, no limit`;

/** @type {(viewer: Viewer) => Child} */
export const organizationsPage = ({ account }) => {
  const { range, pager } = paging();
  /** @type {(row: () => Organization) => Child} */
  const actions = (row) =>
    buttons(
      h(
        "a",
        {
          href: address("team", { organizationId: row().id }),
          "aria-label": () => `Users of ${shortened(row().name)}`,
        },
        "Users",
      ),
      rowButton(
        "Edit",
        () => row().name,
        () => change(row()),
      ),
      row().id !== account().orgId &&
        keyed(
          () => row().suspended,
          (suspended) =>
            rowButton(
              suspended ? "Resume" : "Suspend",
              () => row().name,
              () => toggleSuspension(row()),
            ),
        ),
    );
  const list = (/** @type {() => OrganizationPage} */ page) => [
    table(
      () => page().data,
      (row) => row.id,
      [
        {
          heading: "Name",
          cell: (row) => [
            h("a", { href: address("workloads", { organizationId: row().id }) }, () => shortened(row().name)),
            " ",
            when(
              () => row().suspended,
              () => badge(() => "suspended"),
            ),
            h("small", {}, row().namespace),
          ],
        },
        column("Active workloads", ({ inUse, limits }) =>
          against(inUse?.activeWorkloads ?? 0, limits.maxConcurrentWorkloads, number),
        ),
        column("Replicas of each", ({ limits }) => limits.maxWorkloadReplicas ?? "No limit"),
        column("Volumes", ({ inUse, maxVolumeBytes }) =>
          Number(maxVolumeBytes) > 0
            ? against(Number(inUse?.volumeBytes), Number(maxVolumeBytes), bytes)
            : "Not allowed",
        ),
        { heading: "Actions", cell: actions },
      ],
    ),
    pager(() => page().totalCount),
  ];
  return [
    title("Organizations", button("New organization", add, { kind: "primary" })),
    h(
      "div",
      { class: "card" },
      loaded(
        query(() => read(PATH, range()), 10),
        list,
      ),
    ),
  ];
};
