// Finds a workload, and leads to who may use and change it.

import { h } from "../../lib/dom.js";
import { shortened } from "../../lib/format.js";
import { address, option } from "../../lib/router.js";
import { card, column, filters, textFilter } from "../../lib/widgets.js";
import { pagedList } from "./list.js";

/** @import { Workload } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Column } from "../../lib/widgets.js" */

/** @type {(workload: Workload) => string} */
const ownAccess = ({ permissions }) => {
  if (permissions.includes("*")) return "Share, change and delete it";
  return permissions.includes("CAN_UPDATE")
    ? "Change it"
    : permissions.includes("CAN_MAKE_PREDICTIONS")
      ? "Call it"
      : "Read it";
};

/** @type {Column<Workload>[]} */
const COLUMNS = [
  {
    heading: "Workload",
    cell: (row) => h("a", { href: address(`workloads/${row().id}`, { tab: "sharing" }) }, () => shortened(row().name)),
  },
  column("Owners", ({ owners }) => shortened(owners.map(({ username }) => username).join(", "))),
  column("You can", ownAccess),
];

/** @type {() => Child} */
export const sharingTab = () => {
  const search = option("search");
  return card(
    "Sharing",
    filters(textFilter("Find a workload", "search")),
    pagedList("workloads", COLUMNS, "No workload matches.", { filter: () => ({ search: search() }) }),
  );
};
