// Chromium on the console of the Berth under test.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chromium } from "playwright-core";

export const scene = JSON.parse(process.env.SCENE);

const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();

export async function browse(play, { allowsErrors = false } = {}) {
  // Workloads' hosts lead to the gateway, and no other name leads anywhere.
  const rules = [scene.gateway && `MAP *.apps.localhost ${scene.gateway}`, "MAP * ~NOTFOUND", "EXCLUDE 127.0.0.1"];
  const args = [`--host-resolver-rules=${rules.filter(Boolean).join(",")}`];
  const browser = await chromium.launch({ executablePath, args });
  const context = await browser.newContext({ baseURL: process.env.BERTH_URL, viewport: { width: 1180, height: 800 } });
  context.setDefaultTimeout(120_000);
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("requestfailed", (request) => console.error(request.url(), request.failure()?.errorText));
  try {
    await page.goto("/");
    await play(page);
    if (!allowsErrors) assert.deepEqual(errors, []);
  } catch (error) {
    console.error(errors, await page.locator("body").innerText());
    throw error;
  } finally {
    await browser.close();
  }
}

export async function signIn(page, key) {
  await page.getByLabel("API key or token").fill(key);
  await page.keyboard.press("Enter");
}

export const useProvider = (page) => page.getByRole("button", { name: "Sign in with your identity provider" }).click();

export const withoutKey = { env: { ...process.env, BERTH_TOKEN: "" }, encoding: "utf8" };

/** Runs `berth login`, pastes the code from its link, and returns what it printed. */
export async function logIn(page, options = [], beforeCode = async () => {}) {
  const login = spawn("berth", ["login", process.env.BERTH_URL, ...options], withoutKey);
  let printed = "";
  login.stderr.on("data", (text) => (printed += text));
  while (!printed.includes("\n")) await once(login.stderr, "data");
  await page.goto(/http\S+/.exec(printed)[0]);
  await beforeCode(page);
  login.stdin.end(await page.locator("pre").innerText());
  await once(login, "close");
  return printed;
}

export const sees = (scope, text) => scope.getByText(text).first().waitFor();

export const shoot = (page, name) =>
  page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
