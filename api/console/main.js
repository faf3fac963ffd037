// The entry point: the layout that all pages share, and which page the address names.

import { read, session } from "./lib/api.js";
import { h, keyed, when } from "./lib/dom.js";
import { clock, shortened } from "./lib/format.js";
import { query, trouble } from "./lib/query.js";
import { address, path } from "./lib/router.js";
import { finishSignIn, signOut } from "./lib/sso.js";
import { button, empty, loaded, notice, setNotice, title } from "./lib/widgets.js";
import { bundlesPage } from "./pages/bundles.js";
import { newWorkloadPage } from "./pages/new-workload.js";
import { organizationsPage } from "./pages/organizations.js";
import { overviewPage } from "./pages/overview.js";
import { policiesPage } from "./pages/policies.js";
import { queuesPage } from "./pages/queues.js";
import { brand, signInPage } from "./pages/sign-in.js";
import { teamPage } from "./pages/team/index.js";
import { usagePage } from "./pages/usage.js";
import { workloadPage } from "./pages/workload/index.js";
import { workloadsPage } from "./pages/workloads.js";

/** @import { AccountInfo } from "berth" */
/** @import { Child } from "./lib/dom.js" */
/** @typedef {{account: () => AccountInfo, isAdmin: boolean, isPlatformAdmin: boolean}} Viewer */

/** @type {{path: string, name: string, page: (viewer: Viewer) => Child, isForPlatformAdmins?: boolean}[]} */
const SECTIONS = [
  { path: "", name: "Overview", page: overviewPage },
  { path: "workloads", name: "Workloads", page: workloadsPage },
  { path: "queues", name: "Queues", page: queuesPage },
  { path: "usage", name: "Usage", page: usagePage },
  { path: "team", name: "Team", page: teamPage },
  { path: "bundles", name: "Bundles", page: bundlesPage },
  { path: "organizations", name: "Organizations", page: organizationsPage, isForPlatformAdmins: true },
  { path: "policies", name: "Policies", page: policiesPage, isForPlatformAdmins: true },
];

/** @type {(viewer: Viewer) => typeof SECTIONS} */
const sectionsFor = (viewer) => SECTIONS.filter((section) => viewer.isPlatformAdmin || !section.isForPlatformAdmins);

/** @type {(viewer: Viewer, at: string) => Child} */
const page = (viewer, at) => {
  const [first, id, ...rest] = at.split("/");
  const section = sectionsFor(viewer).find(({ path }) => path === first);
  document.title = `${section?.name ?? "Not found"} · Berth`;
  if (section && !id) return section.page(viewer);
  if (first === "workloads" && id && rest.length === 0)
    return id === "new" ? newWorkloadPage() : workloadPage(viewer, id);
  return [title("Not found"), empty("There is no such page.", "Choose one above.")];
};

/** @type {(viewer: Viewer) => Child} */
const layout = (viewer) => {
  const links = sectionsFor(viewer).map((section) =>
    h(
      "a",
      { href: address(section.path), "aria-current": () => path().split("/")[0] === section.path && "page" },
      section.name,
    ),
  );
  const who = () => `${shortened(viewer.account().username)} · ${shortened(viewer.account().orgName)}`;
  const content = keyed(path, (at) => {
    const main = h("main", { tabindex: -1 }, page(viewer, at));
    queueMicrotask(() => main.focus({ preventScroll: true }));
    scrollTo(0, 0);
    return main;
  });
  return [
    h(
      "header",
      {},
      brand(),
      h("nav", { "aria-label": "Pages" }, links),
      h("span", { class: "who" }, who),
      button("Sign out", signOut),
    ),
    content,
  ];
};

const signedIn = () => {
  const roles = (/** @type {AccountInfo} */ { permissions }) => ({
    isAdmin: Boolean(permissions.ORGANIZATION_ADMIN),
    isPlatformAdmin: Boolean(permissions.PLATFORM_ADMIN),
  });
  const account = query(() => read("account/info"), 30);
  return when(
    account.data,
    (account) =>
      keyed(
        () => roles(account()),
        (known) => layout({ account, ...known }),
      ),
    () =>
      h(
        "main",
        { class: "card narrow" },
        h("h1", {}, brand()),
        loaded(account, () => null),
        button("Sign out", signOut),
      ),
  );
};

const messages = () =>
  h(
    "aside",
    { class: "messages", "aria-label": "Messages" },
    when(trouble, (trouble) =>
      h("p", { role: "alert", class: "stale" }, () => {
        const { cause, since } = trouble();
        return `${cause} ${since ? `What you see is from ${clock(since)}. ` : ""}The console keeps trying.`;
      }),
    ),
    when(notice, (notice) =>
      h(
        "p",
        { role: "alert", class: () => (notice().isError ? "failure" : "done") },
        () => notice().text,
        " ",
        button("Dismiss", () => {}, { kind: "small" }),
      ),
    ),
  );

addEventListener("hashchange", () => setNotice(undefined));
await finishSignIn();
document.body.append(
  h(
    "div",
    {},
    messages(),
    keyed(session.key, (key) => (key === null ? signInPage() : signedIn())),
  ),
);
