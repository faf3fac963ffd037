# An example for each schema of that name.
ApiKeyInput: {name: laptop}
ArtifactInput: &artifact
  name: hello
  spec:
    containerGroups:
      - containers: [{primary: true, port: 8080, imageUri: "registry.example/hello:1"}]
ArtifactPatch: {status: locked}
Bundle: {name: Small, cpu_count: 0.5, memory_mb: 512, use_cases: [workload]}
CloneInput: {name: hello-next}
CredentialInput: {name: database, credentialType: basic, user: app, password: example}
Diagnosis:
  stage: image
  summary: The image registry.example/hello:2 cannot be pulled.
  remedy: Check its name and tag.
  details: {container: primary, image: "registry.example/hello:2"}
DocumentList:
  apiVersion: v1
  kind: List
  items: [{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: any}}]
EnvironmentInput: {name: Python 3.12, imageUri: "registry.example/python:3.12"}
EnvironmentVersionInput: {imageUri: "registry.example/python:3.12.9"}
FeatureFlags: {entitlements: [{name: WORKLOAD_API}]}
FileDeletion: {paths: [notes.txt]}
KeyValueInput: {entityId: 6b2e43a0c1d94f27a85e10b3, entityType: workload, name: stage, value: production}
KeyValuePatch: {value: staging}
OrganizationInput: {name: research, limits: {maxConcurrentWorkloads: 5, maxWorkloadReplicas: 3}}
OrganizationPatch: {limits: {maxConcurrentWorkloads: 10}}
PresetInput:
  description: Two small replicas
  runtime: &runtime
    containerGroups: [{replicaCount: 2, resourceBundles: [cpu.small]}]
Problem: {message: There is no such workload., detail: There is no such workload.}
QuotaUse: {flavor: a100, resource: nvidia.com/gpu, nominalQuota: 4, used: 6, borrowed: 2}
ReplacementInput: {artifactId: 6b2e43a0c1d94f27a85e10b3, strategy: rolling}
Runtime: *runtime
Scheduling: {queue: research, priorityClass: batch, cannotPreempt: true}
SettingsInput: {runtime: *runtime}
SharingUpdate:
  operation: updateRoles
  roles: [{shareRecipientType: user, id: 6b2e43a0c1d94f27a85e10b3, role: READ_WRITE}]
StageApplication: {stageId: 6b2e43a0c1d94f27a85e10b3}
UserInput: {username: rae, role: member}
WorkloadInput: {name: hello, artifact: *artifact, runtime: *runtime}
WorkloadPatch: {description: Greets callers, importance: high}
ScheduleInput:
  name: nightly
  rules: {cron: "30 2 * * *", timeZone: Europe/Berlin}
  workload:
    name: nightly
    artifact:
      name: report
      type: job
      spec: {containerGroups: [{containers: [{primary: true, imageUri: "registry.example/report:1"}]}]}
    runtime: {containerGroups: [{resourceBundles: [cpu.small]}]}
VolumeInput: {name: results, size: 10737418240}
BudgetInput: {queue: research, period: month, terms: {gpuHours: 2000}}
BudgetTerms: {gpuHours: 2000, cost: 5000, whenExhausted: wait}
AdminStop: {reason: It floods the file server.}
IdlePolicy: {warnAfterSeconds: 7200, stopAfterWarningSeconds: 3600}
WebhookPolicy: {allowedAddresses: ["https://hooks.example.com/berth"]}
WebhookInput: {name: on-call, url: "https://hooks.example.com/berth/research", topics: [workload.failed]}
