// A team's admin uses the overview, the list, the queues, usage and the team's own page.

import assert from "node:assert/strict";
import { scene, sees } from "./browser.js";
import { asUser, downloaded, HOSTILE } from "./user.js";

await asUser(process.env.BERTH_TOKEN, async (user, page, api) => {
  await sees(page.getByRole("banner"), "boss · research");
  await sees(user.region("Broken").getByRole("row", { name: "checkout-api" }), "failing");
  await sees(user.region("Broken"), HOSTILE);
  await sees(user.region("Waiting"), "fine-tune");
  await sees(user.region("Quota"), "2 used of 1 owned, 1 borrowed");
  await sees(user.region("Budgets"), "GPU-hours");
  assert.equal(await page.getByRole("link", { name: "Organizations" }).count(), 0);
  await user.inspect("overview");

  await user.open("Workloads");
  await sees(page, /1 to 25 of 10,00\d/);
  await sees(user.row("checkout-api"), "failing");
  await user.inspect("workloads");
  await user.press("button", "Next");
  await sees(page, "26 to 50 of");
  await user.fill({ Search: " experiment-999 " });
  await sees(user.row("experiment-9990"), "ann");
  await user.press("button", "Name");
  await sees(page.getByRole("row").nth(1), /^experiment-999$/);
  await page.reload();
  await sees(page.getByRole("row").nth(1), /^experiment-999$/);
  await page.goBack();
  await page.goBack();
  await sees(page, "26 to 50 of");
  assert.equal(await (await user.field("Search")).inputValue(), "");

  await user.fill({ Tag: "project=llama" });
  await sees(user.row("llama-chat"), "project=llama");
  await user.choose("Status", "Waiting");
  await user.row("llama-chat").waitFor({ state: "detached" });
  await sees(user.row("fine-tune"), "Waits for quota");
  await user.choose("Owner", "ann");
  await user.open("Clear the filters");
  await user.fill({ Search: "experiment-1000" });
  await user.row("experiment-10000").waitFor();
  await user.press("checkbox", "Select all on this page");
  await user.ask("Stop");
  await user.confirm("Stop");
  await sees(page, "Stopped 2 workloads.");
  await user.press("checkbox", "Select all on this page");
  await user.ask("Delete");
  await sees(user.dialog, "Delete 2 workloads?");
  await user.confirm("Delete");
  await sees(page, "No workload matches.");

  await user.open("New workload");
  await user.fill({ Port: "0", Command: "echo 'open", Variables: "no value" });
  await user.press("button", "Check");
  await user.isToldEach({
    Name: "required",
    Image: "required",
    Port: "at least 1",
    Command: "quote",
    Variables: "Line 1",
  });
  await user.fill({
    Name: "greeter",
    Image: scene.image,
    Port: "8080",
    Command: "",
    Variables: '# from .env\nexport GREETING="a b"',
    Replicas: "3",
  });
  await user.choose("Bundle", "gpu");
  await user.press("button", "Check");
  await sees(user.region("Verdict"), "It would wait.");
  await user.inspect("new-workload");
  await user.choose("Bundle", "tiny");
  await user.fill({ Replicas: "1" });
  await user.press("button", "Check");
  await sees(user.region("Verdict"), "It would start now.");
  assert.equal((await api("GET", "workloads?search=greeter")).totalCount, 0);
  await user.press("button", "Create");
  await user.hasStatus("running");
  const [{ artifactId }] = (await api("GET", "workloads?search=greeter")).data;
  const [container] = (await api("GET", `artifacts/${artifactId}`)).spec.containerGroups[0].containers;
  assert.equal(container.environmentVars[0].value, "a b");

  await user.open("Queues");
  await sees(user.region("research").getByRole("row", { name: "llama-chat" }), "2 GPUs");
  await sees(user.region("research").getByRole("row", { name: "fine-tune" }), /gpu/i);
  await sees(user.region("Cohort all"), "2 used of 3");
  await user.inspect("queues");

  await user.open("Usage");
  await user.choose("Period", "12 months");
  await sees(user.region("By user"), "ann");
  await sees(user.region("Breakdown"), "experiment-1");
  await user.inspect("usage");
  await user.choose("Group by", "Tag");
  await user.fill({ "Tag's name": "project" });
  await sees(user.region("Breakdown"), "llama");
  assert.match(await downloaded(page, () => user.press("button", "Download CSV")), /,cost,.*\n(.*\n)*.*,llama,/);

  await user.open("Team");
  await sees(user.row("ann"), "Member");
  await user.inspect("team-users");
  await user.open("Keys");
  await user.ask("New key");
  await user.fill({ Name: "dashboard", "Days until it expires": "30" });
  await user.press("checkbox", "It can only read");
  await user.confirm("Create");
  await api("GET", "version", undefined, await (await user.field("The new key")).inputValue());
  await user.confirm("Done");
  await sees(user.row("dashboard"), "Read");
  await user.inspect("team-keys");
  await user.ask("Revoke dashboard");
  await user.confirm("Revoke");
  await user.row("dashboard").waitFor({ state: "detached" });

  await user.open("Credentials");
  await user.ask("New credential");
  await user.choose("Type", "Registry login");
  await user.fill({ Name: "registry", Server: "not a host", User: "robot", Password: "s3cret" });
  await user.press("button", "Save");
  await user.isTold("Server", "registry's address");
  await user.fill({ Server: "registry.example" });
  await user.confirm();
  await user.ask("Edit registry");
  await user.fill({ Name: "team-registry", Password: "newer" });
  await user.confirm();
  await sees(user.row("team-registry"), "Registry login");
  await user.inspect("team-credentials");

  await user.open("Volumes");
  await user.ask("New volume");
  await user.fill({ Name: "datasets", Size: "1Gi" });
  await user.confirm("Create");
  await sees(user.row("datasets"), "1 GiB");
  await user.inspect("team-volumes");

  await user.open("Webhooks");
  await user.ask("New webhook");
  await user.fill({ Name: "on-call", Address: `${scene.allowedAddress}-elsewhere` });
  await user.press("button", "Create");
  await user.isTold("Address", "not an allowed address");
  await user.fill({ Address: scene.allowedAddress });
  await user.confirm("Create");
  assert.match(await (await user.field("The signing secret")).inputValue(), /^whsec_/);
  await user.confirm("Done");
  await user.inspect("team-webhooks");
  await user.press("button", "Test on-call");
  await sees(user.region("Deliveries"), "delivered");

  await user.open("Audit trail");
  await sees(user.row("Webhook on-call"), "boss");
  await user.inspect("team-audit");

  await user.open("Sharing");
  await user.row("checkout-api").waitFor();
  await user.fill({ "Find a workload": "greeter" });
  await user.row("checkout-api").waitFor({ state: "detached" });
  await user.inspect("team-sharing");
  await user.open("greeter");
  await user.ask("Share");
  await user.choose("User", "ann");
  await user.confirm();
  await sees(user.row(/^ann/), "Editor");
  await user.inspect("workload-sharing");
  await user.ask("Share");
  await user.choose("User", "ann");
  await user.choose("Role", "Reader");
  await user.press("button", "Save");
  await sees(user.dialog, "Save again to replace that.");
  await user.confirm();
  await sees(user.row(/^ann/), "Reader");

  const web = { name: "web", primary: true, imageUri: scene.image, port: 8080 };
  await api("POST", "workloads", {
    name: "own-size",
    artifact: { name: "own-size", spec: { containerGroups: [{ containers: [web] }] } },
    runtime: {
      containerGroups: [{ containers: [{ name: "web", resourceAllocation: { cpu: 0.03, memory: "48Mi" } }] }],
    },
  });
  await user.open("Workloads");
  await sees(user.row("own-size"), "0.03 CPU · 48 MiB");

  await page.goto("/api/v2/docs");
  await sees(page, "Create and start a workload");
});
