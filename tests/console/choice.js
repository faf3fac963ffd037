// Someone in two organizations chooses one after the provider, in `berth login`, and with a pasted token.

import assert from "node:assert/strict";
import { browse, logIn, scene, sees, signIn, useProvider } from "./browser.js";

await browse(async (page) => {
  await page.getByRole("button", { name: "Use single sign-on" }).click();
  await useProvider(page);
  await sees(page, "Choose an organization");
  assert.deepEqual(await page.getByRole("button").allInnerTexts(), ["<lab>", "team"]);
  await page.getByRole("button", { name: "<lab>" }).click();
  await sees(page, "ann · <lab>");

  assert.match(await logIn(page), /as ann, in the organization <lab>/);
  assert.match(await logIn(page, ["--organization", "team"], useProvider), /as ann, in the organization team/);

  await page.goto(scene.pasted.origin);
  await signIn(page, scene.pasted.token);
  await page.getByRole("button", { name: "staff" }).click();
  await sees(page, "ann · staff");
});
