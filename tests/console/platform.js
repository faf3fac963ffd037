// A platform admin finds and stops another team's work, and sets budgets, policies, bundles and organizations.

import assert from "node:assert/strict";
import { scene, sees } from "./browser.js";
import { asUser } from "./user.js";

await asUser(scene.adminKey, async (user, page, api) => {
  await sees(user.region("Broken").getByRole("row", { name: "checkout-api" }), "research");
  await sees(user.region("Quota"), "1 lent");
  await user.inspect("platform-overview");
  await user.open("checkout-api");
  await user.hasStatus("failing");

  await user.open("Queues");
  await sees(user.region("serving"), "1 lent");
  await user.inspect("platform-queues");
  await user.open("Nodes");
  await sees(user.region("testbed in default").getByRole("listitem"), "research, 2 GPUs");
  await user.inspect("platform-nodes");

  await user.open("Workloads");
  await sees(page, /1 to 25 of 10,00\d/);
  await user.inspect("platform-workloads");
  await user.choose("GPUs", "Holds GPUs");
  await user.row("fine-tune").waitFor({ state: "detached" });
  await user.choose("GPUs", "Idle");
  await sees(page, "No workload matches.");
  await user.choose("GPUs", "Holds GPUs");
  await user.open("llama-chat");
  await sees(user.region("Summary"), "2 GPUs");
  assert.equal(await page.getByRole("link", { name: "Logs" }).count(), 0);
  await user.inspect("platform-workload");
  await user.ask("Stop");
  await user.press("button", "Stop");
  await user.isTold("Reason", "required");
  await user.fill({ Reason: "The node needs a repair." });
  await user.confirm("Stop");
  await user.hasStatus("stopped");
  const [stopped] = (await api("GET", "workloads?search=llama-chat", undefined, process.env.BERTH_TOKEN)).data;
  assert.match(stopped.statusDetails.summary, /needs a repair/);

  await user.open("Usage");
  await user.ask("New budget");
  await user.choose("For", "Queue serving");
  await user.press("button", "Save");
  await user.isTold("GPU-hours", "required");
  await user.fill({ Cost: "5,000" });
  await user.confirm();
  await user.ask("Edit Queue serving, each month");
  await user.fill({ "GPU-hours": "0" });
  await user.confirm();
  await sees(user.row("Queue serving"), "used up");
  await sees(user.row("Queue serving"), "of 5,000.00");
  await user.inspect("platform-usage");
  await user.ask("Delete Queue serving, each month");
  await user.confirm("Delete");

  await user.open("Policies");
  await user.ask("Edit the idle policy");
  await user.fill({
    "Minutes until the warning": "120",
    "Minutes from the warning to the stop": "60",
    "Exempt organizations": "serving",
  });
  await user.confirm();
  await sees(user.region("Idle GPUs"), "after 120 minutes, and stopped 60 minutes later. 1 organization");
  await user.ask("Edit the addresses for webhooks");
  await user.fill({ "Allowed addresses": "https://hooks.example/berth" });
  await user.confirm();
  await sees(user.region("Addresses for webhooks"), "https://hooks.example/berth");
  await user.inspect("platform-policies");

  await user.open("Bundles");
  await user.ask("New bundle");
  await user.fill({ Id: "GPU L4!", CPU: "half", Memory: "0" });
  await user.press("button", "Save");
  await user.isToldEach({
    Id: "letters",
    Name: "required",
    CPU: "number",
    Memory: "more than 0",
  });
  await user.inspect("platform-bundle-form");
  await user.fill({ Id: "cpu.small", Name: "Models", CPU: "500m", Memory: "16Gi", "Other use cases": "customModel" });
  await user.press("checkbox", "Workloads can use it");
  await user.press("button", "Save");
  await user.isTold("Id", "already exists");
  await user.fill({ Id: "cpu.models" });
  await user.confirm();
  await sees(user.row("cpu.models"), "not for workloads");
  await sees(user.row("cpu.models"), "16 GiB");
  await user.ask("Edit gpu");
  await user.fill({ GPUs: "" });
  await user.confirm();
  assert.equal((await api("GET", "mlops/compute/bundles/gpu")).gpuCount, 0);
  await user.inspect("platform-bundles");

  await user.open("Organizations");
  await user.ask("New organization");
  await user.fill({ Name: "  ", "Active workloads": "0" });
  await user.press("button", "Save");
  await user.isTold("Name", "required");
  await user.isTold("Active workloads", "at least 1");
  await user.fill({ Name: "RESEARCH", "Active workloads": "" });
  await user.press("button", "Save");
  await user.isTold("Name", "already exists");
  await user.confirm("Cancel");
  await user.ask("Edit research");
  await user.fill({ "Active workloads": "50" });
  await user.confirm();
  await sees(user.row(/^research/), /\d of 50/);
  await user.ask("Suspend serving");
  await user.confirm("Suspend");
  await sees(user.row(/^serving/), "suspended");
  await user.inspect("platform-organizations");
  await user.open("Users of research");
  await user.ask("Add a user");
  await user.fill({ Username: "priya" });
  await user.confirm();
  await user.ask("New key for priya");
  await user.fill({ Name: "laptop" });
  await user.confirm("Create");
  const account = await api("GET", "account/info", undefined, await (await user.field("The new key")).inputValue());
  assert.deepEqual([account.username, account.orgName], ["priya", "research"]);
});
