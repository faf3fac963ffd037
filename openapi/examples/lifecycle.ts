// Runs a container, calls it and removes it, with the generated TypeScript types.

import { setTimeout } from "node:timers/promises";
import createClient from "openapi-fetch";
import type { Problem, paths, WorkloadStatus } from "../clients/typescript/berth.js";

const headers = { Authorization: `Bearer ${process.env.BERTH_TOKEN}` };
const berth = createClient<paths>({ baseUrl: process.env.BERTH_URL, headers });

function expect<T>({ data, error }: { data?: T; error?: Problem }): T {
  if (data === undefined) throw new Error(error?.message);
  return data;
}

const container = { primary: true, port: 8080, imageUri: process.env.BERTH_SAMPLE_IMAGE };
const body = {
  name: "from-typescript",
  artifact: { name: "hello", spec: { containerGroups: [{ containers: [container] }] } },
  runtime: { containerGroups: [{ resourceBundles: ["cpu.tiny"] }] },
};
const created = expect(await berth.POST("/api/v2/workloads", { body }));
if (!("id" in created && created.endpoint)) throw new Error("Only a dry run has no id, and only a job no endpoint.");
const it = { params: { path: { workloadId: created.id } } };

async function waitFor(wanted: WorkloadStatus): Promise<void> {
  for (;;) {
    const { status, statusDetails } = expect(await berth.GET("/api/v2/workloads/{workloadId}", it));
    if (status === wanted) return;
    if (status === "errored") throw new Error(statusDetails.summary);
    await setTimeout(500);
  }
}

await waitFor("running");
const answer = await fetch(created.endpoint, { headers });
console.log("TypeScript:", (await answer.text()).trim());

expect(await berth.POST("/api/v2/workloads/{workloadId}/stop", it));
await waitFor("stopped");
await berth.DELETE("/api/v2/workloads/{workloadId}", it);
const gone = await berth.GET("/api/v2/workloads/{workloadId}", it);
console.log("TypeScript:", gone.error?.message);
