// Who may use and change a workload.

import { readAll, write } from "../../lib/api.js";
import { when } from "../../lib/dom.js";
import { ask } from "../../lib/form.js";
import { shortened } from "../../lib/format.js";
import { query } from "../../lib/query.js";
import { button, card, column, loaded, quiet, rowButton, table } from "../../lib/widgets.js";
import { spaced } from "../../lib/words.js";

/** @import { SharedRole, Workload } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Choice } from "../../lib/widgets.js" */

/** @type {Choice[]} */
const ROLES = [
  ["USER", "User: can read and call it"],
  ["READ_WRITE", "Editor: can also change it"],
  ["OWNER", "Owner: can also share and delete it"],
  ["READ_ONLY", "Reader: can only read it"],
  ["NO_ROLE", "No role of their own"],
];

/** @type {(share: SharedRole) => string} */
const recipientOf = ({ shareRecipientType, name }) =>
  shareRecipientType === "organization" ? `Everyone in ${shortened(name)}` : shortened(name);

/** @type {(workload: () => Workload) => Child} */
export const sharingCard = (workload) => {
  const [path, isOwner] = [`workloads/${workload().id}/sharedRoles`, () => workload().permissions.includes("*")];
  /**
   * Roles have no revision, so this looks for a role that the dialog has not `seen` just before it writes.
   * @type {(seen: Map<string, string>, id: string, shareRecipientType: string, role: string) => Promise<unknown>}
   */
  const grant = async (seen, id, shareRecipientType, role) => {
    const present = (await readAll(path)).find((share) => share.id === id)?.role ?? "NO_ROLE";
    if (present !== (seen.get(id) ?? "NO_ROLE")) {
      seen.set(id, present);
      throw new Error(`Their role is now “${spaced(present)}”. Save again to replace that.`);
    }
    return write("PATCH", path, { operation: "updateRoles", roles: [{ id, shareRecipientType, role }] });
  };
  const add = async () => {
    const seen = new Map();
    /** @type {Choice[]} */
    const users = (await readAll("organization/users")).map(({ id, username }) => [id, username]);
    ask({
      heading: `Share ${shortened(workload().name)}`,
      fields: [
        { name: "user", label: "User", choices: users.sort(([, one], [, other]) => one.localeCompare(other)) },
        { name: "role", label: "Role", value: "READ_WRITE", choices: ROLES },
      ],
      submit: ({ user, role }) => grant(seen, user, "user", role),
    });
  };
  /** @type {(share: SharedRole) => void} */
  const change = (share) => {
    const seen = new Map([[share.id, share.role]]);
    ask({
      heading: `Role of ${recipientOf(share)}`,
      fields: [{ name: "role", label: "Role", value: share.role, choices: ROLES }],
      submit: ({ role }) => grant(seen, share.id, share.shareRecipientType, role),
    });
  };
  return card(
    ["Sharing", button("Share", add, { isAvailable: isOwner })],
    loaded(
      query(() => readAll(path), 10),
      (/** @type {() => SharedRole[]} */ shares) =>
        table(shares, (share) => share.id, [
          column("Who", recipientOf),
          column("Role", ({ role }) => ROLES.find(([name]) => name === role)?.[1] ?? spaced(role)),
          {
            heading: "Actions",
            cell: (row) =>
              when(isOwner, () =>
                rowButton(
                  "Change",
                  () => recipientOf(row()),
                  () => change(row()),
                ),
              ),
          },
        ]),
    ),
    quiet("The organization's admins can always do everything."),
  );
};
