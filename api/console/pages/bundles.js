// Lists the bundles, and lets platform admins add, change and remove them.

import { readAll, readForEdit, write } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ask, edit } from "../lib/form.js";
import { bytes, number, shortened } from "../lib/format.js";
import * as parse from "../lib/parse.js";
import { query } from "../lib/query.js";
import { badge, button, buttons, code, column, empty, loaded, rowButton, table, title } from "../lib/widgets.js";

/** @import { Bundle, ResourceBundle } from "berth" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Field, Form, Values } from "../lib/form.js" */
/** @import { Viewer } from "../main.js" */

const MEBIBYTE = 2 ** 20;
const WORKLOAD = "workload";

/** @type {(id: string) => string} */
const pathOf = (id) => `admin/bundles/${encodeURIComponent(id)}`;

/** @type {(text: string) => number} */
const mebibytes = (text) => {
  const size = Math.ceil(parse.size("Mi")(text) / MEBIBYTE);
  if (size === 0) throw new Error("Enter more than 0.");
  return size;
};

/** @type {(request: string, read: (text: string) => number) => Field["parse"]} */
const ceiling = (request, read) => (text, earlier) => {
  if (read(text) < earlier[request]) throw new Error("A ceiling cannot be below the amount above it.");
  return read(text);
};

/** @type {(text: string) => string} */
const parseId = (text) => {
  if (/^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i.test(text)) return text;
  throw new Error("Use up to 63 letters, digits, dots and dashes, as in gpu.l4.");
};

/** @type {(bundle?: Bundle, gpuCount?: number) => Field[]} */
const fieldsOf = (bundle, gpuCount = 0) => {
  const size = (/** @type {number | null | undefined} */ mb) => (mb ? parse.sizeText(mb * MEBIBYTE) : "");
  const burst = { isOptional: true, hint: "Leave empty unless pods may burst." };
  const hasGpus = (/** @type {Values} */ typed) => Number(typed.gpu_count) > 0;
  return [
    { name: "name", label: "Name", value: bundle?.name },
    {
      name: "description",
      label: "Description",
      value: bundle?.description,
      isOptional: true,
      hint: "Without one, users see its size.",
    },
    { name: "cpu_count", label: "CPU", value: bundle?.cpu_count, parse: parse.cores, hint: "Cores, such as 0.5." },
    {
      name: "cpu_limit",
      label: "CPU ceiling",
      value: bundle?.cpu_limit,
      parse: ceiling("cpu_count", parse.cores),
      ...burst,
    },
    {
      name: "memory_mb",
      label: "Memory",
      value: size(bundle?.memory_mb),
      parse: mebibytes,
      hint: "Such as 512Mi or 16Gi.",
    },
    {
      name: "memory_limit_mb",
      label: "Memory ceiling",
      value: size(bundle?.memory_limit_mb),
      parse: ceiling("memory_mb", mebibytes),
      ...burst,
    },
    { name: "gpu_count", label: "GPUs", value: gpuCount || "", isOptional: true, parse: parse.whole(0) },
    {
      name: "gpu_type_label",
      label: "GPU type",
      value: bundle?.gpu_type_label,
      isOptional: true,
      isShown: hasGpus,
      hint: "A label of the install's node groups.",
    },
    { name: "runsWorkloads", label: "Workloads can use it", value: bundle?.use_cases.includes(WORKLOAD) ?? true },
    {
      name: "use_cases",
      label: "Other use cases",
      value: bundle?.use_cases.filter((each) => each !== WORKLOAD).join(", "),
      isOptional: true,
    },
  ];
};

/**
 * The fields that the form does not show keep their values, except that a bundle without GPUs loses all that speak of them.
 * @type {(values: Values, present?: Bundle) => object}
 */
const bodyOf = ({ runsWorkloads, use_cases, gpu_count, ...values }, present) => ({
  ...present,
  ...values,
  use_cases: [...(runsWorkloads ? [WORKLOAD] : []), ...(use_cases?.split(/[\s,]+/).filter(Boolean) ?? [])],
  gpu_count: gpu_count ?? 0,
  ...(!gpu_count && { gpu_type_label: null, gpu_maker: null, gpu_memory_mb: null, gpu_resource_name: null }),
});

const add = () =>
  ask({
    heading: "New bundle",
    fields: [
      { name: "id", label: "Id", parse: parseId, status: 412, hint: "Users name it by this, such as gpu.l4." },
      ...fieldsOf(),
    ],
    submit: (values) => write("PUT", pathOf(values.id), bodyOf(values), { "If-None-Match": "*" }),
  });

/** @type {(id: string) => Promise<void>} */
const change = (id) =>
  edit({
    heading: `Edit ${id}`,
    text: "Workloads that use it keep their size until they are changed.",
    load: async () => {
      const [definition, shown] = await Promise.all([
        readForEdit(pathOf(id)),
        readForEdit(`mlops/compute/bundles/${encodeURIComponent(id)}`),
      ]);
      return { ...definition, gpuCount: shown.value.gpuCount };
    },
    fields: ({ value, gpuCount }) => fieldsOf(value, gpuCount),
    save: (values, { value, unchanged }) => write("PUT", pathOf(id), bodyOf(values, value), unchanged),
  });

/** @type {(id: string) => void} */
const remove = (id) =>
  ask({
    heading: `Remove ${id}?`,
    text: "Workloads that use it keep their size.",
    action: "Remove",
    isDangerous: true,
    submit: () => write("DELETE", pathOf(id)),
  });

/** @type {(least: string, most: string) => string} */
const range = (least, most) => (least === most ? least : `${least} to ${most}`);

/** @type {(viewer: Viewer) => Child} */
export const bundlesPage = ({ isPlatformAdmin }) => {
  const list = (/** @type {() => ResourceBundle[]} */ bundles) =>
    table(
      bundles,
      (bundle) => bundle.id,
      [
        column("Id", ({ id, useCases }) => [
          code(id),
          " ",
          !useCases.includes(WORKLOAD) && badge(() => "not for workloads"),
        ]),
        column("Name", ({ name, description }) => [
          shortened(name),
          !/^\d.* CPU\b/.test(description) && h("small", {}, shortened(description)),
        ]),
        column("CPU", ({ cpuCount, cpuLimit }) => range(number(Number(cpuCount)), number(Number(cpuLimit))), true),
        column(
          "Memory",
          ({ memoryBytes, memoryLimitBytes }) => range(bytes(memoryBytes), bytes(memoryLimitBytes)),
          true,
        ),
        column("GPUs", ({ gpuCount }) => gpuCount, true),
        isPlatformAdmin && {
          heading: "Actions",
          cell: (row) =>
            buttons(
              rowButton(
                "Edit",
                () => row().id,
                () => change(row().id),
              ),
              rowButton(
                "Remove",
                () => row().id,
                () => remove(row().id),
              ),
            ),
        },
      ],
      () => empty("No bundles.", "Until an admin adds one, each workload must set its own CPU and memory."),
    );
  return [
    title("Bundles", isPlatformAdmin && button("New bundle", add, { kind: "primary" })),
    h(
      "div",
      { class: "card" },
      loaded(
        query(() => readAll("mlops/compute/bundles"), 15),
        list,
      ),
    ),
  ];
};
