"""Helps Schemathesis reach resources that exist, and reports which operations it got to succeed."""

import atexit
import itertools
import json
import os
import re
from pathlib import Path

import schemathesis
import yaml

# Without the key in use, its user or their organization, every later answer would be 401. Without
# the bundle that the examples name, no workload could be created.
PROTECTED_IDS = [*os.environ["BERTH_OWN_IDS"].split(), "cpu.small"]
UNKNOWN_ID = "0" * 24
# The ids of a workload and of its parts, by the name of their path parameter.
EXISTING_IDS = json.loads(os.environ["BERTH_EXISTING_IDS"])
ID_FIELDS = {"Credential": "credentialId", "NewVersion": "catalogId", "SourceStage": "stageId"}

DOCUMENT = yaml.load(Path("openapi/openapi.yaml").read_text(), yaml.CSafeLoader)
serial_numbers = itertools.count()
succeeded = set()


def example_for(operation):
    content = operation.definition.raw.get("requestBody", {}).get("content", {})
    name = content.get("application/json", {}).get("schema", {}).get("$ref", "").split("/")[-1]
    return DOCUMENT["components"]["schemas"].get(name, {}).get("examples", [None])[0]


@schemathesis.hook
def before_load_schema(_context, document):
    add_links(document["paths"])
    describe_events(document["paths"])


def describe_events(paths):
    """The document describes a whole stream, as text. Schemathesis applies that to each event."""
    data = {"contentMediaType": "application/json", "contentSchema": {"type": "object"}}
    for operations in paths.values():
        content = operations.get("get", {}).get("responses", {}).get("200", {}).get("content", {})
        if "text/event-stream" in content:
            content["text/event-stream"]["schema"] = {
                "type": "object",
                "properties": {"data": data},
            }


def add_links(paths):
    """Links each create to the operations on its result. Inferred links would miss workloads."""
    for collection, operations in paths.items():
        created = operations.get("post", {}).get("responses", {}).get("201")
        if not created:
            continue
        schema = created["content"]["application/json"]["schema"]["$ref"].split("/")[-1]
        field = ID_FIELDS.get(schema, "id")
        inherited = {name: f"$request.path.{name}" for name in re.findall(r"{(\w+)}", collection)}
        for path, targets in paths.items():
            if own := re.match(re.escape(collection) + r"/{(\w+)}", path):
                for target in targets.values():
                    link(created, target, {**inherited, own[1]: f"$response.body#/{field}"})
        # Schemathesis starts no sequence with a create whose body may name other resources,
        # so a list leads to it.
        if "get" in operations and not inherited:
            link(operations["get"]["responses"]["200"], operations["post"], {})


def link(response, target, parameters):
    name = target["operationId"]
    response.setdefault("links", {})[name] = {"operationId": name, "parameters": parameters}


@schemathesis.hook
def before_call(_context, case, _kwargs):
    protect(case)
    if case.meta.phase.name != "stateful":
        aim_at_existing(case)
    elif "201" in case.operation.definition.raw["responses"]:
        make_valid(case)


def protect(case):
    if case.method.upper() in ("DELETE", "PATCH", "PUT"):
        for name, value in (case.path_parameters or {}).items():
            if value in PROTECTED_IDS:
                case.path_parameters[name] = UNKNOWN_ID


def aim_at_existing(case):
    """A single request with a random id would only ever get 404."""
    for name, value in (case.path_parameters or {}).items():
        deletes_it = case.method.upper() == "DELETE" and case.path.endswith(f"{{{name}}}")
        if name in EXISTING_IDS and re.fullmatch("[0-9a-f]{24}", str(value)) and not deletes_it:
            case.path_parameters[name] = EXISTING_IDS[name]


def make_valid(case):
    # A random workload is hardly ever valid, so a create in a sequence sends the document's
    # example. Its name and its Idempotency-Key never repeat, because the phase ends when a
    # repeated sequence takes another course.
    unique = f"name-{next(serial_numbers)}"
    if example := example_for(case.operation):
        case.body = {
            key: unique if key in ("name", "username") else value for key, value in example.items()
        }
    if "Idempotency-Key" in (case.headers or {}):
        case.headers["Idempotency-Key"] = unique


@schemathesis.hook
def after_call(_context, case, response):
    if case.meta.phase.name == "stateful" and response.status_code < 300:
        succeeded.add(case.operation.definition.raw["operationId"])


@atexit.register
def report():
    print("Succeeded in sequences:", *sorted(succeeded))
