"""Takes a workload from creation to deletion through the vendor's Python clients.

It needs a Berth with a worker and a bundle of 50m CPU named "tiny", and in the environment
DATAROBOT_ENDPOINT, DATAROBOT_API_TOKEN (an admin of an empty organization),
AUTH_RESOLUTION_STRATEGY=config and BERTH_TEST_IMAGE.
"""

import hashlib
import os
import time

import requests
from datarobot.errors import ClientError
from datarobot.models import Credential, ResourceBundle
from datarobot_genai.drtools.core.clients.datarobot_workload import WorkloadApiClient

PATIENCE_SECONDS = 180
FIRST_PASSWORD, SECOND_PASSWORD = "first password", "second password"

api = WorkloadApiClient()


def poll(read, accept=bool):
    """The first answer of `read` that is acceptable."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not accept(answer := read()):
        assert time.monotonic() < deadline, f"gave up waiting; the last answer was {answer}"
        time.sleep(0.25)
    return answer


def expect(answer, **fields):
    found = {name: answer[name] for name in fields}
    assert found == fields, f"expected {fields} in {answer}"
    return answer


def refused(status, call, *arguments):
    """The body of the error that the call must raise."""
    try:
        answer = call(*arguments)
    except ClientError as error:
        assert error.status_code == status, error
        assert str(error.json) in str(error), f"the client did not take this for JSON: {error}"
        return error.json
    raise AssertionError(f"expected {status}, got {answer}")


def column(page, field="id"):
    return [item[field] for item in page["data"]]


def artifact_body(name, **fields):
    probe = {"path": "/status/204", "initialDelaySeconds": 0, "periodSeconds": 1}
    container = {"name": "web", "primary": True, "port": 8080, "readinessProbe": probe}
    container |= {"imageUri": os.environ["BERTH_TEST_IMAGE"], **fields}
    return {"name": name, "spec": {"containerGroups": [{"containers": [container]}]}}


def invoke(workload, path=""):
    # Not through the vendor's session, which would retry a 503 and hide it.
    key = {"Authorization": f"Bearer {os.environ['DATAROBOT_API_TOKEN']}"}
    return requests.get(workload["endpoint"] + path, headers=key, timeout=30)


def await_status(workload, status):
    return poll(lambda: api.get_workload(workload["id"]), lambda now: now["status"] == status)


def await_password(workload, password):
    digest = hashlib.sha256(password.encode()).hexdigest()
    poll(lambda: api.list_workload_logs(workload["id"], includes=[digest])["data"])


def await_event(workload, kind, replacement):
    def read():
        events = api.list_workload_events(workload["id"], limit=100)["data"]
        return [event["details"]["replacementId"] for event in events if event["eventType"] == kind]

    poll(read, lambda ids: replacement["id"] in ids)


def await_replacement(workload, status):
    """Waits for that status, or with None until there is no replacement."""

    def read():
        try:
            replacement = api.get_workload_replacement(workload["id"])
        except ClientError as error:
            assert error.status_code == 404, error
            assert status is None, f"the replacement was gone before it read {status}"
            return None
        assert replacement["status"] not in ("failed", "errored"), replacement
        return replacement["status"]

    poll(read, lambda now: now == status)


def read_the_catalog():
    assert "/api/v2/workloads" in api.get_openapi_spec_text()
    listed = [bundle.id for bundle in ResourceBundle.list(use_cases=["workload"], limit=2)]
    assert "tiny" in listed and len(listed) == len(set(listed)), listed
    page = api.list_bundles()
    assert page["count"] == len(page["data"]) > 0, page
    expect(vars(ResourceBundle.get("tiny")), cpu_count=0.05, has_gpu=False, gpu_memory_bytes=0)
    assert refused(404, ResourceBundle.get, "absent")["message"]


def manage_credentials():
    basic = Credential.create_basic("login", "someone", FIRST_PASSWORD)
    s3 = Credential.create_s3("bucket", "key id", "secret key")
    gcp = Credential.create_gcp("project", {"type": "service_account", "private_key": "key"})
    kinds = {each.name: each.credential_type for each in Credential.list()}
    assert kinds == {"login": "basic", "bucket": "s3", "project": "gcp"}, kinds
    assert refused(409, Credential.create_basic, "login", "another", "password")["message"]

    s3.update(name="archive", description="Old data", aws_secret_access_key="rotated")
    expect(vars(Credential.get(s3.credential_id)), name="archive", description="Old data")
    for credential in (s3, gcp):
        credential.delete()
        refused(404, Credential.get, credential.credential_id)
    return basic


def manage_artifacts():
    draft = expect(api.create_artifact(artifact_body("first")), status="draft", version=None)
    first, repository = draft["id"], draft["artifactRepositoryId"]
    expect(api.put_artifact(first, artifact_body("original", port=9000)), name="original")
    expect(api.patch_artifact(first, {"description": "Kept"}), name="original", description="Kept")
    spec = api.get_artifact(first)["spec"]
    expect(spec["containerGroups"][0]["containers"][0], port=9000)
    expect(api.patch_artifact(first, {"spec": spec}), spec=spec)

    expect(api.patch_artifact(first, {"status": "locked"}), status="locked", version=1)
    assert refused(403, api.patch_artifact, first, {"name": "late"})["detail"]
    refused(409, api.delete_artifact, first)
    copy = api.clone_artifact(first, "copy")
    expect(copy, name="copy", status="draft", artifactRepositoryId=repository, spec=spec)
    assert column(api.list_artifacts(repository_id=repository)) == [copy["id"], first]
    assert column(api.list_artifacts(status="locked", artifact_type="service")) == [first]
    assert column(api.list_artifacts(search="copy")) == [copy["id"]]

    assert column(api.list_artifact_repositories(artifact_type="service")) == [repository]
    expect(api.get_artifact_repository(repository), numArtifacts=2, lastVersionNumber=1)
    api.delete_artifact(copy["id"])
    refused(404, api.get_artifact, copy["id"])
    api.delete_artifact_repository(repository)
    refused(404, api.get_artifact, first)

    [fault] = refused(422, api.create_artifact, {"spec": spec})["detail"]
    assert fault["code"] == "missing" and "name" in fault["path"], fault


def run_a_workload(credential):
    variable = {"source": "dr-credential", "name": "PASSWORD", "key": "password"}
    variable["drCredentialId"] = credential.credential_id
    command = ["/bin/sh", "-c", 'printf %s "$PASSWORD" | sha256sum; exec /bin/sample']
    artifact = api.create_artifact(
        artifact_body("server", environmentVars=[variable], entrypoint=command)
    )
    assert FIRST_PASSWORD not in str(artifact)
    runtime = {"containerGroups": [{"resourceBundles": ["tiny"]}]}
    created = api.create_workload({"name": "new", "artifactId": artifact["id"], "runtime": runtime})
    changes = {"name": "greeter", "importance": "high"}
    expect(api.patch_workload(created["id"], changes), **changes)

    workload = expect(await_status(created, "running"), endpoint=created["endpoint"])
    assert column(api.list_workloads(search="greet")) == [workload["id"]]
    refused(409, api.delete_artifact, artifact["id"])
    await_password(workload, FIRST_PASSWORD)
    return workload


def observe(workload):
    workload_id, proton_id = workload["id"], workload["protonId"]
    assert invoke(workload).text.startswith("Hello from")
    assert invoke(workload, "echo/kept").text.startswith("GET /echo/kept ")
    assert invoke(workload, "status/418").status_code == 418
    assert invoke(workload, "echo/dropped").status_code == 200

    def lines(**filters):
        page = api.list_workload_logs(workload_id, includes=["/echo/"], **filters)
        return column(page, "message")

    poll(lines, lambda found: found == ["GET /echo/dropped 200", "GET /echo/kept 200"])
    assert lines(excludes=["dropped"]) == ["GET /echo/kept 200"]
    metrics = poll(
        lambda: api.get_workload_stats(workload_id, proton_id=proton_id)["metrics"],
        lambda now: now["totalRequests"] >= 4,
    )
    expect(metrics, totalRequests=4, userErrors=1, serverErrors=0)

    assert column(api.list_protons(workload_id)) == [proton_id]
    expect(api.get_proton(workload_id, proton_id), role="active", status="running")
    [replica] = poll(lambda: api.get_proton_status_details(workload_id, proton_id))["replicas"]
    expect(replica["containers"][0], status="running", ready=True, restartCount=0)
    assert workload["artifactId"] in column(api.get_workload_related(workload_id))


def scale(workload):
    runtime = api.get_workload_settings(workload["id"])["runtime"]
    expect(runtime["containerGroups"][0], replicaCount=1)["replicaCount"] = 2
    expect(api.update_workload_settings(workload["id"], runtime), workloadId=workload["id"])
    await_replacement(workload, None)
    runtime = api.get_workload_settings(workload["id"])["runtime"]
    expect(runtime["containerGroups"][0], replicaCount=2)
    proton_id = await_status(workload, "running")["protonId"]
    poll(
        lambda: api.get_proton_status_details(workload["id"], proton_id),
        lambda details: details and len(details["replicas"]) == 2,
    )


def replace(workload, credential):
    credential.update(password=SECOND_PASSWORD)
    successor = api.clone_artifact(workload["artifactId"], "successor")["id"]
    body = {"artifactId": successor, "strategy": "rolling"}
    replacement = api.create_workload_replacement(workload["id"], body)
    expect(replacement, candidateArtifactId=successor)
    await_replacement(workload, "completed")
    [candidate] = replacement["candidateProtonIds"]
    expect(api.get_workload(workload["id"]), artifactId=successor, protonId=candidate)
    assert invoke(workload).status_code == 200
    await_replacement(workload, None)
    await_event(workload, "Replacement Completed", replacement)
    await_password(workload, SECOND_PASSWORD)
    assert replacement["id"] in column(api.list_workload_history(workload["id"]))


def cancel_a_replacement(workload):
    before = api.get_workload(workload["id"])
    rejected = api.clone_artifact(before["artifactId"], "rejected")["id"]
    body = {"artifactId": rejected, "strategy": "rolling", "config": {"warmupDurationMinutes": 30}}
    replacement = api.create_workload_replacement(workload["id"], body)
    await_replacement(workload, "staged")
    refused(409, api.create_workload_replacement, workload["id"], body)
    api.delete_workload_replacement(workload["id"])
    await_event(workload, "Replacement Cancelled", replacement)
    await_replacement(workload, None)
    unchanged = {field: before[field] for field in ("status", "artifactId", "protonId")}
    expect(api.get_workload(workload["id"]), **unchanged)
    assert invoke(workload).status_code == 200


def promote(workload):
    before = api.get_workload(workload["id"])
    entries = api.list_workload_history(workload["id"])["totalCount"]
    promoted = expect(api.promote_workload_artifact(workload["id"]), protonId=before["protonId"])
    expect(promoted["artifact"], id=before["artifactId"], status="locked", version=1)
    expect(api.list_workload_history(workload["id"]), totalCount=entries + 1)
    refused(422, api.promote_workload_artifact, workload["id"])


def stop_and_start(workload):
    expect(api.stop_workload(workload["id"]), workloadId=workload["id"])
    await_status(workload, "stopped")
    assert invoke(workload).status_code == 503
    expect(api.start_workload(workload["id"]), workloadId=workload["id"])
    await_status(workload, "running")
    assert invoke(workload).status_code == 200


def delete_everything(workload, credential):
    api.delete_workload(workload["id"])
    assert refused(404, api.get_workload, workload["id"])["detail"]
    api.delete_artifact_repository(workload["artifact"]["artifactRepositoryId"])
    credential.delete()
    for page in (api.list_workloads(), api.list_artifacts(), api.list_artifact_repositories()):
        expect(page, totalCount=0, data=[])
    assert Credential.list() == []


def main():
    if not __debug__:
        raise SystemExit("assertions are switched off")
    # Without both, the clients would call the vendor's own service.
    for name in ("DATAROBOT_ENDPOINT", "DATAROBOT_API_TOKEN"):
        assert os.environ.get(name), f"{name} is not set"
    os.environ["DATAROBOT_API_CONSUMER_TRACKING_ENABLED"] = "false"

    read_the_catalog()
    credential = manage_credentials()
    manage_artifacts()
    workload = run_a_workload(credential)
    observe(workload)
    scale(workload)
    replace(workload, credential)
    cancel_a_replacement(workload)
    promote(workload)
    stop_and_start(workload)
    delete_everything(workload, credential)


if __name__ == "__main__":
    main()
