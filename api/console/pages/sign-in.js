// Signs in with a key, a token or the identity provider.

import { Refusal, send, session } from "../lib/api.js";
import { h, when } from "../lib/dom.js";
import { Form } from "../lib/form.js";
import { shortened } from "../lib/format.js";
import { signal } from "../lib/signals.js";
import { beginSignIn, hasProvider } from "../lib/sso.js";
import { button, code, quiet } from "../lib/widgets.js";

/** @import { OrganizationChoice } from "berth" */
/** @import { Child } from "../lib/dom.js" */
/** @typedef {{token: string, organizations: OrganizationChoice[]}} PendingChoice */

/** @type {() => HTMLElement} */
export const brand = () => h("span", { class: "brand" }, h("img", { src: "/console/icon.svg", alt: "" }), "Berth");

/** @type {(choice: PendingChoice) => Child} */
const organizationChoice = ({ token, organizations }) => {
  const choices = organizations.map(({ id, name }) => button(shortened(name), () => session.begin(`${id}:${token}`)));
  queueMicrotask(() => choices[0]?.focus());
  return [h("h1", {}, "Choose an organization"), choices.map((choice) => h("p", {}, choice))];
};

/** @type {(text: string) => string} */
const parseKey = (text) => {
  if (!/^[!-~]+$/.test(text.trim())) throw new Error("A key has only letters, digits and punctuation.");
  return text.trim();
};

/** @type {() => Child} */
export const signInPage = () => {
  const [choice, setChoice] = signal(/** @type {PendingChoice | undefined} */ (undefined));
  const [canUseProvider, setCanUseProvider] = signal(false);
  hasProvider().then(setCanUseProvider);
  const action = h("button", { class: "primary" }, "Sign in");
  const form = new Form(
    [{ name: "key", label: "API key or token", kind: "password", parse: parseKey }],
    action,
    async ({ key }) => {
      try {
        await send("version", { key });
        session.begin(key);
      } catch (error) {
        if (!(error instanceof Refusal) || error.organizations.length === 0) throw error;
        setChoice({ token: key, organizations: error.organizations });
      }
    },
  );
  form.alert.textContent = session.whyEnded();
  document.title = "Sign in · Berth";
  queueMicrotask(() => form.controls[0]?.input.focus());
  const entry = () => [
    h("h1", {}, brand()),
    when(canUseProvider, () => h("p", {}, button("Use single sign-on", beginSignIn))),
    form.element,
    quiet("An admin can create a key with ", code("berth admin keys create"), "."),
  ];
  return h(
    "main",
    { class: "card narrow" },
    when(choice, (pending) => organizationChoice(pending()), entry),
  );
};
