// A workload's events, its finished rollouts, and an array's tasks.

import { read, readForEdit, write } from "../../lib/api.js";
import { h, when } from "../../lib/dom.js";
import { ask } from "../../lib/form.js";
import { moment, number, withoutEscapes } from "../../lib/format.js";
import { query } from "../../lib/query.js";
import { address, option } from "../../lib/router.js";
import {
  badge,
  button,
  card,
  code,
  column,
  legend,
  loaded,
  menuFilter,
  meter,
  paging,
  quiet,
  rowButton,
  table,
  timeAgo,
} from "../../lib/widgets.js";
import { eventName, plain, spaced } from "../../lib/words.js";

/** @import { ArrayTaskPage, EventPage, Proton, Replacement, ReplacementPage, TaskCounts } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Subject } from "./index.js" */

/** @type {Record<Replacement["kind"], string>} */
const KINDS = {
  replacement: "New version",
  settings: "New settings",
  promotion: "Promotion",
  rollback: "Rollback",
  move: "Move to another cluster",
};

/** @type {(subject: Subject) => Child} */
export const eventsTab = ({ path }) => {
  const { range, pager } = paging();
  return card(
    "Events",
    loaded(
      query(() => read(`${path}/events`, range())),
      (/** @type {() => EventPage} */ page) => [
        table(
          () => page().data,
          (event) => event.id,
          [
            { heading: "When", cell: (row) => timeAgo(() => row().timestamp) },
            column("Event", (event) => eventName(event.eventType)),
            column("What happened", (event) => plain(withoutEscapes(event.details.message))),
          ],
          () => quiet("There are no recent events."),
        ),
        pager(() => page().totalCount),
      ],
    ),
  );
};

/** @type {(path: string, protonId?: string) => Promise<void>} */
const rollBack = async (path, protonId) => {
  /** @type {[Awaited<ReturnType<typeof readForEdit>>, Proton | undefined]} */
  const [{ unchanged }, version] = await Promise.all([
    readForEdit(path),
    protonId ? read(`${path}/protons/${protonId}`) : undefined,
  ]);
  const image = version?.containers?.find(({ primary }) => primary)?.imageUri;
  ask({
    heading: "Roll back?",
    text: version
      ? [`It returns to the version of ${moment(version.createdAt)}, with the image `, code(image), "."]
      : "It returns to the version before the present one.",
    action: "Roll back",
    submit: () =>
      write("POST", `${path}/rollback`, { protonId }, unchanged).then(() => () => location.assign(address(path))),
  });
};

/** @type {(subject: Subject) => Child} */
export const historyTab = ({ path, workload, mayChange }) => {
  const { range, pager } = paging();
  /** @type {(row: () => Replacement) => Child} */
  const action = (row) =>
    when(
      () => mayChange() && row().status === "completed" && row().previousProtonIds[0] !== workload().protonId,
      () =>
        rowButton(
          "Go back to before this",
          () => `of ${moment(row().createdAt)}`,
          () => rollBack(path, row().previousProtonIds[0]),
        ),
    );
  return card(
    ["History", button("Roll back", () => rollBack(path), { isAvailable: mayChange })],
    loaded(
      query(() => read(`${path}/history`, range())),
      (/** @type {() => ReplacementPage} */ page) => [
        table(
          () => page().data,
          (rollout) => rollout.id,
          [
            { heading: "When", cell: (row) => timeAgo(() => row().createdAt) },
            column("Change", (rollout) => KINDS[rollout.kind]),
            {
              heading: "Outcome",
              cell: (row) => [badge(() => row().status), h("small", {}, () => plain(row().message))],
            },
            { heading: "Actions", cell: action },
          ],
          () => quiet("It still runs its first version."),
        ),
        pager(() => page().totalCount),
      ],
    ),
  );
};

/** @type {(counts: TaskCounts) => Child} */
const taskProgress = (counts) => {
  /** @type {[kind: string, name: keyof TaskCounts][]} */
  const parts = [
    ["good", "succeeded"],
    ["exhausted", "failed"],
    ["used", "running"],
    ["borrowed", "waiting"],
    ["others", "stopped"],
    ["free", "notStarted"],
  ];
  const total = parts.reduce((sum, [, name]) => sum + counts[name], 0);
  return [
    meter(
      "Progress",
      `${number(counts.succeeded)} of ${number(total)} succeeded`,
      parts.map(([kind, name]) => [kind, counts[name]]),
      total,
    ),
    legend(
      parts
        .filter(([, name]) => counts[name] > 0)
        .map(([kind, name]) => [kind, `${spaced(name)}: ${number(counts[name])}`]),
    ),
  ];
};

/** @type {(subject: Subject) => Child} */
export const tasksTab = ({ path, workload, mayChange }) => {
  const [{ range, pager }, status, counts] = [paging(), option("status"), () => workload().job?.tasks];
  const rerun = button("Rerun the failed tasks", () => write("POST", `${path}/tasks/rerun`), {
    isAvailable: () => mayChange() && Boolean(counts()?.failed),
  });
  return card(
    ["Tasks", rerun],
    when(counts, (known) => () => taskProgress(known())),
    menuFilter("Status", "status", () =>
      ["", "submitted", "running", "succeeded", "failed"].map((each) => [each, spaced(each) || "Any"]),
    ),
    loaded(
      query(() => read(`${path}/tasks`, { ...range(), status: status() })),
      (/** @type {() => ArrayTaskPage} */ page) => [
        table(
          () => page().data,
          (task) => `${task.index} ${task.workloadId}`,
          [
            {
              heading: "Task",
              cell: (row) =>
                h(
                  row().workloadId ? "a" : "span",
                  { href: row().workloadId && address(`workloads/${row().workloadId}`) },
                  `Task ${row().index}`,
                ),
            },
            { heading: "Status", cell: (row) => badge(() => row().status) },
            column("Retries", (task) => task.retries, true),
            column("Exit code", (task) => task.exitCode, true),
            column("Summary", (task) => plain(withoutEscapes(task.summary))),
          ],
          () => quiet("No task has this status."),
        ),
        pager(() => page().totalCount),
      ],
    ),
  );
};
