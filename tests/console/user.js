// Someone who has only a keyboard, and who checks each page that they see.

import assert from "node:assert/strict";
import axe from "axe-core";
import { browse, sees, shoot, signIn } from "./browser.js";

/** It would be an element, were it ever taken for HTML. The scene has it too. */
export const HOSTILE = "<img src=x onerror=alert(1)>";
const FOR_PROGRAMS = /Send null|details\.\w|ETag|Proton|undefined|NaN|\[object|\d+m cpu|(?<!033)\[\d+m/;
const LOOKS = [
  ["dark", "dark", 1280],
  ["phone", "light", 375],
  ["light", "light", 1280],
];

class User {
  constructor(page) {
    this.page = page;
    this.dialog = page.getByRole("dialog");
  }

  /** While a dialog is open, nothing else can be reached. */
  async #find(locate) {
    const target = locate((await this.dialog.count()) > 0 ? this.dialog : this.page);
    await target.and(this.page.locator(":not([aria-disabled])")).waitFor();
    return target;
  }

  async tabTo(target) {
    const nextKey = (element) => {
      if (element === document.activeElement) return null;
      return document.activeElement.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING
        ? "Tab"
        : "Shift+Tab";
    };
    for (let presses = 0, key = await target.evaluate(nextKey); key; key = await target.evaluate(nextKey)) {
      assert.ok(++presses < 200, `the Tab key does not reach ${target}`);
      await this.page.keyboard.press(key);
    }
  }

  async press(role, name) {
    await this.tabTo(await this.#find((scope) => scope.getByRole(role, { name, exact: true }).first()));
    await this.page.keyboard.press(role === "checkbox" ? "Space" : "Enter");
  }

  async open(link) {
    await this.press("link", link);
    // The page changes in a later task, and until then it may have a link with the next one's name.
    await this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  }

  /** Presses a button that opens a dialog. */
  async ask(button) {
    await this.press("button", button);
    await this.dialog.waitFor();
  }

  /** Presses a button that closes the dialog. */
  async confirm(button = "Save") {
    const open = await this.dialog.elementHandle();
    await this.press("button", button);
    await open.waitForElementState("hidden");
  }

  field(label) {
    return this.#find((scope) =>
      scope.getByLabel(label, { exact: true }).and(this.page.locator("input, select, textarea")),
    );
  }

  async fill(values) {
    for (const [label, text] of Object.entries(values)) {
      await this.tabTo(await this.field(label));
      await this.page.keyboard.press("ControlOrMeta+a");
      await (text === "" ? this.page.keyboard.press("Delete") : this.page.keyboard.insertText(text));
    }
  }

  async choose(label, start) {
    const menu = await this.field(label);
    await menu.locator("option", { hasText: start }).first().waitFor({ state: "attached" });
    await this.tabTo(menu);
    const distance = (menu, start) =>
      [...menu.options].findIndex(({ text }) => text.startsWith(start)) - menu.selectedIndex;
    for (let steps = await menu.evaluate(distance, start); steps !== 0; steps = await menu.evaluate(distance, start)) {
      await this.page.keyboard.press(steps > 0 ? "ArrowDown" : "ArrowUp");
    }
  }

  /** Waits for this error beside the field. */
  async isTold(label, fault) {
    const [id] = (await (await this.field(label)).getAttribute("aria-describedby")).split(" ");
    await sees(this.page.locator(`#${id}`), fault);
  }

  async isToldEach(faults) {
    for (const [label, fault] of Object.entries(faults)) await this.isTold(label, fault);
  }

  region(name) {
    return this.page.getByRole("region", { name, exact: true });
  }

  row(name) {
    return this.page.getByRole("row", { name });
  }

  /** Waits for the status beside a workload's name. */
  hasStatus(status) {
    return sees(this.page.getByRole("heading", { level: 1 }).getByRole("status"), status);
  }

  /** Checks the page in light and dark and at a phone's width, and leaves a screenshot of each. */
  async inspect(name) {
    const { page } = this;
    await page.getByText("Loading…").first().waitFor({ state: "detached" });
    assert.equal(FOR_PROGRAMS.exec(await page.locator("body").innerText())?.[0], undefined, name);
    assert.equal(await page.locator("main img:not([src$='.svg'])").count(), 0);
    if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
    for (const [look, colorScheme, width] of LOOKS) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      await shoot(page, `${name}-${look}`);
      const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      assert.deepEqual(
        serious.map(({ id, nodes }) => `${name}, ${look}: ${id} in ${nodes[0].html}: ${nodes[0].failureSummary}`),
        [],
      );
      assert.ok(
        (await page.evaluate(() => document.documentElement.scrollWidth)) <= width,
        `${name}, ${look} is too wide`,
      );
    }
  }
}

/** `api` calls Berth behind the user's back, with the same key unless it is given another. */
export const asUser = (key, play) =>
  browse(async (page) => {
    const api = async (method, path, data, as = key) => {
      const answer = await page.request.fetch(`/api/v2/${path}`, {
        method,
        data,
        headers: { Authorization: `Bearer ${as}` },
      });
      assert.ok(answer.ok(), await answer.text());
      return answer.status() === 204 ? undefined : answer.json();
    };
    await signIn(page, key);
    await play(new User(page), page, api);
  });

export const downloaded = async (page, act) => {
  const [download] = await Promise.all([page.waitForEvent("download"), act()]);
  return Buffer.concat(await (await download.createReadStream()).toArray()).toString();
};
