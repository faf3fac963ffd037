// Organizations and their entitlements, for platform admins.

import { readAll, send } from "./api.js";
import { badge, button, code, h, table } from "./dom.js";
import { ask, editButton, numeric, onEdit } from "./form.js";
import { shortened } from "./format.js";
import { live } from "./live.js";

/** @import { Organization } from "berth" */
/** @import { PageContext } from "./main.js" */

const PATH = "admin/organizations";
const WORKLOADS = "limits.maxConcurrentWorkloads";
const REPLICAS = "limits.maxWorkloadReplicas";

/** @type {(id: string | undefined, done: () => unknown) => Promise<void>} */
const edit = async (id, done) => {
  const response = id ? await send(`${PATH}/${id}`) : undefined;
  /** @type {Organization | undefined} */
  const present = await response?.json();
  const hint = "Leave empty for no limit.";
  const fields = [
    { path: "name", label: "Name", value: present?.name },
    { path: WORKLOADS, label: "Workloads at once", value: present?.limits.maxConcurrentWorkloads, hint },
    { path: REPLICAS, label: "Replicas of each", value: present?.limits.maxWorkloadReplicas, hint },
  ];
  ask(present ? `Edit ${shortened(present.name)}` : "New organization", fields, (text) => {
    const limits = { maxConcurrentWorkloads: numeric(text(WORKLOADS)), maxWorkloadReplicas: numeric(text(REPLICAS)) };
    const options = { body: { name: text("name"), limits }, ifMatch: response?.headers.get("etag") };
    return send(id ? `${PATH}/${id}` : PATH, { method: id ? "PATCH" : "POST", ...options }).then(done);
  });
};

/** @type {(context: PageContext) => Node[]} */
export const organizationsPage = ({ signal }) => {
  const draw = async () => {
    /** @type {Organization[]} */
    const organizations = await readAll(PATH);
    const rows = organizations.map(({ id, name, namespace, limits, suspended }) => ({
      key: id,
      cells: [
        h("span", {}, shortened(name), " ", suspended && badge("suspended")),
        code(namespace),
        String(limits.maxConcurrentWorkloads ?? "No limit"),
        String(limits.maxWorkloadReplicas ?? "No limit"),
        editButton(id, shortened(name)),
      ],
    }));
    return [table(["Name", "Namespace", "Workloads at once", "Replicas of each", "Change"], rows)];
  };
  const list = live(signal, draw, 15);
  onEdit(list.element, (id) => edit(id, list.refresh));
  const add = button("New organization", () => edit(undefined, list.refresh), { class: "primary" });
  return [h("div", { class: "title" }, h("h1", {}, "Organizations"), add), h("div", { class: "card" }, list.element)];
};
