// Lists the bundles, and lets platform admins add or change one.

import { read, readAll, send } from "./api.js";
import { button, code, empty, h, table } from "./dom.js";
import { ask, editButton, numeric, onEdit } from "./form.js";
import { bytes, shortened } from "./format.js";
import { live } from "./live.js";

/** @import { Bundle, ResourceBundle } from "berth" */
/** @import { PageContext } from "./main.js" */

/** @type {{path: keyof Bundle, label: string, hint?: string, isText?: boolean}[]} */
const FIELDS = [
  { path: "name", label: "Name", isText: true },
  { path: "cpu_count", label: "CPU", hint: "Cores, such as 0.5 or 500m." },
  { path: "memory_mb", label: "Memory", hint: "In MiB." },
  { path: "cpu_limit", label: "CPU ceiling", hint: "Leave empty unless pods may burst." },
  { path: "memory_limit_mb", label: "Memory ceiling", hint: "In MiB. Leave empty unless pods may burst." },
  { path: "gpu_count", label: "GPUs" },
  { path: "gpu_type_label", label: "GPU type", hint: "A label of the nodeGroups setting.", isText: true },
];

/** @type {(id: string) => string} */
const pathOf = (id) => `admin/bundles/${encodeURIComponent(id)}`;

/**
 * Opens the form for a bundle. Fields that the form does not show keep their values.
 * @type {(bundle: Bundle | undefined, done: () => unknown) => void}
 */
const edit = (bundle, done) => {
  const fields = FIELDS.map((field) => ({ ...field, value: String(bundle?.[field.path] ?? "") }));
  const id = {
    path: "id",
    label: "Id",
    hint: "A bundle that has this id is replaced.",
    attributes: { required: true },
  };
  ask(bundle ? `Edit ${bundle.id}` : "New bundle", bundle ? fields : [id, ...fields], (text) => {
    const values = FIELDS.map(({ path, isText }) => [path, isText ? text(path) || null : numeric(text(path))]);
    const body = { use_cases: ["workload"], ...bundle, ...Object.fromEntries(values) };
    return send(pathOf(bundle?.id ?? text("id")), { method: "PUT", body }).then(done);
  });
};

/** @type {(least: string, most: string) => string} */
const range = (least, most) => (least === most ? least : `${least} to ${most}`);

/** @type {(context: PageContext) => Node[]} */
export const bundlesPage = ({ signal, account }) => {
  const isAdmin = account.permissions.PLATFORM_ADMIN;
  const draw = async () => {
    /** @type {ResourceBundle[]} */
    const bundles = await readAll("mlops/compute/bundles");
    if (bundles.length === 0)
      return [empty("No bundles.", "Until an admin adds one, each workload must set its own CPU and memory.")];
    const rows = bundles.map(({ id, name, cpuCount, cpuLimit, memoryBytes, memoryLimitBytes, gpuCount }) => ({
      key: id,
      cells: [
        code(id),
        shortened(name),
        range(String(cpuCount), String(cpuLimit)),
        range(bytes(Number(memoryBytes)), bytes(Number(memoryLimitBytes))),
        String(gpuCount),
        ...(isAdmin ? [editButton(id, id)] : []),
      ],
    }));
    return [table(["Id", "Name", "CPU", "Memory", "GPUs", ...(isAdmin ? ["Change"] : [])], rows)];
  };
  const list = live(signal, draw, 15);
  onEdit(list.element, async (id) => edit(await read(pathOf(id)), list.refresh));
  const add = isAdmin && button("New bundle", () => edit(undefined, list.refresh), { class: "primary" });
  return [h("div", { class: "title" }, h("h1", {}, "Bundles"), add), h("div", { class: "card" }, list.element)];
};
