"""Runs a container, calls it and removes it, with the generated Python client."""

import os
import time

from berth_client import AuthenticatedClient
from berth_client import models as m
from berth_client.api.workloads import create_workload, delete_workload, get_workload, stop_workload

client = AuthenticatedClient(os.environ["BERTH_URL"], token=os.environ["BERTH_TOKEN"])


def expect[T](kind: type[T], answer: object) -> T:
    if not isinstance(answer, kind):
        raise SystemExit(answer.message if isinstance(answer, m.Problem) else repr(answer))
    return answer


def wait_for(status: m.WorkloadStatus, workload: m.Workload) -> None:
    while workload.status != status:
        if workload.status == "errored":
            raise SystemExit(workload.status_details.summary)
        time.sleep(0.5)
        workload = expect(m.Workload, get_workload.sync(workload.id, client=client))


container = m.Container(primary=True, port=8080, image_uri=os.environ["BERTH_SAMPLE_IMAGE"])
spec = m.ArtifactSpec(container_groups=[m.ContainerGroup(containers=[container])])
body = m.WorkloadInput(
    name="from-python",
    artifact=m.ArtifactInput(name="hello", spec=spec),
    runtime=m.Runtime(container_groups=[m.GroupRuntime(resource_bundles=["cpu.tiny"])]),
)
workload = expect(m.Workload, create_workload.sync(client=client, body=body))
wait_for("running", workload)

answer = client.get_httpx_client().get(expect(str, workload.endpoint)).raise_for_status()
print("Python:", answer.text.strip())

expect(m.Acknowledgement, stop_workload.sync(workload.id, client=client))
wait_for("stopped", workload)
delete_workload.sync(workload.id, client=client)
gone = expect(m.Problem, get_workload.sync(workload.id, client=client))
print("Python:", gone.message)
