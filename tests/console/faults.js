// What the console does when others change things, when Berth does not answer, and when access ends.

import assert from "node:assert/strict";
import { scene, sees, signIn } from "./browser.js";
import { asUser } from "./user.js";

await asUser(scene.adminKey, async (user, page, api) => {
  const alerts = page.getByRole("alert").filter({ hasText: /\S/ });

  await user.open("Bundles");
  await page.getByRole("button", { name: "Edit cpu.small" }).dblclick();
  await user.dialog.waitFor();
  await api("PUT", "admin/bundles/cpu.small", { ...(await api("GET", "admin/bundles/cpu.small")), name: "Theirs" });
  await user.fill({ CPU: "0.5" });
  await user.press("button", "Save");
  await sees(user.dialog.getByRole("alert"), "Someone else changed");
  assert.equal(await page.locator("dialog").count(), 1);
  await user.inspect("conflict");
  await user.confirm();
  const { name, cpuCount, description } = await api("GET", "mlops/compute/bundles/cpu.small");
  assert.deepEqual([name, cpuCount, description.startsWith("1 CPU")], ["Theirs", 0.5, false]);

  await user.press("button", "Sign out");
  await signIn(page, "berth_wrong");
  await sees(alerts, "This key is not valid");
  await user.inspect("sign-in");
  await signIn(page, process.env.BERTH_TOKEN);
  const own = (method, path, data) => api(method, path, data, process.env.BERTH_TOKEN);
  const path = `workloads/${scene.id}`;

  // The workload's draft has an edit that nobody has rolled out, and scaling must not ship it.
  await page.goto(`/#/${path}`);
  await user.ask("Scale");
  await user.confirm();
  assert.equal((await own("GET", `${path}/protons`)).totalCount, 1);
  await user.ask("Scale");
  await user.fill({ Replicas: "2" });
  await user.confirm();
  await sees(page, "2 of 2 ready");
  await user.open("History");
  await sees(user.row(/New settings/), "completed");
  await user.ask("Edit");
  await user.fill({ Variables: "RELEASED=1" });
  await user.confirm("Roll out");
  await sees(user.row(/New version/), "completed");

  await user.ask("Scale");
  await own("POST", `${path}/stop`);
  await user.hasStatus("stopped");
  await user.fill({ Replicas: "3" });
  await user.press("button", "Save");
  await sees(user.dialog.getByRole("alert"), "is stopped");
  await user.confirm("Cancel");
  assert.equal((await own("GET", path)).status, "stopped");

  await page.route("**/api/v2/**", (route) => route.abort());
  await sees(alerts, /cannot be reached. What you see is from/);
  await user.press("button", "Start");
  await sees(alerts, "Dismiss");
  await user.inspect("outage");
  await page.unrouteAll();
  await alerts.first().waitFor({ state: "detached" });
  const hanging = [];
  await page.route("**/api/v2/**", (route) => hanging.push(route));
  await sees(alerts, "slow to answer");
  await Promise.all([...hanging.map((route) => route.abort()), page.unrouteAll()]);
  await alerts.first().waitFor({ state: "detached" });

  await own("DELETE", path);
  await sees(page, "There is no such workload.");
  await alerts.first().waitFor({ state: "detached" });
  assert.equal(await page.locator("main :is(button, .badge)").count(), 0);
  for (const id of ["0".repeat(24), "nonsense"]) {
    await user.open("Workloads");
    await page.goto(`/#/workloads/${id}`);
    await sees(page, "There is no such workload.");
  }

  await user.open("Workloads");
  await api("PATCH", scene.organization, { suspended: true });
  await sees(alerts, /signed out.*suspended/);
  await api("PATCH", scene.organization, { suspended: false });
  await signIn(page, process.env.BERTH_TOKEN);
  await sees(page, "No workloads yet.");
  await own("DELETE", `account/apiKeys/${(await own("GET", "account/apiKeys")).data[0].id}`);
  await sees(alerts, /signed out.*revoked/);
});
