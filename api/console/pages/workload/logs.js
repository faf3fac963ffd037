// A workload's newest log lines, with a search and a download of the whole log.

import { download, read, withQuery } from "../../lib/api.js";
import { each, h, when } from "../../lib/dom.js";
import { clock, moment, withoutEscapes } from "../../lib/format.js";
import { query } from "../../lib/query.js";
import { option } from "../../lib/router.js";
import { button, card, filters, loaded, menuFilter, quiet, textFilter } from "../../lib/widgets.js";

/** @import { LogEntry, LogEntryPage } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Subject } from "./index.js" */

const LINES_SHOWN = 500;

/**
 * Gives each line a key, oldest first. A program can write the same line twice in one instant.
 * @type {(page: LogEntryPage) => (LogEntry & {key: string})[]}
 */
const withKeys = ({ data }) => {
  const seen = new Map();
  return data.toReversed().map((entry) => {
    const key = `${entry.timestamp} ${entry.replica} ${entry.container} ${entry.message}`;
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return { ...entry, key: `${seen.get(key)} ${key}` };
  });
};

/** @type {(entry: LogEntry) => HTMLElement} */
const line = ({ timestamp, replica, container, task, message }) => {
  const origin = h(
    "span",
    { class: "quiet", title: `${moment(timestamp)}, ${replica}, ${container}` },
    clock(timestamp),
    typeof task === "number" && ` task ${task}`,
    " ",
  );
  return h("div", {}, origin, withoutEscapes(message));
};

/** @type {(subject: Subject) => Child} */
export const logsTab = ({ path, workload, replicas }) => {
  const [search, replica, level, { id }] = [option("search"), option("replica"), option("level"), workload()];
  const filter = () => ({ includes: search(), replica: replica(), level: level() });
  const isFiltered = () => Object.values(filter()).some(Boolean);
  const entries = query(() => read(`otel/workload/${id}/logs`, { ...filter(), limit: LINES_SHOWN }).then(withKeys));
  const save = () => download(withQuery(`${path}/logs`, filter()), `${workload().name.slice(0, 80)}.log`);
  return card(
    ["Logs", button(() => (isFiltered() ? "Download the matches" : "Download"), save)],
    filters(
      textFilter("Search the log", "search"),
      menuFilter("Level", "level", () => [
        ["", "Any"],
        ["warning", "Warnings and errors"],
        ["error", "Errors"],
      ]),
      menuFilter("Replica", "replica", () => [
        ["", "All"],
        ...replicas().map(({ name }) => /** @type {[string, string]} */ ([name, name])),
      ]),
    ),
    loaded(entries, (all) =>
      when(
        () => all().length > 0,
        () => [
          h(
            "div",
            { class: "log", tabindex: 0, role: "group", "aria-label": "Log lines" },
            h(
              "div",
              {},
              each(
                all,
                (entry) => entry.key,
                (entry) => line(entry()),
              ),
            ),
          ),
          () =>
            all().length === LINES_SHOWN &&
            quiet(`These are the newest ${LINES_SHOWN} lines. The download has all of them.`),
        ],
        () => quiet(() => (isFiltered() ? "No line matches." : "Its containers have written nothing yet.")),
      ),
    ),
  );
};
