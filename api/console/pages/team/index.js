// The organization's users, keys, credentials, volumes, sharing, webhooks and audit trail.

import { read } from "../../lib/api.js";
import { keyed } from "../../lib/dom.js";
import { shortened } from "../../lib/format.js";
import { query } from "../../lib/query.js";
import { option } from "../../lib/router.js";
import { loaded, tabs, title } from "../../lib/widgets.js";
import { auditTab } from "./audit.js";
import { credentialsTab } from "./credentials.js";
import { keysTab } from "./keys.js";
import { sharingTab } from "./sharing.js";
import { usersTab } from "./users.js";
import { volumesTab } from "./volumes.js";
import { webhooksTab } from "./webhooks.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Viewer } from "../../main.js" */

/** @type {(viewer: Viewer) => Child} */
const ownTeam = (viewer) => [
  title(() => shortened(viewer.account().orgName)),
  tabs("Parts of the team", [
    ["users", "Users", () => usersTab(viewer, viewer.account().orgId)],
    ["keys", "Keys", () => keysTab(viewer)],
    ["credentials", "Credentials", credentialsTab],
    ["volumes", "Volumes", () => volumesTab(viewer)],
    ["sharing", "Sharing", sharingTab],
    (viewer.isAdmin || viewer.isPlatformAdmin) && ["webhooks", "Webhooks", () => webhooksTab(viewer)],
    (viewer.isAdmin || viewer.isPlatformAdmin) && ["audit", "Audit trail", () => auditTab()],
  ]),
];

/** @type {(viewer: Viewer, organizationId: string) => Child} */
const otherTeam = (viewer, organizationId) =>
  loaded(
    query(() => read(`admin/organizations/${encodeURIComponent(organizationId)}`), 30),
    (organization) => [
      title(() => shortened(organization().name)),
      tabs(
        "Parts of the team",
        [
          ["users", "Users", () => usersTab(viewer, organizationId)],
          ["audit", "Audit trail", () => auditTab(organizationId)],
        ],
        () => ({ organizationId }),
      ),
    ],
  );

/** @type {(viewer: Viewer) => Child} */
export const teamPage = (viewer) =>
  keyed(option("organizationId"), (id) =>
    viewer.isPlatformAdmin && id && id !== viewer.account().orgId ? otherTeam(viewer, id) : ownTeam(viewer),
  );
