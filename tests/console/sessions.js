// Signs in through a real provider, and has one workload's page try to use the session of another.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { browse, logIn, scene, sees, useProvider, withoutKey } from "./browser.js";

const opensSocket = (url) =>
  new Promise((resolve) => {
    const socket = new WebSocket(`${url.replace("http", "ws")}socket`);
    socket.onopen = () => resolve(true);
    socket.onerror = () => resolve(false);
  });

await browse(async (page) => {
  const wanted = `${scene.victim}echo/a?b=1`;
  await page.goto(wanted);
  await useProvider(page);
  await sees(page, "x-berth-username: ann");
  assert.equal(page.url(), wanted);
  const echo = () =>
    fetch("/echo", { method: "POST", headers: { Authorization: "token own" } }).then((it) => it.text());
  const received = await page.evaluate(echo);
  assert.match(received, /authorization: token own/);
  assert.doesNotMatch(received, /cookie/);
  assert.equal(await page.evaluate(() => document.cookie), "");
  assert.ok(await page.evaluate(opensSocket, scene.victim));

  // The second workload needs no second sign-in.
  await page.goto(scene.attacker);
  await sees(page, "Hello from");
  assert.ok(!(await page.evaluate(opensSocket, scene.victim)));
  await page.evaluate(async (victim) => {
    await fetch(`${victim}echo/ridden`, { method: "POST", mode: "no-cors", credentials: "include" }).catch(() => {});
    for (const kind of ["iframe", "img"]) {
      const element = Object.assign(document.createElement(kind), { src: `${victim}echo/ridden` });
      await new Promise((done) => Object.assign(document.body.appendChild(element), { onload: done, onerror: done }));
    }
    for (const name of ["__Host-berth.session", " __host-berth.session", "=__Host-berth.session"]) {
      // biome-ignore lint/suspicious/noDocumentCookie: This is what a hostile page would use.
      document.cookie = `${name}=planted; Domain=apps.localhost; Path=/; Secure`;
    }
  }, scene.victim);
  assert.ok((await page.context().cookies(scene.victim)).every(({ value }) => !value.includes("planted")));

  assert.match(await logIn(page), /Logged in to \S+ as ann/);

  const other = await page.context().newPage();
  await other.goto(scene.victim);
  await other.evaluate(async () => {
    window.socket = new WebSocket(`ws://${location.host}/socket`);
    await new Promise((open) => window.socket.addEventListener("open", open));
  });

  await page.goto("/#/queues");
  await page.getByRole("button", { name: "Use single sign-on" }).click();
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  assert.ok(page.url().endsWith("#/queues"));
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("API key or token").waitFor();
  await other.waitForFunction(() => window.socket.readyState === WebSocket.CLOSED, null, { polling: 100 });
  await page.goto(scene.victim);
  await sees(page.getByRole("heading"), "Sign in");
  assert.equal(execFileSync("berth", ["open", "victim"], withoutKey).trim(), scene.victim);
});
