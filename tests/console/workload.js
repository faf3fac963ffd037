// The page of a workload, from a crash to a fix, a canary, a rollback and its deletion.

import assert from "node:assert/strict";
import { scene, sees } from "./browser.js";
import { asUser, downloaded, HOSTILE } from "./user.js";

await asUser(process.env.BERTH_TOKEN, async (user, page, api) => {
  const visit = async (name) => {
    await user.open("Workloads");
    await user.open(name);
  };
  const [health, rollout, facts] = ["Health", "Rollout", "What it runs"].map((name) => user.region(name));

  // This comes first, because its errors count for only five minutes.
  await visit("checkout-api");
  await user.hasStatus("failing");
  await sees(health, "Requests fail");
  await sees(user.region("Metrics"), /100% at most/);

  await visit(HOSTILE);
  await sees(health, "It crashes");
  await sees(health.locator("pre"), `red ${HOSTILE}`);
  await sees(user.region("Replicas"), "Exit code 3");
  await user.inspect("workload-crash");
  await user.ask("Change its image, command or size");
  await user.fill({ Command: "" });
  await user.inspect("workload-edit");
  await user.confirm("Roll out");
  await user.hasStatus("running");
  await user.open("Logs");
  await sees(user.region("Logs"), "GET / 200");
  await user.fill({ "Search the log": "onerror" });
  await page.getByText("GET / 200").first().waitFor({ state: "detached" });
  await sees(user.region("Logs"), `red ${HOSTILE}`);
  assert.doesNotMatch(await user.region("Logs").innerText(), /\[31m/);
  assert.match(await downloaded(page, () => user.press("button", "Download the matches")), /onerror/);
  await user.inspect("workload-logs");

  await user.open("Terminal");
  await user.press("button", "Connect");
  await sees(page, "Connected.");
  await page.keyboard.type("echo $((6*7))x");
  await page.keyboard.press("Backspace");
  await page.keyboard.type("-answer\n");
  await sees(page.getByRole("log"), "42-answer");
  await user.inspect("workload-terminal");
  await user.press("button", "Disconnect");
  await sees(page, "The connection has ended.");

  await visit("llama-chat");
  await sees(facts, scene.image);
  await sees(user.region("Metrics").getByRole("figure", { name: "Memory" }), "MiB at most");
  assert.match(await page.getByRole("link", { name: "Open" }).getAttribute("href"), /^https?:\/\/.*apps\.localhost/);
  await user.inspect("workload");
  await user.ask("Scale");
  await user.fill({ Replicas: "4" });
  await user.confirm();
  await sees(rollout, "Scaling from 2 to 4 replicas: waiting for admission");
  await user.inspect("workload-scale-up");
  await user.ask("Withdraw");
  await user.confirm("Withdraw");
  await rollout.waitFor({ state: "detached" });
  await user.ask("Scale");
  await user.press("checkbox", "Scale automatically");
  await user.fill({ "Fewest replicas": "2", "Most replicas": "3" });
  await user.confirm();
  await sees(facts, "autoscaled from 2 to 3");
  await user.open("Events");
  await sees(user.region("Events"), "Rollout completed");
  assert.doesNotMatch(await user.region("Events").innerText(), /No replica is running/);
  await user.inspect("workload-events");

  await visit("checkout-api");
  const canary = async (Variables) => {
    await rollout.waitFor({ state: "detached" });
    await user.ask("Edit");
    await user.fill({ Variables });
    await user.choose("Rollout", "Canary");
    await user.confirm("Roll out");
    await sees(rollout, "Trying the new version, step 1 of 2");
  };
  const variables = async () => {
    const { id, protonId } = (await api("GET", "workloads?search=checkout-api")).data[0];
    return (await api("GET", `workloads/${id}/protons/${protonId}`)).containers[0].environmentVars.map(
      ({ value }) => value,
    );
  };
  await canary("VERSION=2");
  await sees(rollout.getByRole("row", { name: /^New/ }), "0%");
  await sees(rollout, /^10%$/);
  await user.inspect("workload-rollout");
  await user.ask("Cancel");
  await user.confirm("Cancel the rollout");
  await canary("VERSION=3");
  await sees(rollout, /^10%$/);
  await user.press("button", "Advance");
  await sees(rollout, /^50%$/);
  await user.press("button", "Advance");
  await rollout.waitFor({ state: "detached" });
  assert.deepEqual(await variables(), ["3"]);
  await user.open("History");
  await sees(user.region("History"), "completed");
  await user.inspect("workload-history");
  await user.ask("Roll back");
  await user.confirm("Roll back");
  await health.waitFor();
  await user.open("History");
  await sees(user.row(/Rollback/), "completed");
  assert.deepEqual(await variables(), []);

  await user.ask("Details");
  await user.fill({ Name: "checkout" });
  await user.confirm();
  await user.ask("Stop");
  await user.confirm("Stop");
  await user.hasStatus("stopped");
  await user.press("button", "Start");
  await user.hasStatus("running");
  await user.ask("Delete");
  await user.confirm("Delete");
  await sees(page, "llama-chat");
  assert.equal((await api("GET", "workloads?search=checkout")).totalCount, 0);

  await user.open("lr-sweep");
  await user.open("Tasks");
  await sees(user.region("Tasks"), "1 of 2 succeeded");
  await sees(user.row("Task 1"), "failed");
  await user.inspect("workload-tasks");
  const rerun = page.waitForResponse(/tasks\/rerun/);
  await user.press("button", "Rerun the failed tasks");
  assert.ok((await rerun).ok());
  await user.ask("Run a copy");
  await user.fill({ Command: "true" });
  await user.confirm("Run");
  await sees(page.getByRole("heading", { level: 1 }), "lr-sweep-copy");
  await user.hasStatus("succeeded");
});
