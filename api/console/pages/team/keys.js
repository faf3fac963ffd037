// API keys: one's own, or for an admin those of the whole organization.

import { write } from "../../lib/api.js";
import { ask, showSecret } from "../../lib/form.js";
import { count, moment, shortened } from "../../lib/format.js";
import * as parse from "../../lib/parse.js";
import { button, card, column, timeAgo } from "../../lib/widgets.js";
import { deleteButton, pagedList } from "./list.js";

/** @import { ApiKey } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Column } from "../../lib/widgets.js" */
/** @import { Viewer } from "../../main.js" */

const DAY_MS = 86_400_000;
const OWN = "account/apiKeys";

/** @type {(path: string) => void} */
export const askForKey = (path) =>
  ask({
    heading: "New key",
    action: "Create",
    fields: [
      { name: "name", label: "Name" },
      {
        name: "expiresAt",
        label: "Days until it expires",
        isOptional: true,
        parse: parse.whole(1, 3650),
        hint: "Leave empty for a key that lasts.",
      },
      { name: "readOnly", label: "It can only read", value: false },
    ],
    submit: async ({ name, expiresAt: days, readOnly }) => {
      const expiresAt = days && new Date(Date.now() + days * DAY_MS).toISOString();
      const { key } = await write("POST", path, { name, expiresAt, scope: readOnly ? { readOnly } : null });
      return () => showSecret("The new key", key);
    },
  });

/** @type {(key: ApiKey) => string} */
const scopeOf = ({ scope }) =>
  scope
    ? [scope.readOnly && "Read", scope.invoke && `Call ${count(scope.invoke.length, "workload")}`]
        .filter(Boolean)
        .join(", ")
    : "All that its user can";

/** @type {(viewer: Viewer) => Child} */
export const keysTab = ({ isAdmin }) => {
  const path = isAdmin ? "organization/apiKeys" : OWN;
  /** @type {(Column<ApiKey & {username?: string}> | false)[]} */
  const columns = [
    column("Name", (key) => shortened(key.name)),
    isAdmin && column("User", (key) => shortened(key.username ?? "")),
    column("Can", scopeOf),
    column("Last used", ({ lastUsedAt }) => (lastUsedAt ? timeAgo(() => lastUsedAt) : "Never")),
    column("Expires", ({ expiresAt }) => (expiresAt ? moment(expiresAt) : "Never")),
    {
      heading: "Actions",
      cell: (key) =>
        deleteButton("Revoke", () => key().name, "Whatever uses this key loses access at once.", `${path}/${key().id}`),
    },
  ];
  return card(
    ["Keys", button("New key", () => askForKey(OWN), { kind: "primary" })],
    pagedList(path, columns, "There are no keys."),
  );
};
