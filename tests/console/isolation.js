// Runs code as a workload's page, in the very tab that is signed in to the console.

import assert from "node:assert/strict";
import { browse, scene, sees, signIn } from "./browser.js";

await browse(async (page) => {
  await signIn(page, process.env.BERTH_TOKEN);
  await sees(page, "1 running");
  const readStorage = () => JSON.stringify({ ...sessionStorage, ...localStorage });
  assert.ok((await page.evaluate(readStorage)).includes(process.env.BERTH_TOKEN));

  await page.goto(scene.endpoint);
  await sees(page.getByRole("heading"), "A workload");
  await assert.rejects(page.evaluate(readStorage), /SecurityError/);
  await assert.rejects(
    page.evaluate(() => navigator.serviceWorker.register("./")),
    /SecurityError/,
  );
  const call = () => fetch("/api/v2/account/info", { credentials: "include" }).then((answer) => answer.text());
  await assert.rejects(page.evaluate(call), /Failed to fetch/);
  const readFrame = async () => {
    const frame = Object.assign(document.createElement("iframe"), { src: "/" });
    await new Promise((loaded) => document.body.appendChild(frame).addEventListener("load", loaded));
    return frame.contentWindow.sessionStorage.length;
  };
  await assert.rejects(page.evaluate(readFrame), /SecurityError/);
  const opened = page.context().waitForEvent("page");
  await page.evaluate(() => {
    window.popup = open("/");
  });
  await (await opened).waitForLoadState();
  await assert.rejects(
    page.evaluate(() => window.popup.sessionStorage.length),
    /SecurityError/,
  );
  assert.deepEqual(await page.context().cookies(), []);

  await page.goto("/");
  await sees(page, "1 running");
});
