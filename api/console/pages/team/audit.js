// Who changed what.

import { h } from "../../lib/dom.js";
import { bytes, shortened } from "../../lib/format.js";
import { address, option } from "../../lib/router.js";
import { card, column, filters, menuFilter, timeAgo } from "../../lib/widgets.js";
import { plain, spaced } from "../../lib/words.js";
import { pagedList } from "./list.js";

/** @import { AuditEntry } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Column } from "../../lib/widgets.js" */

const SUBJECTS = [
  "workload",
  "user",
  "apiKey",
  "credential",
  "volume",
  "webhook",
  "budget",
  "policy",
  "organization",
  "bundle",
  "configDocument",
];

/** @type {(details: Record<string, unknown>) => string} */
const describe = ({ name, username, message, terms, ...rest }) => {
  const isWorthShowing = (/** @type {[string, unknown]} */ [field, value]) =>
    value && typeof value !== "object" && !/(^id|Id|At)$/.test(field);
  const shown = (/** @type {[string, unknown]} */ [field, value]) =>
    value === true
      ? spaced(field)
      : `${spaced(field.replace(/Bytes$/, ""))}: ${/^size$|Bytes$/.test(field) ? bytes(Number(value)) : value}`;
  const fields = Object.entries({ ...rest, ...Object(terms) }).filter(isWorthShowing);
  return typeof message === "string" ? plain(message) : shortened(fields.map(shown).join(", "));
};

/** @type {(entry: AuditEntry) => Child} */
const subjectOf = ({ subjectType, subjectId, details }) => {
  const { name, username } = /** @type {Record<string, unknown>} */ (details);
  const text = shortened(String(name ?? username ?? subjectId));
  return [
    `${spaced(subjectType)} `,
    subjectType === "workload" ? h("a", { href: address(`workloads/${subjectId}`) }, text) : text,
  ];
};

/** @type {Column<AuditEntry>[]} */
const COLUMNS = [
  { heading: "When", cell: (row) => timeAgo(() => row().timestamp) },
  column("Who", (entry) => shortened(entry.actorName ?? "Berth")),
  column("Did", (entry) => spaced(entry.action).replace("replacement", "rollout")),
  column("To", subjectOf),
  column("Details", (entry) => describe(entry.details)),
];

/** @type {(organizationId?: string) => Child} */
export const auditTab = (organizationId) => {
  const subjectType = option("subject");
  return card(
    "Audit trail",
    filters(menuFilter("Subject", "subject", () => ["", ...SUBJECTS].map((each) => [each, spaced(each) || "Any"]))),
    pagedList("auditTrail", COLUMNS, "Nothing has been changed.", {
      filter: () => ({ organizationId, subjectType: subjectType() }),
    }),
  );
};
