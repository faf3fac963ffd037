// Another organization's workload, as far as a platform admin may see it.

import { h, when } from "../../lib/dom.js";
import { bytes, count, moment, number, percent, shortened, size } from "../../lib/format.js";
import { query } from "../../lib/query.js";
import { badge, button, card, facts, loaded, quiet, title } from "../../lib/widgets.js";
import { ENDED } from "../../lib/words.js";
import { loadRows } from "../workload-rows.js";
import { stopAsAdmin } from "../workloads.js";

/** @import { WorkloadOverview } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Row } from "../workload-rows.js" */

/** @type {(value: number | null | undefined, format: (value: number) => string) => string | false} */
const ifKnown = (value, format) => typeof value === "number" && format(value);

/** @type {(workload: () => WorkloadOverview & {row: Row}) => Child} */
const view = (workload) => [
  title(
    [
      () => shortened(workload().name),
      " ",
      h(
        "span",
        { role: "status" },
        badge(() => workload().row.status),
      ),
    ],
    button("Stop", () => stopAsAdmin([workload()]), { isAvailable: () => !ENDED.includes(workload().status) }),
  ),
  card(
    "Summary",
    facts([
      ["Organization", () => shortened(workload().organizationName)],
      ["Owner", () => workload().row.owners],
      ["State", () => workload().row.note],
      ["Idle policy stops it", () => workload().idleStopAt && moment(workload().idleStopAt ?? "")],
      ["Asks for", () => size(workload().requested)],
      [
        "Holds",
        () =>
          workload().held.replicas > 0 && `${size(workload().held)} in ${count(workload().held.replicas, "replica")}`,
      ],
      ["Queue", () => workload().queue],
      ["Cluster", () => workload().cluster],
      ["Nodes", () => workload().nodes.join(", ")],
      ["GPU use", () => ifKnown(workload().measured?.gpuPercent, percent)],
      ["CPU use", () => ifKnown(workload().measured?.cpu, number)],
      ["Memory use", () => ifKnown(workload().measured?.memoryBytes, bytes)],
      [
        "Last five minutes",
        () =>
          workload().type !== "job" &&
          `${count(workload().recentRequests, "request")}, ${count(workload().recentServerErrors, "server error")}`,
      ],
      ["Created", () => moment(workload().createdAt)],
    ]),
    quiet("Only its own organization can see its logs, variables and secrets."),
  ),
];

/** @type {(id: string, missing: () => Child) => Child} */
export const platformView = (id, missing) =>
  loaded(
    query(() => loadRows(true, { ids: id })),
    (found) => when(() => found().rows.map((row) => row.overview && { ...row.overview, row })[0], view, missing),
  );
