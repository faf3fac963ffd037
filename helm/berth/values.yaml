# docs/helm.md explains these. `./dev images REGISTRY` builds both images and prints their values.
image:
  repository: berth
  tag: "" # the chart's appVersion by default
  pullPolicy: IfNotPresent
imagePullSecrets: [] # [{name: ...}], for Berth's own pods

# Install only the service accounts and their permissions. Use this for an additional cluster, or when
# Berth itself runs elsewhere.
accountsOnly: false

# The existing namespaces to which organizations are bound. Berth gets its permissions in each; see docs/permissions.md.
boundNamespaces: []
# The namespace of the DCGM exporter. Berth needs it only where it reaches pods through port-forwards.
gpuExporterNamespace: ""

# The name of your own Secret, to use instead of the one that the chart creates. Each entry becomes an
# environment variable: BERTH_ENCRYPTION_KEYS, BERTH_FIRST_ADMIN_KEY, and any other secret setting.
existingSecret: ""

database:
  url: "" # postgres://user:password@host/berth?sslmode=verify-full
  existingSecret: "" # or a Secret that holds that URL
  existingSecretKey: url
  maxConnections: 100 # its max_connections, less what other clients use; the pools and the autoscalers are fitted to it

# Certificates that Berth's processes trust beside the public ones: for Postgres, the OIDC provider, the registry and the object store.
privateCa:
  certificates: "" # PEM text
  existingConfigMap: "" # or a ConfigMap or a Secret that has them under this key
  existingSecret: ""
  key: ca.crt

# Runs a single Postgres instance with no backups. Use it only to try Berth out.
postgres:
  enabled: false
  image: postgres:18
  storage: 8Gi
  storageClass: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}

api:
  replicaCount: 2 # used only if autoscaling is off
  autoscaling:
    enabled: true
    minReplicas: 2
    # maxReplicas: 10 # by default as many as database.maxConnections allows, up to 10
    targetCPUUtilizationPercentage: 100
  resources:
    requests: {cpu: 250m, memory: 128Mi}
    limits: {memory: 512Mi}
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}
  podLabels: {}
  serviceAccount: # the gateway uses it too
    annotations: {}

# The address at which browsers reach Berth and sign in. With an Ingress and no consoleHost, it defaults to https://<ingress.host>.
publicUrl: ""

# Gives each service a host name below this domain, such as apps.example.com. It also turns `gateway` on.
workloadDomain: ""

# Pods that serve only the gateway, and scale apart from the API.
gateway:
  enabled: false
  replicaCount: 2 # used only if autoscaling is off
  autoscaling:
    enabled: true
    minReplicas: 2
    # maxReplicas: 10 # by default as many as database.maxConnections allows, up to 10
    targetCPUUtilizationPercentage: 100
  resources:
    requests: {cpu: 250m, memory: 128Mi}
    limits: {memory: 1Gi}
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}
  podLabels: {}
  service:
    type: ClusterIP
    annotations: {}

taskWorkers:
  enabled: true
  replicaCount: 2
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}
  podLabels: {}
  serviceAccount:
    annotations: {}

maxConcurrentReconciles: 10
kubernetesClientConfigQPS: 150
kubernetesClientConfigBurst: 250

workloads:
  maxContainersPerGroup: 10
  maxCredentialsPerContainer: 10

# Bundles (each value is a list or JSON text), and the nodes of each GPU type; see docs/administration.md.
LRS_CPU_CONTAINER_SIZES: []
LRS_GPU_CONTAINER_SIZES: []
nodeGroups: {}

builds:
  registry: "" # registry.example/team; without it, builds are off
  insecure: false
  builderImage: ""
  # Each login is user:password. The pull login is given to tenants' namespaces, so it should only be able to read.
  pushLogin: ""
  pullLogin: ""
  existingSecret: "" # or a Secret with the keys pushLogin and pullLogin

oidc: # see docs/sign-in.md
  issuer: ""
  audience: ""
  clientId: "" # lets browsers sign in; put any secret in a Secret, as BERTH_OIDC_CLIENT_SECRET
  scopes: openid profile email
  usernameClaim: preferred_username
  organizationClaim: organization
  organizationMap: {} # maps a value of that claim, such as a group's id, to an organization and a role
  rolesClaim: roles
  adminRole: admin
  platformAdminRole: ""
  # maxSignInAgeDays: 30

rateLimit: # applies to each API key on each API replica; set perSecond to 0 for no limit
  perSecond: 200
  burst: 400

otlpEndpoint: "" # a collector that takes OTLP over HTTP, for Berth's own traces

# Any other key of docs/configuration.md. These override the values above, and are stored in a ConfigMap.
settings: {}

# For the pods of the API, the gateway and the workers.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
sidecars: [] # containers, such as a database's proxy
podSecurityContext: {} # overrides single fields; on OpenShift, the chart sets no ids

commonLabels: {} # for every object and pod of the chart

service:
  type: ClusterIP
  port: 80
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecretName: ""
  workloadTlsSecretName: "" # a wildcard certificate for workloadDomain
  annotations: {} # these add to, or override, defaults that allow large uploads and long answers

httpRoute:
  parentRefs: [] # the Gateway API gateways that serve workloadDomain, as [{name: ..., namespace: ...}]

networkPolicy:
  enabled: true
  apiFrom: [] # the NetworkPolicy peers that may reach the API; an empty list allows all
  metricsFrom: # who may read metrics; by default, every namespace except the organizations'
    - namespaceSelector:
        matchExpressions: [{key: app.kubernetes.io/managed-by, operator: NotIn, values: [berth]}]

podDisruptionBudget:
  enabled: true

# A PodMonitor and alert rules. They need the Prometheus operator.
monitoring:
  enabled: false
  labels: {}
