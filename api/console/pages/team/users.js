// An organization's users. Platform admins can add and remove them, and give them their first key.

import { write } from "../../lib/api.js";
import { ask } from "../../lib/form.js";
import { shortened } from "../../lib/format.js";
import { button, buttons, card, column, quiet, rowButton, timeAgo } from "../../lib/widgets.js";
import { spaced } from "../../lib/words.js";
import { askForKey } from "./keys.js";
import { deleteButton, pagedList } from "./list.js";

/** @import { User } from "berth" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { Column } from "../../lib/widgets.js" */
/** @import { Viewer } from "../../main.js" */

/** @type {(viewer: Viewer, organization: string) => Child} */
export const usersTab = ({ isPlatformAdmin, account }, organization) => {
  const path = isPlatformAdmin ? `admin/organizations/${organization}/users` : "organization/users";
  const add = () =>
    ask({
      heading: "Add a user",
      fields: [
        { name: "username", label: "Username", status: 409 },
        {
          name: "role",
          label: "Role",
          choices: [
            ["member", "Member: manages their own workloads"],
            ["admin", "Admin: manages all of them"],
          ],
        },
      ],
      submit: (values) => write("POST", path, values),
    });
  /** @type {(user: () => User) => Child} */
  const actions = (user) =>
    buttons(
      rowButton(
        "New key",
        () => `for ${user().username}`,
        () => askForKey(`admin/users/${user().id}/apiKeys`),
      ),
      user().id !== account().uid &&
        deleteButton(
          "Remove",
          () => user().username,
          "Their keys stop working. Their workloads go on, and pass to the organization's admins.",
          `admin/users/${user().id}`,
        ),
    );
  /** @type {(Column<User> | false)[]} */
  const columns = [
    column("Username", (user) => shortened(user.username)),
    column("Role", (user) => `${spaced(user.role)}${user.platformAdmin ? ", platform admin" : ""}`),
    { heading: "Added", cell: (user) => timeAgo(() => user().createdAt) },
    isPlatformAdmin && { heading: "Actions", cell: actions },
  ];
  return card(
    ["Users", isPlatformAdmin && button("Add a user", add, { kind: "primary" })],
    pagedList(path, columns, "It has no users yet."),
    !isPlatformAdmin && quiet("A platform admin adds users, unless they come through single sign-on."),
  );
};
