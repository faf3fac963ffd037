// The entry point: sign-in, the layout that all pages share, and routing.

import { explain, Refusal, read, send, session } from "./api.js";
import { bundlesPage } from "./bundles.js";
import { button, code, empty, h } from "./dom.js";
import { form } from "./form.js";
import { shortened } from "./format.js";
import { organizationsPage } from "./organizations.js";
import { queuesPage } from "./queues.js";
import { beginSignIn, finishSignIn, hasProvider, signOut } from "./sso.js";
import { workloadPage } from "./workload.js";
import { workloadsPage } from "./workloads.js";

/** @import { AccountInfo, OrganizationChoice } from "berth" */
/** @typedef {{signal: AbortSignal, account: AccountInfo}} PageContext */

/** @type {{hash: string, title: string, page: (context: PageContext) => Node[], isForAdmins?: boolean}[]} */
const SECTIONS = [
  { hash: "#/workloads", title: "Workloads", page: workloadsPage },
  { hash: "#/queues", title: "Queues", page: queuesPage },
  { hash: "#/bundles", title: "Bundles", page: bundlesPage },
  { hash: "#/organizations", title: "Organizations", page: organizationsPage, isForAdmins: true },
];

let leave = new AbortController();

/** @type {() => HTMLElement} */
const brand = () => h("span", { class: "brand" }, h("img", { src: "/console/icon.svg", alt: "" }), "Berth");

/** @type {(key: string) => Promise<void>} */
const signInWith = (key) => {
  session.begin(key);
  return show();
};

/** @type {(token: string, organizations: OrganizationChoice[]) => void} */
const showChoice = (token, organizations) => {
  const choices = organizations.map(({ id, name }) =>
    h(
      "p",
      {},
      button(shortened(name), () => signInWith(`${id}:${token}`)),
    ),
  );
  document.body.replaceChildren(h("main", { class: "card narrow" }, h("h1", {}, "Choose an organization"), ...choices));
  document.querySelector("button")?.focus();
};

/** @type {() => void} */
const showSignIn = () => {
  const field = { path: "key", label: "API key or token", attributes: { type: "password", required: true } };
  const entry = form([field], "Sign in", async (text) => {
    if (!/^[!-~]+$/.test(text("key"))) throw new Error("A key has only letters, digits and punctuation.");
    try {
      await send("version", { key: text("key") });
    } catch (error) {
      if (error instanceof Refusal && error.organizations.length > 0)
        return showChoice(text("key"), error.organizations);
      throw error;
    }
    await signInWith(text("key"));
  });
  const advice = h("p", { class: "quiet" }, "An admin can create a key with ", code("berth admin keys create"), ".");
  document.title = "Sign in · Berth";
  document.body.replaceChildren(h("main", { class: "card narrow" }, h("h1", {}, brand()), entry, advice));
  entry.querySelector("input")?.focus();
  hasProvider().then((has) => has && entry.before(h("p", {}, button("Use single sign-on", beginSignIn))));
};

/** @type {(context: PageContext) => void} */
const showPage = (context) => {
  const hash = location.hash || "#/workloads";
  const sections = SECTIONS.filter(({ isForAdmins }) => !isForAdmins || context.account.permissions.PLATFORM_ADMIN);
  const current = sections.find((section) => hash.startsWith(section.hash));
  const links = sections.map((each) =>
    h("a", { href: each.hash, "aria-current": each === current && "page" }, each.title),
  );
  const { username, orgName } = context.account;
  const who = h("span", { class: "quiet" }, `${shortened(username)} · ${shortened(orgName)}`);
  const header = h("header", {}, brand(), h("nav", {}, ...links), who, button("Sign out", signOut));

  const workload = /^#\/workloads\/([0-9a-f]{24})$/.exec(hash)?.[1];
  const lost = () => [empty("There is no such page.", "Choose one above.")];
  const content = workload ? workloadPage(context, workload) : (current?.hash === hash ? current.page : lost)(context);
  const main = h("main", { tabindex: -1 }, ...content);
  document.title = `${current?.title ?? "Not found"} · Berth`;
  document.body.replaceChildren(header, main);
  main.focus({ preventScroll: true });
};

/** @type {() => Promise<void>} */
const show = async () => {
  leave.abort();
  leave = new AbortController();
  const { signal } = leave;
  if (!session.exists()) return showSignIn();
  try {
    /** @type {AccountInfo} */
    const account = await read("account/info");
    if (!signal.aborted) showPage({ signal, account });
  } catch (error) {
    if (signal.aborted) return;
    const alert = h("p", { role: "alert", class: "alert" }, explain(error));
    document.body.replaceChildren(h("main", { class: "card narrow" }, alert, button("Try again", show)));
  }
};

addEventListener("hashchange", show);
addEventListener("signedout", show);
await finishSignIn();
await show();
