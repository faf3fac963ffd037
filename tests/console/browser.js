// Chromium on the console of the Berth under test.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

export const scene = JSON.parse(process.env.SCENE);

const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();

export async function browse(play) {
  const browser = await chromium.launch({ executablePath });
  const context = await browser.newContext({ baseURL: process.env.BERTH_URL, viewport: { width: 1180, height: 800 } });
  context.setDefaultTimeout(120_000);
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("requestfailed", (request) => console.error(request.url(), request.failure()?.errorText));
  try {
    await page.goto("/");
    await play(page);
    assert.deepEqual(errors, []);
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

export const sees = (scope, text) => scope.getByText(text).first().waitFor();

export const shoot = (page, name) =>
  page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
