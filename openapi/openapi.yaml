openapi: 3.1.0
info:
  title: Berth
  description: |-
    Runs containers for many tenants on Kubernetes.

    Every path works with and without a trailing slash. Each workload also has an `endpoint`, `/api/v2/endpoints/workloads/{workloadId}/`, below which any method and path goes to one of its ready replicas.

    An operation that does not list `If-Match` refuses that header with 400.
  version: 0.1.0
servers:
- url: /
paths:
  /api/v2/account/apiKeys:
    get:
      tags:
      - Account
      summary: List the caller's API keys
      operationId: listOwnApiKeys
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ApiKeyPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is a workload.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Account
      summary: Issue an API key to the caller
      operationId: createOwnApiKey
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ApiKeyInput'
        required: true
      responses:
        '201':
          description: The key and its secret, which is shown only this once.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/IssuedApiKey'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The caller has 100 keys.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/account/apiKeys/{keyId}:
    delete:
      tags:
      - Account
      summary: Revoke one of the caller's API keys
      operationId: revokeOwnApiKey
      parameters:
      - name: keyId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ApiKeyId'
      responses:
        '204':
          description: Neither the API nor the gateway accepts the key any more.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/account/info:
    get:
      tags:
      - Account
      summary: Read who the caller is
      operationId: getAccountInfo
      responses:
        '200':
          description: The caller and their organization's limits.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccountInfo'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/budgets:
    post:
      tags:
      - Administration
      summary: Create a budget
      description: What has already been spent in the present period counts against it.
      operationId: createBudget
      parameters:
      - name: Idempotency-Key
        in: header
        description: Sent again with the same body and API key within 24 hours, it gives what the first request made.
        required: false
        schema:
          type:
          - string
          - 'null'
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BudgetInput'
        required: true
      responses:
        '201':
          description: The budget.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SpendingBudget'
        '400':
          description: The Idempotency-Key is malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The organization or the queue already has a budget for this kind of period.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/budgets/{budgetId}:
    get:
      tags:
      - Administration
      summary: Read a budget
      operationId: getBudget
      parameters:
      - name: budgetId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/BudgetId'
      responses:
        '200':
          description: The budget.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SpendingBudget'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Administration
      summary: Delete a budget
      operationId: deleteBudget
      parameters:
      - name: budgetId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/BudgetId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '204':
          description: The budget is deleted, and the work that waited for it may start.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/budgets/{budgetId}/terms:
    put:
      tags:
      - Administration
      summary: Replace a budget's terms
      operationId: putBudgetTerms
      parameters:
      - name: budgetId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/BudgetId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BudgetTerms'
        required: true
      responses:
        '200':
          description: The budget.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SpendingBudget'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/bundles:
    get:
      tags:
      - Administration
      summary: List bundles in the configuration format
      operationId: listBundleDefinitions
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: All bundles, unless `limit` is given.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BundlePage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/bundles/{bundleId}:
    get:
      tags:
      - Administration
      summary: Read a bundle in the configuration format
      operationId: getBundleDefinition
      parameters:
      - name: bundleId
        in: path
        description: The bundle's id, such as `cpu.small`.
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The bundle.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Bundle'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    put:
      tags:
      - Administration
      summary: Create or replace a bundle
      description: The change applies at once to new workloads. Existing workloads keep their size.
      operationId: putBundleDefinition
      parameters:
      - name: bundleId
        in: path
        description: The bundle's id, such as `cpu.small`.
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      - name: If-None-Match
        in: header
        description: With `*`, the answer is 412 if the bundle exists.
        required: false
        schema:
          type:
          - string
          - 'null'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Bundle'
        required: true
      responses:
        '200':
          description: The bundle.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Bundle'
        '400':
          description: If-None-Match is not `*`.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is not a platform admin, or an environment variable sets the bundle.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Administration
      summary: Remove a bundle
      description: Workloads that use it keep their size, and can still be stopped and started.
      operationId: deleteBundleDefinition
      parameters:
      - name: bundleId
        in: path
        description: The bundle's id, such as `cpu.small`.
        required: true
        schema:
          type: string
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '204':
          description: The bundle is removed.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is not a platform admin, or an environment variable sets the bundle.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/clusters:
    get:
      tags:
      - Administration
      summary: List clusters
      description: To register or remove a cluster, apply or delete a `Cluster` document at `/admin/config`.
      operationId: listClusters
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, by name.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ClusterPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/clusters/{name}:
    get:
      tags:
      - Administration
      summary: Read a cluster
      operationId: getCluster
      parameters:
      - name: name
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ClusterName'
      responses:
        '200':
          description: The cluster.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Cluster'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/clusters/{name}/cordon:
    post:
      tags:
      - Administration
      summary: Cordon a cluster
      description: The cluster gets no new work. Its running workloads stay.
      operationId: cordonCluster
      parameters:
      - name: name
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ClusterName'
      responses:
        '200':
          description: The cluster.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Cluster'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/clusters/{name}/drain:
    post:
      tags:
      - Administration
      summary: Drain a cluster
      description: The cluster gets no new work, and its running workloads are evicted and requeued.
      operationId: drainCluster
      parameters:
      - name: name
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ClusterName'
      responses:
        '200':
          description: The cluster.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Cluster'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/clusters/{name}/uncordon:
    post:
      tags:
      - Administration
      summary: Uncordon a cluster
      description: The cluster gets new work again. Workloads that left it do not move back automatically.
      operationId: uncordonCluster
      parameters:
      - name: name
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ClusterName'
      responses:
        '200':
          description: The cluster.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Cluster'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/config:
    get:
      tags:
      - Administration
      summary: Export the configuration
      description: |-
        The documents use the newest API version, with defaults filled in. They can be applied
        unchanged.
      operationId: exportConfig
      parameters:
      - name: format
        in: query
        description: The response format. Defaults to `json`, unless `Accept` names YAML.
        required: false
        schema:
          type: string
          enum:
          - json
          - yaml
      responses:
        '200':
          description: Every document.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DocumentList'
            application/yaml:
              schema:
                $ref: '#/components/schemas/DocumentList'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Administration
      summary: Apply configuration documents
      description: |-
        Applies Kueue's manifests, ResourceQuotas, LimitRanges and Berth's own kinds, all or nothing.
        The body is YAML documents, a JSON array, or a `List`. Each document replaces the one with the
        same kind and name, and all others are kept. Lowering a quota evicts no workload. A `Namespace`
        creates the organization of its name. Kinds that are meant for other programs are skipped and listed.
      operationId: applyConfig
      parameters:
      - name: dryRun
        in: query
        description: Check everything and say what would happen, but change nothing.
        required: false
        schema:
          type: boolean
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DocumentList'
          application/yaml:
            schema:
              type: string
        required: true
      responses:
        '200':
          description: What changed, or would change in a dry run.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ConfigChanges'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: A cluster is already registered, or a change would cut workloads off from their cluster.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 8 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/config/{kind}/{name}:
    get:
      tags:
      - Administration
      summary: Read a configuration document
      operationId: getConfigDocument
      parameters:
      - name: kind
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/DocumentKind'
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: namespace
        in: query
        description: For a document that belongs to an organization, the organization's name or namespace.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The document.
          content:
            application/json:
              schema:
                type: object
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Administration
      summary: Delete a configuration document
      operationId: deleteConfigDocument
      parameters:
      - name: kind
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/DocumentKind'
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: namespace
        in: query
        description: For a document that belongs to an organization, the organization's name or namespace.
        required: false
        schema:
          type: string
      responses:
        '204':
          description: The document is deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: Workloads use the document, or other documents refer to it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/executionEnvironments:
    post:
      tags:
      - Administration
      summary: Register an execution environment
      operationId: createExecutionEnvironment
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EnvironmentInput'
        required: true
      responses:
        '201':
          description: The environment.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExecutionEnvironment'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The name is taken.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/executionEnvironments/{environmentId}:
    delete:
      tags:
      - Administration
      summary: Delete an execution environment
      description: |-
        Images that were built on it stay. A draft that names it must name another before its next change or build,
        and an artifact that names it cannot be cloned.
      operationId: deleteExecutionEnvironment
      parameters:
      - name: environmentId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/EnvironmentId'
      responses:
        '204':
          description: The environment is deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/executionEnvironments/{environmentId}/versions:
    post:
      tags:
      - Administration
      summary: Add a version to an execution environment
      description: Artifacts that name an earlier version keep it.
      operationId: addExecutionEnvironmentVersion
      parameters:
      - name: environmentId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/EnvironmentId'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EnvironmentVersionInput'
        required: true
      responses:
        '201':
          description: The environment.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExecutionEnvironment'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/nodes:
    get:
      tags:
      - Administration
      summary: List nodes
      description: Each node of each cluster comes with its use, and with the workloads that hold it.
      operationId: listNodes
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, by cluster and name.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NodePage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/organizations:
    get:
      tags:
      - Administration
      summary: List organizations
      operationId: listOrganizations
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OrganizationPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Administration
      summary: Create an organization
      operationId: createOrganization
      parameters:
      - name: Idempotency-Key
        in: header
        description: Sent again with the same body and API key within 24 hours, it gives what the first request made.
        required: false
        schema:
          type:
          - string
          - 'null'
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OrganizationInput'
        required: true
      responses:
        '201':
          description: The organization.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Organization'
        '400':
          description: The Idempotency-Key is malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The name or the namespace is taken.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/organizations/{organizationId}:
    get:
      tags:
      - Administration
      summary: Read an organization
      operationId: getOrganization
      parameters:
      - name: organizationId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/OrganizationId'
      responses:
        '200':
          description: The organization.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Organization'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Administration
      summary: Delete an organization
      description: Its users, their keys and its namespace are deleted too.
      operationId: deleteOrganization
      parameters:
      - name: organizationId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/OrganizationId'
      - name: cascade
        in: query
        description: |-
          Also delete everything that the organization owns, including the volume claims in its
          namespace.
        required: false
        schema:
          type: boolean
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '204':
          description: The organization is deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The organization is not empty, has volume claims in its namespace, or is the caller's own.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    patch:
      tags:
      - Administration
      summary: Change an organization
      description: A new limit applies from the next request. Lowering a limit stops no running workload.
      operationId: updateOrganization
      parameters:
      - name: organizationId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/OrganizationId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OrganizationPatch'
        required: true
      responses:
        '200':
          description: The organization.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Organization'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The name is taken.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/organizations/{organizationId}/users:
    get:
      tags:
      - Administration
      summary: List an organization's users
      operationId: listUsers
      parameters:
      - name: organizationId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/OrganizationId'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UserPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Administration
      summary: Add a user to an organization
      operationId: createUser
      parameters:
      - name: organizationId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/OrganizationId'
      - name: Idempotency-Key
        in: header
        description: Sent again with the same body and API key within 24 hours, it gives what the first request made.
        required: false
        schema:
          type:
          - string
          - 'null'
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UserInput'
        required: true
      responses:
        '201':
          description: The user.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
        '400':
          description: The Idempotency-Key is malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The username is taken.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/policies/idle:
    get:
      tags:
      - Administration
      summary: Read the policy for idle holders of GPUs
      operationId: getIdlePolicy
      responses:
        '200':
          description: The policy.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/IdlePolicy'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    put:
      tags:
      - Administration
      summary: Replace the policy for idle holders of GPUs
      operationId: putIdlePolicy
      parameters:
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/IdlePolicy'
        required: true
      responses:
        '200':
          description: The policy.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/IdlePolicy'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/policies/webhooks:
    get:
      tags:
      - Administration
      summary: Read the addresses that webhooks may call
      operationId: getWebhookPolicy
      responses:
        '200':
          description: The policy.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookPolicy'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    put:
      tags:
      - Administration
      summary: Replace the addresses that webhooks may call
      description: A webhook whose address is no longer allowed stays, but its deliveries fail.
      operationId: putWebhookPolicy
      parameters:
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WebhookPolicy'
        required: true
      responses:
        '200':
          description: The policy.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookPolicy'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/unknownObjects:
    get:
      tags:
      - Administration
      summary: List unknown objects
      description: |-
        These are Kubernetes objects of this install whose workload, build or organization the database does
        not know, as after a restore or a failover. Berth does not delete them by itself.
      operationId: listUnknownObjects
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, by kind and id.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UnknownObjectPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/unknownObjects/{ownerId}:
    delete:
      tags:
      - Administration
      summary: Delete an unknown object
      description: |-
        The workers delete the objects with this id in every cluster. The entry stays in the list until
        they are gone.
      operationId: deleteUnknownObject
      parameters:
      - name: ownerId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/OwnerId'
      - name: cascade
        in: query
        description: Delete an organization's namespace even if it has volume claims.
        required: false
        schema:
          type: boolean
      responses:
        '202':
          description: The object will be deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The object is a namespace with volume claims.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/users/{userId}:
    get:
      tags:
      - Administration
      summary: Read a user
      operationId: getUser
      parameters:
      - name: userId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/UserId'
      responses:
        '200':
          description: The user.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Administration
      summary: Delete a user
      description: |-
        The user's keys stop working at once. Their workloads keep running, and pass to the
        organization's admins.
      operationId: deleteUser
      parameters:
      - name: userId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/UserId'
      responses:
        '204':
          description: The user is deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: Callers cannot delete themselves.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/users/{userId}/apiKeys:
    get:
      tags:
      - Administration
      summary: List a user's API keys
      operationId: listApiKeys
      parameters:
      - name: userId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/UserId'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ApiKeyPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Administration
      summary: Issue an API key to a user
      operationId: createApiKey
      parameters:
      - name: userId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/UserId'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ApiKeyInput'
        required: true
      responses:
        '201':
          description: The key and its secret, which is shown only this once.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/IssuedApiKey'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The user has 100 keys.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/users/{userId}/apiKeys/{keyId}:
    get:
      tags:
      - Administration
      summary: Read an API key
      operationId: getApiKey
      parameters:
      - name: userId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/UserId'
      - name: keyId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ApiKeyId'
      responses:
        '200':
          description: The key, without its secret.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ApiKey'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Administration
      summary: Revoke an API key
      operationId: revokeApiKey
      parameters:
      - name: userId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/UserId'
      - name: keyId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ApiKeyId'
      responses:
        '204':
          description: Neither the API nor the gateway accepts the key any more.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/workloads:
    get:
      tags:
      - Administration
      summary: List the workloads of all organizations
      description: Each comes with its owners, size and use, and never with its logs, variables or secrets.
      operationId: listAllWorkloads
      parameters:
      - name: organizationId
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/OrganizationId'
      - name: ids
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/WorkloadId'
      - name: search
        in: query
        description: Matches part of the name, ignoring case, or the whole id.
        required: false
        schema:
          type: string
          maxLength: 100
      - name: status
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/StatusFilter'
      - name: owner
        in: query
        description: The id or username of an owner.
        required: false
        schema:
          type: string
      - name: queue
        in: query
        description: The queue that a workload is in, or else the one that it names.
        required: false
        schema:
          type: string
      - name: node
        in: query
        description: A node on which the workload has a pod, or has been placed.
        required: false
        schema:
          type: string
      - name: holdsGpus
        in: query
        required: false
        schema:
          type: boolean
      - name: idle
        in: query
        description: Whether the workload has held GPUs without using them for `idleMinutes`.
        required: false
        schema:
          type: boolean
      - name: idleMinutes
        in: query
        description: The default is 30, or the time after which the idle policy warns if that is shorter.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: failingRequests
        in: query
        description: Whether to list only the running services that have a high rate of server errors.
        required: false
        schema:
          type: boolean
      - name: orderBy
        in: query
        required: false
        schema:
          type: string
          description: The sort order. A leading `-` means descending, and the default is newest first.
          enum:
          - name
          - status
          - gpus
          - createdAt
          - -name
          - -status
          - -gpus
          - -createdAt
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WorkloadOverviewPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/admin/workloads/{workloadId}/stop:
    post:
      tags:
      - Administration
      summary: Stop a workload of any organization
      description: The workload's users see the reason and the admin's name, and may start it again.
      operationId: stopAnyWorkload
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AdminStop'
        required: true
      responses:
        '200':
          description: The workload was already stopping or stopped.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Acknowledgement'
        '202':
          description: The workload is stopping.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Acknowledgement'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/artifactRepositories:
    get:
      tags:
      - Artifacts
      summary: List the organization's artifact repositories
      operationId: listArtifactRepositories
      parameters:
      - name: search
        in: query
        description: Matches part of the name or description, ignoring case and surrounding spaces, or the whole id.
        required: false
        schema:
          type: string
          maxLength: 100
      - name: createdBy
        in: query
        description: The creator's id or username.
        required: false
        schema:
          type: string
      - name: ids
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/RepositoryId'
      - name: tagKeys
        in: query
        description: |-
          Matches items that have a tag with one of these names, and with one of `tagValues`
          if those are given.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: tagValues
        in: query
        description: Matches items that have a tag with one of these values.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: orderBy
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/SortOrder'
      - name: type
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ArtifactType'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ArtifactRepositoryPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/artifactRepositories/{repositoryId}:
    get:
      tags:
      - Artifacts
      summary: Read an artifact repository
      operationId: getArtifactRepository
      parameters:
      - name: repositoryId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/RepositoryId'
      responses:
        '200':
          description: The repository.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ArtifactRepository'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Artifacts
      summary: Delete a repository and all its artifacts, locked ones too
      operationId: deleteArtifactRepository
      parameters:
      - name: repositoryId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/RepositoryId'
      responses:
        '204':
          description: The repository is deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: Workloads use the repository's artifacts.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/artifactRepositories/{repositoryId}/sharedRoles:
    get:
      tags:
      - Sharing
      summary: List who has which role
      description: The entry for the organization is the role that every member has.
      operationId: listArtifactRepositoryRoles
      parameters:
      - name: repositoryId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/RepositoryId'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SharedRolePage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    patch:
      tags:
      - Sharing
      summary: Grant or remove roles
      operationId: updateArtifactRepositoryRoles
      parameters:
      - name: repositoryId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/RepositoryId'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SharingUpdate'
        required: true
      responses:
        '204':
          description: The roles apply from the next request.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/artifacts:
    get:
      tags:
      - Artifacts
      summary: List the organization's artifacts
      operationId: listArtifacts
      parameters:
      - name: search
        in: query
        description: Matches part of the name or description, ignoring case and surrounding spaces, or the whole id.
        required: false
        schema:
          type: string
          maxLength: 100
      - name: createdBy
        in: query
        description: The creator's id or username.
        required: false
        schema:
          type: string
      - name: ids
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ArtifactId'
      - name: tagKeys
        in: query
        description: |-
          Matches items that have a tag with one of these names, and with one of `tagValues`
          if those are given.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: tagValues
        in: query
        description: Matches items that have a tag with one of these values.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: orderBy
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/SortOrder'
      - name: type
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ArtifactType'
      - name: status
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ArtifactStatus'
      - name: repositoryId
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/RepositoryId'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ArtifactPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Artifacts
      summary: Create an artifact
      operationId: createArtifact
      parameters:
      - name: Idempotency-Key
        in: header
        description: Sent again with the same body and API key within 24 hours, it gives what the first request made.
        required: false
        schema:
          type:
          - string
          - 'null'
          maxLength: 255
      - name: temporary
        in: query
        description: |-
          Delete the draft once it is `imageRetentionDays` old and no workload's history or schedule uses it. Editing or
          locking it makes it lasting.
        required: false
        schema:
          type: boolean
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ArtifactInput'
        required: true
      responses:
        '201':
          description: The artifact.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Artifact'
        '400':
          description: The Idempotency-Key is malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such repository.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/artifacts/{artifactId}:
    get:
      tags:
      - Artifacts
      summary: Read an artifact
      operationId: getArtifact
      parameters:
      - name: artifactId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ArtifactId'
      responses:
        '200':
          description: The artifact.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Artifact'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    put:
      tags:
      - Artifacts
      summary: Overwrite a draft
      description: Its type and its repository cannot change. A locked artifact gives 403.
      operationId: overwriteArtifact
      parameters:
      - name: artifactId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ArtifactId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ArtifactInput'
        required: true
      responses:
        '200':
          description: The artifact.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Artifact'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Artifacts
      summary: Delete a draft
      description: |-
        Deleting a repository's last artifact also deletes the repository. A caller who is not an owner
        gets 404.
      operationId: deleteArtifact
      parameters:
      - name: artifactId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ArtifactId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '204':
          description: The artifact is deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The artifact is locked, or workloads use it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    patch:
      tags:
      - Artifacts
      summary: Change or lock a draft
      description: |-
        A workload that runs the draft gets the change at its next replacement. A locked artifact gives
        403.
      operationId: updateArtifact
      parameters:
      - name: artifactId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ArtifactId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ArtifactPatch'
        required: true
      responses:
        '200':
          description: The artifact.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Artifact'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/artifacts/{artifactId}/builds:
    get:
      tags:
      - Builds
      summary: List an artifact's builds
      operationId: listBuilds
      parameters:
      - name: artifactId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ArtifactId'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BuildPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Builds
      summary: Build a draft's image
      description: Any unfinished builds of the draft are cancelled. A missing or unreadable Dockerfile gives 422.
      operationId: startBuild
      parameters:
      - name: artifactId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ArtifactId'
      - name: noCache
        in: query
        description: Build even if the same source and base images were built before.
        required: false
        schema:
          type: boolean
      responses:
        '202':
          description: The build.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StartedBuilds'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/artifacts/{artifactId}/builds/{buildId}:
    get:
      tags:
      - Builds
      summary: Read a build
      operationId: getBuild
      parameters:
      - name: artifactId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ArtifactId'
      - name: buildId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/BuildId'
      responses:
        '200':
          description: The build.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Build'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Builds
      summary: Cancel or remove a draft's build
      description: An unfinished build is cancelled and stays readable. A finished build is removed.
      operationId: deleteBuild
      parameters:
      - name: artifactId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ArtifactId'
      - name: buildId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/BuildId'
      responses:
        '204':
          description: The build is cancelled or removed.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/artifacts/{artifactId}/builds/{buildId}/logs:
    get:
      tags:
      - Builds
      summary: Read a build's log
      description: Lines are oldest first. For a running build, the log has its output so far.
      operationId: getBuildLog
      parameters:
      - name: artifactId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ArtifactId'
      - name: buildId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/BuildId'
      responses:
        '200':
          description: A JSON object on each line, with `asctime`, `levelname`, `name`, `message` and `build_id`.
          content:
            text/plain:
              schema:
                type: string
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/artifacts/{artifactId}/clone:
    post:
      tags:
      - Artifacts
      summary: Copy an artifact as a new draft in its repository
      operationId: cloneArtifact
      parameters:
      - name: artifactId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ArtifactId'
      - name: Idempotency-Key
        in: header
        description: Sent again with the same body and API key within 24 hours, it gives what the first request made.
        required: false
        schema:
          type:
          - string
          - 'null'
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CloneInput'
        required: true
      responses:
        '200':
          description: The new draft.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Artifact'
        '400':
          description: The Idempotency-Key is malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/artifacts/{artifactId}/sharedRoles:
    get:
      tags:
      - Sharing
      summary: List who has which role
      description: The entry for the organization is the role that every member has.
      operationId: listArtifactRoles
      parameters:
      - name: artifactId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ArtifactId'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SharedRolePage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    patch:
      tags:
      - Sharing
      summary: Grant or remove roles
      operationId: updateArtifactRoles
      parameters:
      - name: artifactId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ArtifactId'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SharingUpdate'
        required: true
      responses:
        '204':
          description: The roles apply from the next request.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/auditTrail:
    get:
      tags:
      - Observability
      summary: List who changed what
      description: |-
        An organization's admin sees that organization's entries, including changes made by platform
        admins. A platform admin sees all entries, including those of deleted organizations.
      operationId: listAuditTrail
      parameters:
      - name: organizationId
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/OrganizationId'
      - name: actorId
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/UserId'
      - name: subjectType
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/AuditSubject'
      - name: subjectId
        in: query
        required: false
        schema:
          type: string
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AuditEntryPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is not an admin.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/budgets:
    get:
      tags:
      - Queues
      summary: List budgets, with what is spent of them
      description: An organization sees its own and those of its queues. A platform admin sees all.
      operationId: listBudgets
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, by organization and then by queue.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SpendingBudgetPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/credentials:
    get:
      tags:
      - Credentials
      summary: List the organization's credentials
      operationId: listCredentials
      parameters:
      - name: types
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/CredentialType'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CredentialPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Credentials
      summary: Store a credential
      description: Every member of the organization can then give it to a container, and so read it.
      operationId: createCredential
      parameters:
      - name: Idempotency-Key
        in: header
        description: Sent again with the same body and API key within 24 hours, it gives what the first request made.
        required: false
        schema:
          type:
          - string
          - 'null'
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CredentialInput'
        required: true
      responses:
        '201':
          description: The credential, without its secrets.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Credential'
        '400':
          description: The Idempotency-Key is malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The name is taken.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/credentials/{credentialId}:
    get:
      tags:
      - Credentials
      summary: Read a credential
      operationId: getCredential
      parameters:
      - name: credentialId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/CredentialId'
      responses:
        '200':
          description: The credential, without its secrets.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Credential'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Credentials
      summary: Delete a credential
      operationId: deleteCredential
      parameters:
      - name: credentialId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/CredentialId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '204':
          description: The credential is deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: Workloads use the credential, even if they are stopped.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    patch:
      tags:
      - Credentials
      summary: Change a credential
      description: A changed secret reaches each container when it next starts.
      operationId: updateCredential
      parameters:
      - name: credentialId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/CredentialId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CredentialInput'
        required: true
      responses:
        '200':
          description: The credential, without its secrets.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Credential'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The name is taken.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/entitlements/evaluate:
    post:
      tags:
      - Account
      summary: Ask which features are on
      description: Berth has no feature flags. A name with `WORKLOAD` in it is on, and any other is off.
      operationId: evaluateEntitlements
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FeatureFlags'
        required: true
      responses:
        '200':
          description: The value of each requested flag.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FeatureFlags'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/events/stream:
    get:
      tags:
      - Observability
      summary: Stream the events of the organization's workloads
      description: |-
        The response is a stream of server-sent events, each with an `id:` and with the event as JSON in
        `data:`. The stream starts with new events, or resumes after a given id without skipping any.
      operationId: streamEvents
      parameters:
      - name: workloadId
        in: query
        description: Streams only this workload's events.
        required: false
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: after
        in: query
        description: Resume after the event with this `id:`. The header `Last-Event-ID` takes precedence.
        required: false
        schema:
          type: string
      - name: Last-Event-ID
        in: header
        description: The last `id:` seen.
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '200':
          description: The stream.
          content:
            text/event-stream:
              schema:
                type: string
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '410':
          description: Some events after that id are no longer stored.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/executionEnvironments:
    get:
      tags:
      - Builds
      summary: List execution environments
      operationId: listExecutionEnvironments
      parameters:
      - name: searchFor
        in: query
        description: Matches part of the name or description, ignoring case, or the whole id.
        required: false
        schema:
          type: string
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, by name.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExecutionEnvironmentPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/executionEnvironments/{environmentId}:
    get:
      tags:
      - Builds
      summary: Read an execution environment
      operationId: getExecutionEnvironment
      parameters:
      - name: environmentId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/EnvironmentId'
      responses:
        '200':
          description: The environment.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExecutionEnvironment'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/files:
    post:
      tags:
      - Files
      summary: Create an empty catalog
      description: A catalog that no artifact uses is removed `sourceRetentionDays` after its last change.
      operationId: createCatalog
      responses:
        '201':
          description: The catalog's first version, which has no files.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewVersion'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/files/fromFile:
    post:
      tags:
      - Files
      summary: Create a catalog from a zip archive
      operationId: createCatalogFromFile
      parameters:
      - name: overwrite
        in: query
        description: By default `RENAME`.
        required: false
        schema:
          $ref: '#/components/schemas/OverwritePolicy'
      - name: useArchiveContents
        in: query
        description: Whether to unpack the file, as by default, or keep it as it is.
        required: false
        schema:
          type: boolean
      requestBody:
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/UploadForm'
        required: true
      responses:
        '201':
          description: The catalog's first version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UploadedVersion'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The file is larger than `maxSourceBytes`.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/files/{catalogId}:
    delete:
      tags:
      - Files
      summary: Delete a catalog with all its versions
      operationId: deleteCatalog
      parameters:
      - name: catalogId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/CatalogId'
      responses:
        '204':
          description: The catalog is deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: Artifacts use the catalog.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/files/{catalogId}/allFiles:
    get:
      tags:
      - Files
      summary: List the files of a catalog's latest version
      operationId: listLatestFiles
      parameters:
      - name: catalogId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/CatalogId'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, of 1,000 by default.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SourceFilePage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Files
      summary: Make a version without some files
      operationId: deleteFiles
      parameters:
      - name: catalogId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/CatalogId'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FileDeletion'
        required: true
      responses:
        '200':
          description: The new version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DeletedFiles'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/files/{catalogId}/fromFile:
    post:
      tags:
      - Files
      summary: Add a zip archive's files to a catalog
      description: The new version also contains the files of the latest version.
      operationId: addVersionFromFile
      parameters:
      - name: catalogId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/CatalogId'
      - name: overwrite
        in: query
        description: By default `RENAME`.
        required: false
        schema:
          $ref: '#/components/schemas/OverwritePolicy'
      - name: useArchiveContents
        in: query
        description: Whether to unpack the file, as by default, or keep it as it is.
        required: false
        schema:
          type: boolean
      requestBody:
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/UploadForm'
        required: true
      responses:
        '201':
          description: The new version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UploadedVersion'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The file is larger than `maxSourceBytes`.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/files/{catalogId}/fromStage:
    post:
      tags:
      - Files
      summary: Make a version from a stage
      description: The new version also contains the files of the latest version. The stage is removed.
      operationId: applyStage
      parameters:
      - name: catalogId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/CatalogId'
      - name: overwrite
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/OverwritePolicy'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/StageApplication'
        required: true
      responses:
        '201':
          description: The new version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewVersion'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/files/{catalogId}/stages:
    post:
      tags:
      - Files
      summary: Create a stage
      description: A stage collects files for one new version. It is removed if it is not applied within a day.
      operationId: createStage
      parameters:
      - name: catalogId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/CatalogId'
      responses:
        '201':
          description: The stage.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SourceStage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/files/{catalogId}/stages/{stageId}/upload:
    post:
      tags:
      - Files
      summary: Add one file to a stage
      description: The file name in the form is the file's path in the tree. An archive is not unpacked.
      operationId: uploadToStage
      parameters:
      - name: catalogId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/CatalogId'
      - name: stageId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/TreeId'
      requestBody:
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/UploadForm'
        required: true
      responses:
        '201':
          description: The stage.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SourceStage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The file is larger than `maxSourceBytes`.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/files/{catalogId}/versions:
    get:
      tags:
      - Files
      summary: List a catalog's versions
      operationId: listCatalogVersions
      parameters:
      - name: catalogId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/CatalogId'
      - name: orderBy
        in: query
        required: false
        schema:
          type: string
          enum:
          - created
          - -created
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CatalogVersionPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/files/{catalogId}/versions/{versionId}/allFiles:
    get:
      tags:
      - Files
      summary: List the files of a version
      operationId: listFiles
      parameters:
      - name: catalogId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/CatalogId'
      - name: versionId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/TreeId'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, of 1,000 by default.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SourceFilePage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/files/{catalogId}/versions/{versionId}/file:
    get:
      tags:
      - Files
      summary: Download a file
      operationId: downloadFile
      parameters:
      - name: catalogId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/CatalogId'
      - name: versionId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/TreeId'
      - name: fileName
        in: query
        required: true
        schema:
          $ref: '#/components/schemas/SourcePath'
      responses:
        '200':
          description: The file's content, or a link's target.
          content:
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/FileContent'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/keyValues:
    get:
      tags:
      - Sharing
      summary: List tags
      operationId: listTags
      parameters:
      - name: entityType
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/EntityType'
      - name: entityId
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/EntityId'
      - name: category
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/KeyValueCategory'
      - name: name
        in: query
        required: false
        schema:
          type: string
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeyValuePage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Sharing
      summary: Tag a workload, an artifact or a repository
      operationId: createTag
      parameters:
      - name: Idempotency-Key
        in: header
        description: Sent again with the same body and API key within 24 hours, it gives what the first request made.
        required: false
        schema:
          type:
          - string
          - 'null'
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/KeyValueInput'
        required: true
      responses:
        '201':
          description: The tag.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeyValue'
        '400':
          description: The Idempotency-Key is malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such entity.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The entity already has a tag with this name.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/keyValues/{tagId}:
    get:
      tags:
      - Sharing
      summary: Read a tag
      operationId: getTag
      parameters:
      - name: tagId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/TagId'
      responses:
        '200':
          description: The tag.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeyValue'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Sharing
      summary: Delete a tag
      operationId: deleteTag
      parameters:
      - name: tagId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/TagId'
      responses:
        '204':
          description: The tag is deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    patch:
      tags:
      - Sharing
      summary: Change a tag
      operationId: updateTag
      parameters:
      - name: tagId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/TagId'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/KeyValuePatch'
        required: true
      responses:
        '200':
          description: The tag.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeyValue'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The entity has another tag with this name.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/mlops/compute/bundles:
    get:
      tags:
      - Bundles
      summary: List bundles
      description: Bundles are sorted from smallest to largest.
      operationId: listBundles
      parameters:
      - name: useCases
        in: query
        description: Matches bundles with one of these use cases. Bundles that can run workloads have `workload`.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: All bundles, unless `limit` is given.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ResourceBundlePage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/mlops/compute/bundles/{bundleId}:
    get:
      tags:
      - Bundles
      summary: Read a bundle
      operationId: getBundle
      parameters:
      - name: bundleId
        in: path
        description: The bundle's id, such as `cpu.small`.
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The bundle.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ResourceBundle'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/organization/apiKeys:
    get:
      tags:
      - Account
      summary: List the API keys of the organization's users
      description: |-
        Only the organization's admins can call this. Only a platform admin sees the keys of a platform
        admin.
      operationId: listMemberApiKeys
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MemberApiKeyPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is not an admin of the organization.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/organization/apiKeys/{keyId}:
    delete:
      tags:
      - Account
      summary: Revoke an API key of one of the organization's users
      description: |-
        Only the organization's admins can call this. Only a platform admin can revoke the key of a
        platform admin.
      operationId: revokeMemberApiKey
      parameters:
      - name: keyId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ApiKeyId'
      responses:
        '204':
          description: Neither the API nor the gateway accepts the key any more.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/organization/users:
    get:
      tags:
      - Account
      summary: List the organization's users
      operationId: listMembers
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UserPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/otel/artifact/{artifactId}/logs:
    get:
      tags:
      - Builds
      summary: List a build's log lines
      description: |-
        Lines are newest first. Use `searchKeys=external_build_id` to choose the build. The default is
        the artifact's newest build.
      operationId: listBuildLogs
      parameters:
      - name: artifactId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ArtifactId'
      - name: level
        in: query
        description: The lowest level to include.
        required: false
        schema:
          $ref: '#/components/schemas/LogLevel'
      - name: startTime
        in: query
        required: false
        schema:
          type: string
          format: date-time
      - name: endTime
        in: query
        required: false
        schema:
          type: string
          format: date-time
      - name: traceId
        in: query
        description: Matches lines that contain this trace id.
        required: false
        schema:
          type: string
      - name: spanId
        in: query
        description: Matches lines that contain this span id.
        required: false
        schema:
          type: string
      - name: includes
        in: query
        description: Matches lines that contain all of these texts.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: excludes
        in: query
        description: Matches lines that contain none of these texts.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: searchKeys
        in: query
        description: |-
          The field to compare with each of `searchValues`, in the same order. `level` is matched
          exactly.
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/LogSearchKey'
      - name: searchValues
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
      - name: replica
        in: query
        description: A pod's name, or the rank of a job's pod.
        required: false
        schema:
          type: string
      - name: attempt
        in: query
        description: Counts from 1. A job has a new attempt after each retry or eviction, and a service's container after each restart.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: task
        in: query
        description: The index of an array's task.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LogEntryPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/otel/workload/{workloadId}/logs:
    get:
      tags:
      - Observability
      summary: List a workload's log lines
      description: Lines from all replicas are merged, newest first.
      operationId: listWorkloadLogs
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: level
        in: query
        description: The lowest level to include.
        required: false
        schema:
          $ref: '#/components/schemas/LogLevel'
      - name: startTime
        in: query
        required: false
        schema:
          type: string
          format: date-time
      - name: endTime
        in: query
        required: false
        schema:
          type: string
          format: date-time
      - name: traceId
        in: query
        description: Matches lines that contain this trace id.
        required: false
        schema:
          type: string
      - name: spanId
        in: query
        description: Matches lines that contain this span id.
        required: false
        schema:
          type: string
      - name: includes
        in: query
        description: Matches lines that contain all of these texts.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: excludes
        in: query
        description: Matches lines that contain none of these texts.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: searchKeys
        in: query
        description: |-
          The field to compare with each of `searchValues`, in the same order. `level` is matched
          exactly.
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/LogSearchKey'
      - name: searchValues
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
      - name: replica
        in: query
        description: A pod's name, or the rank of a job's pod.
        required: false
        schema:
          type: string
      - name: attempt
        in: query
        description: Counts from 1. A job has a new attempt after each retry or eviction, and a service's container after each restart.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: task
        in: query
        description: The index of an array's task.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LogEntryPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/otel/workload/{workloadId}/metrics/autocollectedValues:
    get:
      tags:
      - Observability
      summary: List what a workload's containers use
      description: |-
        CPU and memory come from the cluster's metrics-server, and the use of GPUs from its DCGM exporters. A job's peak
        memory stays after it has ended.
      operationId: listWorkloadMetrics
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      responses:
        '200':
          description: All measurements.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MetricValues'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/otel/workload/{workloadId}/traces:
    get:
      tags:
      - Observability
      summary: List a workload's traces
      operationId: listWorkloadTraces
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      responses:
        '200':
          description: An empty list, because Berth collects no traces.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Telemetry'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/presets:
    get:
      tags:
      - Presets
      summary: List the presets that the organization can use
      description: |-
        The list has the organization's own presets, and the install's presets that those do not
        override.
      operationId: listPresets
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, by name.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PresetPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/presets/{presetName}:
    get:
      tags:
      - Presets
      summary: Read a preset
      operationId: getPreset
      parameters:
      - name: presetName
        in: path
        description: Lowercase letters, digits, `-` and `.`.
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The preset.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Preset'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    put:
      tags:
      - Presets
      summary: Create or replace one of the organization's presets
      description: |-
        Existing workloads are not affected. The install's presets are managed as configuration
        documents instead.
      operationId: putPreset
      parameters:
      - name: presetName
        in: path
        description: Lowercase letters, digits, `-` and `.`.
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PresetInput'
        required: true
      responses:
        '200':
          description: The preset.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Preset'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is not an admin of the organization.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The organization has reached its limit of presets.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Presets
      summary: Delete one of the organization's presets
      operationId: deletePreset
      parameters:
      - name: presetName
        in: path
        description: Lowercase letters, digits, `-` and `.`.
        required: true
        schema:
          type: string
      responses:
        '204':
          description: The preset is deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is not an admin of the organization.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/queues:
    get:
      tags:
      - Queues
      summary: List the organization's queues
      description: |-
        Each queue shows its quota, how much is used and borrowed, and the waiting workloads. A platform
        admin sees all queues.
      operationId: listQueues
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, by name.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/QueuePage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/queues/{queueName}:
    get:
      tags:
      - Queues
      summary: Read a queue
      operationId: getQueue
      parameters:
      - name: queueName
        in: path
        description: The name of one of the organization's LocalQueues, or of the ClusterQueue.
        required: true
        schema:
          $ref: '#/components/schemas/QueueName'
      responses:
        '200':
          description: The queue.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Queue'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/schedules:
    get:
      tags:
      - Workloads
      summary: List the organization's schedules
      operationId: listSchedules
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulePage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Workloads
      summary: Create a schedule
      description: Its `workload` is checked as if it were created now.
      operationId: createSchedule
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ScheduleInput'
        required: true
      responses:
        '201':
          description: The schedule.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Schedule'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The job would exceed one of the organization's limits.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such artifact repository.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The name is taken.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/schedules/{scheduleId}:
    get:
      tags:
      - Workloads
      summary: Read a schedule and its recent runs
      operationId: getSchedule
      parameters:
      - name: scheduleId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ScheduleId'
      responses:
        '200':
          description: The schedule.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Schedule'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Workloads
      summary: Delete a schedule
      description: Its creator or an organization admin may do so. The jobs that it has made stay.
      operationId: deleteSchedule
      parameters:
      - name: scheduleId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ScheduleId'
      responses:
        '204':
          description: The schedule was deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/status/{statusId}:
    get:
      tags:
      - Files
      summary: Read the status of an upload
      operationId: getUploadStatus
      parameters:
      - name: statusId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/TreeId'
      responses:
        '200':
          description: The status.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UploadStatus'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/usage:
    get:
      tags:
      - Queues
      summary: Report GPU-, CPU- and memory-hours, and their cost
      description: |-
        Usage counts what was reserved, from admission until the pods were gone. An organization sees
        its own usage. A platform admin sees all organizations, including deleted ones.
      operationId: getUsage
      parameters:
      - name: startTime
        in: query
        description: |-
          The start of the period. Defaults to the start of the month (UTC) in which the period ends.
          A date means midnight at its start.
        required: false
        schema:
          type: string
          format: date-time
      - name: endTime
        in: query
        description: The end of the period. Defaults to now.
        required: false
        schema:
          type: string
          format: date-time
      - name: groupBy
        in: query
        description: What to group the rows by. It may be repeated, and defaults to `organization`.
        required: false
        schema:
          type: array
          items:
            type: string
            enum:
            - organization
            - user
            - queue
            - flavor
            - workload
            - tag
            - month
      - name: tagKey
        in: query
        description: The name of the tag whose values `groupBy=tag` groups by.
        required: false
        schema:
          type: string
      - name: format
        in: query
        description: The response format. Defaults to `json`, unless `Accept` is `text/csv`.
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
      responses:
        '200':
          description: One row for each group.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Usage'
            text/csv:
              schema:
                type: string
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/version:
    get:
      tags:
      - Account
      summary: Read the API's version
      description: This route needs an API key, so clients also use it to test a key.
      operationId: getVersion
      responses:
        '200':
          description: The version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ApiVersion'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/volumes:
    get:
      tags:
      - Workloads
      summary: List the organization's volumes
      description: The claims that a platform admin has granted are in `/account/info`.
      operationId: listVolumes
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ManagedVolumePage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Workloads
      summary: Create a volume
      description: This needs an organization admin. Workloads can mount the volume once it is `ready`.
      operationId: createVolume
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/VolumeInput'
        required: true
      responses:
        '201':
          description: The volume.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ManagedVolume'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The volume would exceed the organization's `maxVolumeBytes`.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The name is taken.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/volumes/{volumeId}:
    delete:
      tags:
      - Workloads
      summary: Delete a volume and its data
      description: This needs an organization admin.
      operationId: deleteVolume
      parameters:
      - name: volumeId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/VolumeId'
      responses:
        '204':
          description: The volume is being deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: A workload mounts it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/webhooks:
    get:
      tags:
      - Webhooks
      summary: List webhooks
      description: A platform admin also sees those that hear of all organizations.
      operationId: listWebhooks
      parameters:
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is not an admin of the organization.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Webhooks
      summary: Create a webhook
      description: Only the organization's admins can manage webhooks. This is the only response that has the secret.
      operationId: createWebhook
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WebhookInput'
        required: true
      responses:
        '201':
          description: The webhook, with its secret.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Webhook'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/webhooks/{webhookId}:
    delete:
      tags:
      - Webhooks
      summary: Delete a webhook
      operationId: deleteWebhook
      parameters:
      - name: webhookId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WebhookId'
      responses:
        '204':
          description: The webhook and its pending messages are deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/webhooks/{webhookId}/deliveries:
    get:
      tags:
      - Webhooks
      summary: List a webhook's deliveries
      operationId: listWebhookDeliveries
      parameters:
      - name: webhookId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WebhookId'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookDeliveryPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is not an admin of the organization.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/webhooks/{webhookId}/ping:
    post:
      tags:
      - Webhooks
      summary: Send a test message to a webhook
      operationId: pingWebhook
      parameters:
      - name: webhookId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WebhookId'
      responses:
        '202':
          description: The message is queued.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookDelivery'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads:
    get:
      tags:
      - Workloads
      summary: List the organization's workloads
      operationId: listWorkloads
      parameters:
      - name: search
        in: query
        description: Matches part of the name or description, ignoring case and surrounding spaces, or the whole id.
        required: false
        schema:
          type: string
          maxLength: 100
      - name: createdBy
        in: query
        description: The creator's id or username.
        required: false
        schema:
          type: string
      - name: ids
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/WorkloadId'
      - name: tagKeys
        in: query
        description: |-
          Matches items that have a tag with one of these names, and with one of `tagValues`
          if those are given.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: tagValues
        in: query
        description: Matches items that have a tag with one of these values.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: orderBy
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/SortOrder'
      - name: status
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/StatusFilter'
      - name: artifactStatus
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ArtifactStatus'
      - name: importance
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/Importance'
      - name: queue
        in: query
        description: The queue that a workload is in, or else the one that it names.
        required: false
        schema:
          type: string
      - name: owner
        in: query
        description: The id or username of a user who has been made an owner of the workload.
        required: false
        schema:
          type: string
      - name: failingRequests
        in: query
        description: Whether to list only the running services whose diagnosis reports a high rate of server errors.
        required: false
        schema:
          type: boolean
      - name: artifactId
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/ArtifactId'
      - name: repositoryId
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/RepositoryId'
      - name: enclave
        in: query
        description: The cluster in which a workload holds quota, as its `admission.cluster` shows.
        required: false
        schema:
          type: string
      - name: serviceStats
        in: query
        description: Whether to include each workload's `requestStats` and `lastResponse`.
        required: false
        schema:
          type: boolean
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WorkloadPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Workloads
      summary: Create and start a workload
      description: |-
        The workload starts as `submitted`. Poll it until it is `running`, then call its `endpoint`.
        With `?dryRun=true`, this is the same as `POST /workloads/dryRun`.
      operationId: createWorkload
      parameters:
      - name: Idempotency-Key
        in: header
        description: Sent again with the same body and API key within 24 hours, it gives what the first request made.
        required: false
        schema:
          type:
          - string
          - 'null'
          maxLength: 255
      - name: uniqueName
        in: query
        description: Refuse with 409 if a workload of the organization has this name. By default, names may repeat.
        required: false
        schema:
          type: boolean
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WorkloadInput'
        required: true
      responses:
        '201':
          description: The workload.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workload'
        '400':
          description: The Idempotency-Key is malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The workload would exceed one of the organization's limits.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such artifact repository.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: An active workload already runs the draft artifact, or `uniqueName` is set and the name is taken.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/dryRun:
    post:
      tags:
      - Workloads
      summary: Preview a workload
      description: This runs every check of a create and says what admission would decide, but it stores nothing.
      operationId: dryRunWorkload
      parameters:
      - name: uniqueName
        in: query
        description: Refuse with 409 if a workload of the organization has this name. By default, names may repeat.
        required: false
        schema:
          type: boolean
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WorkloadInput'
        required: true
      responses:
        '200':
          description: A preview of the workload and of its admission.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WorkloadPreview'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The workload would exceed one of the organization's limits.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such artifact repository.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: An active workload already runs the draft artifact, or `uniqueName` is set and the name is taken.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/stats:
    get:
      tags:
      - Observability
      summary: Summarize the organization's workloads
      operationId: getWorkloadsOverview
      parameters:
      - name: search
        in: query
        description: Matches part of the name or description, ignoring case and surrounding spaces, or the whole id.
        required: false
        schema:
          type: string
          maxLength: 100
      - name: createdBy
        in: query
        description: The creator's id or username.
        required: false
        schema:
          type: string
      - name: ids
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/WorkloadId'
      - name: tagKeys
        in: query
        description: |-
          Matches items that have a tag with one of these names, and with one of `tagValues`
          if those are given.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: tagValues
        in: query
        description: Matches items that have a tag with one of these values.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: orderBy
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/SortOrder'
      - name: status
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/StatusFilter'
      - name: artifactStatus
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/ArtifactStatus'
      - name: importance
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/Importance'
      - name: queue
        in: query
        description: The queue that a workload is in, or else the one that it names.
        required: false
        schema:
          type: string
      - name: owner
        in: query
        description: The id or username of a user who has been made an owner of the workload.
        required: false
        schema:
          type: string
      - name: failingRequests
        in: query
        description: Whether to list only the running services whose diagnosis reports a high rate of server errors.
        required: false
        schema:
          type: boolean
      - name: artifactId
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/ArtifactId'
      - name: repositoryId
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/RepositoryId'
      - name: enclave
        in: query
        description: The cluster in which a workload holds quota, as its `admission.cluster` shows.
        required: false
        schema:
          type: string
      - name: serviceStats
        in: query
        description: Whether to include each workload's `requestStats` and `lastResponse`.
        required: false
        schema:
          type: boolean
      responses:
        '200':
          description: Totals for the last seven days, over the workloads that match the filters.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WorkloadsOverview'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}:
    get:
      tags:
      - Workloads
      summary: Read a workload
      operationId: getWorkload
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      responses:
        '200':
          description: The workload.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workload'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Workloads
      summary: Delete a workload
      description: |-
        A running workload can be deleted. It disappears from the API at once, and its pods are removed
        afterwards. Its artifact is kept.
      operationId: deleteWorkload
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '204':
          description: The workload is deleted.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller has only read access to the workload.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    patch:
      tags:
      - Workloads
      summary: Change a workload's name, description, importance or scheduling
      operationId: updateWorkload
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WorkloadPatch'
        required: true
      responses:
        '200':
          description: The workload.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workload'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller has only read access to the workload.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/diagnosis:
    get:
      tags:
      - Workloads
      summary: Ask why a workload is not running
      description: |-
        The diagnosis names the stage that blocks the workload, with details and a remedy, or the stage
        `none`. A cause is kept after its pod is gone, until the workload runs well or is started again.
      operationId: diagnoseWorkload
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      responses:
        '200':
          description: The diagnosis.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Diagnosis'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/events:
    get:
      tags:
      - Observability
      summary: List a workload's events
      description: Events are newest first.
      operationId: listWorkloadEvents
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EventPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/exec:
    get:
      tags:
      - Workloads
      summary: Run a command in a container
      description: |-
        This is a WebSocket with Kubernetes' subprotocol `v5.channel.k8s.io`. It needs the right to change the workload.
        A browser also offers `base64url.bearer.authorization.k8s.io.KEY`, with its key in base64url.
      operationId: execInWorkload
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: command
        in: query
        description: The program and each of its arguments. The default is `sh`.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: replica
        in: query
        description: A pod's name, or the rank of a job's pod. The default is the first that runs.
        required: false
        schema:
          type: string
      - name: container
        in: query
        description: The default is the primary container.
        required: false
        schema:
          type: string
      - name: stdin
        in: query
        required: false
        schema:
          type: boolean
      - name: tty
        in: query
        required: false
        schema:
          type: boolean
      responses:
        '101':
          description: The command runs.
        '400':
          description: The request is not for a WebSocket.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller may not change the workload, or `allowExec` is off.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: No such container runs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/history:
    get:
      tags:
      - Replacements
      summary: List a workload's finished replacements and promotions
      operationId: listWorkloadHistory
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReplacementPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/logs:
    get:
      tags:
      - Observability
      summary: Download a workload's log
      description: Lines from all replicas are merged, oldest first.
      operationId: downloadWorkloadLog
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: level
        in: query
        description: The lowest level to include.
        required: false
        schema:
          $ref: '#/components/schemas/LogLevel'
      - name: startTime
        in: query
        required: false
        schema:
          type: string
          format: date-time
      - name: endTime
        in: query
        required: false
        schema:
          type: string
          format: date-time
      - name: traceId
        in: query
        description: Matches lines that contain this trace id.
        required: false
        schema:
          type: string
      - name: spanId
        in: query
        description: Matches lines that contain this span id.
        required: false
        schema:
          type: string
      - name: includes
        in: query
        description: Matches lines that contain all of these texts.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: excludes
        in: query
        description: Matches lines that contain none of these texts.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: searchKeys
        in: query
        description: |-
          The field to compare with each of `searchValues`, in the same order. `level` is matched
          exactly.
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/LogSearchKey'
      - name: searchValues
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
      - name: replica
        in: query
        description: A pod's name, or the rank of a job's pod.
        required: false
        schema:
          type: string
      - name: attempt
        in: query
        description: Counts from 1. A job has a new attempt after each retry or eviction, and a service's container after each restart.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: task
        in: query
        description: The index of an array's task.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: tail
        in: query
        description: Give only this many of the last lines.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: format
        in: query
        required: false
        schema:
          type: string
          description: How each line of a log is written. `text` is its message alone, and `json` is a `LogEntry`.
          enum:
          - text
          - json
      responses:
        '200':
          description: The lines.
          content:
            text/plain:
              schema:
                type: string
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/logs/stream:
    get:
      tags:
      - Observability
      summary: Follow a workload's log
      description: |-
        The response is a stream of server-sent events, each with a `LogEntry` in `data:`. It sends `event: end` when the
        workload has ended and all of its lines have been sent. If it breaks off before that, go on with `startTime`.
      operationId: followWorkloadLog
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: level
        in: query
        description: The lowest level to include.
        required: false
        schema:
          $ref: '#/components/schemas/LogLevel'
      - name: startTime
        in: query
        required: false
        schema:
          type: string
          format: date-time
      - name: endTime
        in: query
        required: false
        schema:
          type: string
          format: date-time
      - name: traceId
        in: query
        description: Matches lines that contain this trace id.
        required: false
        schema:
          type: string
      - name: spanId
        in: query
        description: Matches lines that contain this span id.
        required: false
        schema:
          type: string
      - name: includes
        in: query
        description: Matches lines that contain all of these texts.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: excludes
        in: query
        description: Matches lines that contain none of these texts.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: searchKeys
        in: query
        description: |-
          The field to compare with each of `searchValues`, in the same order. `level` is matched
          exactly.
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/LogSearchKey'
      - name: searchValues
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
      - name: replica
        in: query
        description: A pod's name, or the rank of a job's pod.
        required: false
        schema:
          type: string
      - name: attempt
        in: query
        description: Counts from 1. A job has a new attempt after each retry or eviction, and a service's container after each restart.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: task
        in: query
        description: The index of an array's task.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: tail
        in: query
        description: Begin with only this many of the last lines.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      responses:
        '200':
          description: The stream.
          content:
            text/event-stream:
              schema:
                type: string
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/portForward:
    get:
      tags:
      - Workloads
      summary: Connect to a port of a replica
      description: |-
        This is a WebSocket with Kubernetes' subprotocol `v4.channel.k8s.io`, and carries one TCP connection. It needs the
        right to change the workload.
      operationId: forwardWorkloadPort
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: port
        in: query
        description: The default is a service's own port.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: replica
        in: query
        description: A pod's name, or the rank of a job's pod. The default is the first that runs.
        required: false
        schema:
          type: string
      responses:
        '101':
          description: The connection is being made.
        '400':
          description: The request is not for a WebSocket.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller may not change the workload, or `allowExec` is off.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: No such replica runs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/promote:
    post:
      tags:
      - Replacements
      summary: Lock the draft that a workload runs
      description: |-
        The artifact gets a version number, and the workload's statistics are reset. Nothing restarts.
        The response is 422 unless the workload is running the draft's current content, with no
        replacement in progress.
      operationId: promoteWorkload
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '202':
          description: The workload.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workload'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/protons:
    get:
      tags:
      - Workloads
      summary: List a workload's protons
      description: 'A proton is one version of a workload: an artifact and a runtime. The newest comes first.'
      operationId: listProtons
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProtonPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/protons/{protonId}:
    get:
      tags:
      - Workloads
      summary: Read a proton
      operationId: getProton
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: protonId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ProtonId'
      responses:
        '200':
          description: The proton.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Proton'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/protons/{protonId}/statusDetails:
    get:
      tags:
      - Workloads
      summary: Read a proton's replicas and containers
      operationId: getProtonStatusDetails
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: protonId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/ProtonId'
      responses:
        '200':
          description: What Kubernetes last reported.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StatusDetails'
        '204':
          description: There is no report yet.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/related:
    get:
      tags:
      - Workloads
      summary: List the resources that a workload is linked to
      operationId: listRelatedEntities
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      responses:
        '200':
          description: The workload's artifact, repository and current protons.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RelatedEntities'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/replacement:
    get:
      tags:
      - Replacements
      summary: Read a workload's replacement
      description: |-
        A completed replacement is shown for six seconds, and a failed one until the next begins. If
        there is none to show, the response is 404.
      operationId: getReplacement
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      responses:
        '200':
          description: The replacement.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Replacement'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Replacements
      summary: Replace a workload's artifact without downtime
      description: |-
        The new version (the candidate) starts beside the old one, and gets the traffic once it is
        ready. If it fails, the old version keeps serving. A stopped workload is started.
      operationId: beginReplacement
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: Idempotency-Key
        in: header
        description: Sent again with the same body and API key within 24 hours, it gives what the first request made.
        required: false
        schema:
          type:
          - string
          - 'null'
          maxLength: 255
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReplacementInput'
        required: true
      responses:
        '202':
          description: The replacement has begun.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Replacement'
        '400':
          description: One artifact is a draft and the other is locked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: Another replacement is in progress, the workload is stopping, or another workload runs the draft.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Replacements
      summary: Cancel a replacement
      description: |-
        A replacement can be cancelled at any step. If traffic has already moved, it goes back once the
        old version is ready again.
      operationId: cancelReplacement
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '202':
          description: The replacement is being cancelled.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Replacement'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The workload is stopping.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/replacement/advance:
    post:
      tags:
      - Replacements
      summary: Advance a canary to its next step
      description: After the switch, this ends the time for which `keepOldVersionMinutes` keeps the old version.
      operationId: advanceReplacement
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '202':
          description: The replacement goes on.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Replacement'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The replacement is at no step that can be advanced.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/resourceHistory:
    get:
      tags:
      - Observability
      summary: Read a workload's CPU, memory and GPU use over time
      description: There is one sample a minute, if the cluster has a metrics-server or a DCGM exporter.
      operationId: getWorkloadResourceHistory
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: minutes
        in: query
        description: How many minutes to go back. Samples are kept for a day.
        required: false
        schema:
          type: integer
          format: int32
          default: 60
          minimum: 0
      responses:
        '200':
          description: The samples, oldest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ResourceHistory'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/rollback:
    post:
      tags:
      - Replacements
      summary: Return to an earlier version
      description: |-
        The version is rolled out as a replacement, with the image digests and the runtime that it had. If it
        is still running because of `keepOldVersionMinutes`, the replacement that kept it is cancelled instead.
      operationId: rollBackWorkload
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: Idempotency-Key
        in: header
        description: Sent again with the same body and API key within 24 hours, it gives what the first request made.
        required: false
        schema:
          type:
          - string
          - 'null'
          maxLength: 255
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/RollbackInput'
              - type: 'null'
      responses:
        '202':
          description: The replacement has begun, or is being cancelled.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Replacement'
        '400':
          description: The Idempotency-Key is malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: A replacement is in progress, or the workload is stopping.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/settings:
    get:
      tags:
      - Replacements
      summary: Read a workload's runtime
      operationId: getWorkloadSettings
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      responses:
        '200':
          description: The runtime of the active version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WorkloadSettings'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    patch:
      tags:
      - Replacements
      summary: Change a workload's runtime
      description: |-
        The change is rolled out as a replacement. Changing only `replicaCount` restarts no pod, and
        sending an unchanged runtime restarts all of them. A stopped workload is started.
      operationId: updateWorkloadSettings
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: Idempotency-Key
        in: header
        description: Sent again with the same body and API key within 24 hours, it gives what the first request made.
        required: false
        schema:
          type:
          - string
          - 'null'
          maxLength: 255
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SettingsInput'
        required: true
      responses:
        '202':
          description: The replacement has begun.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Replacement'
        '400':
          description: The Idempotency-Key is malformed.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: A replacement is in progress, or the workload is stopping.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/sharedRoles:
    get:
      tags:
      - Sharing
      summary: List who has which role
      description: The entry for the organization is the role that every member has.
      operationId: listWorkloadRoles
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SharedRolePage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    patch:
      tags:
      - Sharing
      summary: Grant or remove roles
      operationId: updateWorkloadRoles
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SharingUpdate'
        required: true
      responses:
        '204':
          description: The roles apply from the next request.
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The body did not arrive within 30 seconds.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is larger than 1 MiB.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/start:
    post:
      tags:
      - Workloads
      summary: Start a stopped workload
      operationId: startWorkload
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '200':
          description: The workload was already starting or running.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Acknowledgement'
        '202':
          description: The workload is starting.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Acknowledgement'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The organization is at its limit, or the caller has only read access.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The workload must stop first, or another workload runs its draft artifact.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/stats:
    get:
      tags:
      - Observability
      summary: Read a workload's request statistics
      description: The gateway measures the statistics, which are about a second behind.
      operationId: getWorkloadStatistics
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: protonId
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/ProtonId'
      - name: startTime
        in: query
        description: The start of the period, rounded down to a minute. Defaults to the workload's creation.
        required: false
        schema:
          type: string
          format: date-time
      - name: endTime
        in: query
        description: The end of the period. Defaults to now.
        required: false
        schema:
          type: string
          format: date-time
      - name: responseTimeQuantile
        in: query
        required: false
        schema:
          type: number
          format: double
          default: 0.5
          maximum: 1
          minimum: 0
      - name: slowRequestsThreshold
        in: query
        description: The response time in milliseconds above which a request counts as slow.
        required: false
        schema:
          type: integer
          format: int32
          default: 2000
          minimum: 0
      - name: resolution
        in: query
        description: The length of a series' buckets.
        required: false
        schema:
          $ref: '#/components/schemas/Resolution'
      responses:
        '200':
          description: The figures for the period.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Statistics'
        '400':
          description: The period ends before it starts.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Observability
      summary: Delete a workload's request statistics
      description: By default all statistics are deleted. The query can restrict this to a period, a proton or a metric.
      operationId: resetWorkloadStatistics
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: protonId
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/ProtonId'
      - name: startTime
        in: query
        description: The start of the period, rounded down to a minute. Defaults to the workload's creation.
        required: false
        schema:
          type: string
          format: date-time
      - name: endTime
        in: query
        description: The end of the period. Defaults to now.
        required: false
        schema:
          type: string
          format: date-time
      - name: metricName
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/MetricName'
      responses:
        '204':
          description: The statistics are deleted.
        '400':
          description: The period ends before it starts.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller's role or the organization's limits forbid it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: One metric cannot be reset while a canary is being judged.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/stats/apiKeys:
    get:
      tags:
      - Observability
      summary: Read a workload's request statistics for each API key
      description: Requests that came with no key, or with an identity provider's token, are left out.
      operationId: listWorkloadKeyStatistics
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: protonId
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/ProtonId'
      - name: startTime
        in: query
        description: The start of the period, rounded down to a minute. Defaults to the workload's creation.
        required: false
        schema:
          type: string
          format: date-time
      - name: endTime
        in: query
        description: The end of the period. Defaults to now.
        required: false
        schema:
          type: string
          format: date-time
      - name: responseTimeQuantile
        in: query
        required: false
        schema:
          type: number
          format: double
          default: 0.5
          maximum: 1
          minimum: 0
      - name: slowRequestsThreshold
        in: query
        description: The response time in milliseconds above which a request counts as slow.
        required: false
        schema:
          type: integer
          format: int32
          default: 2000
          minimum: 0
      - name: resolution
        in: query
        description: The length of a series' buckets.
        required: false
        schema:
          $ref: '#/components/schemas/Resolution'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page, the key with the most requests first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeyStatisticsPage'
        '400':
          description: The period ends before it starts.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/stats/{metric}:
    get:
      tags:
      - Observability
      summary: Read one metric over time
      operationId: getWorkloadSeries
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: metric
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/RequestMetric'
      - name: protonId
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/ProtonId'
      - name: startTime
        in: query
        description: The start of the period, rounded down to a minute. Defaults to the workload's creation.
        required: false
        schema:
          type: string
          format: date-time
      - name: endTime
        in: query
        description: The end of the period. Defaults to now.
        required: false
        schema:
          type: string
          format: date-time
      - name: responseTimeQuantile
        in: query
        required: false
        schema:
          type: number
          format: double
          default: 0.5
          maximum: 1
          minimum: 0
      - name: slowRequestsThreshold
        in: query
        description: The response time in milliseconds above which a request counts as slow.
        required: false
        schema:
          type: integer
          format: int32
          default: 2000
          minimum: 0
      - name: resolution
        in: query
        description: The length of a series' buckets.
        required: false
        schema:
          $ref: '#/components/schemas/Resolution'
      responses:
        '200':
          description: The series.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Series'
        '400':
          description: The period ends before it starts.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/stop:
    post:
      tags:
      - Workloads
      summary: Stop a workload
      description: The workload gets no new requests, and its pods end once the requests in flight have finished.
      operationId: stopWorkload
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: If-Match
        in: header
        description: The `ETag` that was read. If someone has made a change since, the answer is 412.
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '200':
          description: The workload was already stopping or stopped.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Acknowledgement'
        '202':
          description: The workload is stopping.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Acknowledgement'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller has only read access to the workload.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: The resource has changed since the ETag in If-Match.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/tasks:
    get:
      tags:
      - Workloads
      summary: List an array's tasks
      description: Tasks are in the order of their indexes. One that has not asked for quota yet is left out.
      operationId: listTasks
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      - name: status
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/WorkloadStatus'
      - name: offset
        in: query
        description: How many items to skip.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: limit
        in: query
        description: |-
          How many items to give: 10 by default and 100 at most. For logs and credentials it is 100 and
          1,000. By default bundles come whole, execution environments by 100 and files by 1,000.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 1000
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ArrayTaskPage'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/tasks/rerun:
    post:
      tags:
      - Workloads
      summary: Run an array's failed tasks again
      description: The tasks that were stopped run again too.
      operationId: rerunFailedTasks
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      responses:
        '202':
          description: The array.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workload'
        '401':
          description: The key or token is missing, unknown, expired or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The array would exceed one of the organization's limits.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: The resource does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The workload is not an array, is stopping, or has succeeded.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field or parameter is wrong; `detail` names it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The key or its organization is over a limit on requests; see Retry-After.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /healthz:
    get:
      tags:
      - Health
      summary: Check that the process is alive
      operationId: getLiveness
      responses:
        '200':
          description: The process is alive.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
      security:
      - {}
  /readyz:
    get:
      tags:
      - Health
      summary: Check that the API is ready
      description: |-
        The API is ready while the database is reachable and accepts writes. It does not need Kubernetes
        or a worker.
      operationId: getReadiness
      responses:
        '200':
          description: The API is ready.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '503':
          description: The server is overloaded, or a service that it depends on is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
components:
  schemas:
    AccountInfo:
      type: object
      description: Who the caller is and what their organization is entitled to.
      required:
      - uid
      - username
      - email
      - firstName
      - lastName
      - orgId
      - orgName
      - tenantId
      - permissions
      - limits
      - volumeClaims
      properties:
        email:
          $ref: '#/components/schemas/Name'
          description: The same as `username`, because Berth stores no email address.
        firstName:
          type: string
          description: Always empty.
        lastName:
          type: string
          description: Always empty.
        limits:
          $ref: '#/components/schemas/Limits'
        orgId:
          $ref: '#/components/schemas/OrganizationId'
        orgName:
          $ref: '#/components/schemas/Name'
        permissions:
          type: object
          description: Whether the caller has `PLATFORM_ADMIN` and `ORGANIZATION_ADMIN`.
          additionalProperties:
            type: boolean
          propertyNames:
            type: string
        tenantId:
          type: string
          format: uuid
        uid:
          $ref: '#/components/schemas/UserId'
        username:
          $ref: '#/components/schemas/Name'
        volumeClaims:
          type: array
          items:
            $ref: '#/components/schemas/ClaimGrant'
          description: The volume claims that the organization's workloads may mount.
    Acknowledgement:
      type: object
      description: The response to a start or a stop.
      required:
      - status
      - workloadId
      - trackVia
      properties:
        status:
          type: string
          description: A sentence that says what happened.
        trackVia:
          type: string
          description: The address to poll.
        workloadId:
          $ref: '#/components/schemas/WorkloadId'
    AdminStop:
      type: object
      description: A platform admin's stop of a workload.
      required:
      - reason
      properties:
        reason:
          type: string
          description: Why it is stopped. The workload's users see this, with the admin's name.
          maxLength: 500
          minLength: 1
      examples:
      - reason: It floods the file server.
    Admission:
      type: object
      description: A workload's admission state.
      required:
      - state
      - flavors
      - priority
      - reasons
      properties:
        cluster:
          oneOf:
          - $ref: '#/components/schemas/ClusterName'
          - type: 'null'
        flavor:
          oneOf:
          - $ref: '#/components/schemas/FlavorName'
            description: |-
              The flavor that the workload runs on. With several resource groups, this is the flavor of
              its GPUs.
          - type: 'null'
        flavors:
          $ref: '#/components/schemas/Flavors'
          description: The flavor of each resource.
        nodes:
          type: array
          items:
            $ref: '#/components/schemas/NodeName'
          description: The node of each replica that Berth has placed. A job's are in the order of its ranks.
        position:
          type:
          - integer
          - 'null'
          format: int64
          description: The workload's position among those waiting in its queue; 1 is next.
          minimum: 0
        priority:
          type: integer
          format: int32
        queue:
          oneOf:
          - $ref: '#/components/schemas/QueueName'
            description: The ClusterQueue that the workload waits in or is charged to. Null if no quota applies.
          - type: 'null'
        reasons:
          type: array
          items:
            $ref: '#/components/schemas/WaitReason'
          description: Why the workload is waiting to be admitted, to scale up, or to release its quota.
        replicaCount:
          type:
          - integer
          - 'null'
          format: int32
          description: How many replicas were admitted. With `minReplicaCount`, it may be fewer than were asked for.
          minimum: 0
        state:
          $ref: '#/components/schemas/AdmissionState'
    AdmissionForecast:
      type: object
      description: What admission would decide if the workload were created now. No quota is reserved.
      required:
      - admitted
      - flavors
      - nodes
      - evictions
      - moves
      - reasons
      properties:
        admitted:
          type: boolean
          description: |-
            Whether the workload would be admitted, either at once or after the `evictions` or
            the `moves`.
        bundle:
          type:
          - string
          - 'null'
          description: The id of the bundle that the workload would get.
        cluster:
          oneOf:
          - $ref: '#/components/schemas/ClusterName'
          - type: 'null'
        evictions:
          type: array
          items:
            $ref: '#/components/schemas/ForecastEviction'
        flavor:
          oneOf:
          - $ref: '#/components/schemas/FlavorName'
          - type: 'null'
        flavors:
          $ref: '#/components/schemas/Flavors'
        moves:
          type: integer
          format: int32
          description: How many replicas of other services would be moved to make room.
          minimum: 0
        nodes:
          type: array
          items:
            $ref: '#/components/schemas/NodeName'
          description: The node of each replica. It is empty if kube-scheduler would choose the nodes.
        queue:
          oneOf:
          - $ref: '#/components/schemas/QueueName'
          - type: 'null'
        reasons:
          type: array
          items:
            $ref: '#/components/schemas/WaitReason'
          description: Why the workload would wait.
        replicaCount:
          type:
          - integer
          - 'null'
          format: int32
          minimum: 0
    AdmissionState:
      type: string
      description: The state of a reservation. One that is `releasing` stays charged until its pods are gone.
      enum:
      - pending
      - admitted
      - releasing
    ApiKey:
      type: object
      description: A user's key, without its secret.
      required:
      - id
      - userId
      - name
      - createdAt
      properties:
        createdAt:
          type: string
          format: date-time
        expiresAt:
          type:
          - string
          - 'null'
          format: date-time
        id:
          $ref: '#/components/schemas/ApiKeyId'
        lastUsedAt:
          type:
          - string
          - 'null'
          format: date-time
          description: When the API or a gateway last accepted the key, to within a minute.
        name:
          $ref: '#/components/schemas/Name'
        rateLimit:
          oneOf:
          - $ref: '#/components/schemas/KeyRateLimit'
          - type: 'null'
        scope:
          oneOf:
          - $ref: '#/components/schemas/KeyScope'
          - type: 'null'
        userId:
          $ref: '#/components/schemas/UserId'
    ApiKeyId:
      type: string
      description: Identifies an API key. It is not the secret.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    ApiKeyInput:
      type: object
      description: A key to issue.
      required:
      - name
      properties:
        expiresAt:
          type:
          - string
          - 'null'
          format: date-time
          description: When the key stops working. By default it never does.
        name:
          $ref: '#/components/schemas/Name'
        rateLimit:
          oneOf:
          - $ref: '#/components/schemas/KeyRateLimit'
          - type: 'null'
        scope:
          oneOf:
          - $ref: '#/components/schemas/KeyScope'
          - type: 'null'
      examples:
      - name: laptop
    ApiKeyPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/ApiKey'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    ApiVersion:
      type: object
      description: The version of the wire format, which clients check. It is not Berth's own.
      required:
      - major
      - minor
      - versionString
      properties:
        major:
          type: integer
          format: int32
          minimum: 0
        minor:
          type: integer
          format: int32
          minimum: 0
        versionString:
          type: string
    ArrayTask:
      type: object
      description: A task of an array that has begun.
      required:
      - index
      - workloadId
      - status
      - summary
      - retries
      properties:
        exitCode:
          type:
          - integer
          - 'null'
          format: int32
        index:
          type: integer
          format: int32
          minimum: 0
        retries:
          type: integer
          format: int32
          minimum: 0
        status:
          $ref: '#/components/schemas/WorkloadStatus'
        summary:
          type: string
        workloadId:
          $ref: '#/components/schemas/WorkloadId'
          description: The task can be read, diagnosed and stopped as a workload with this id.
    ArrayTaskPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/ArrayTask'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    Artifact:
      type: object
      description: 'What to run: a draft that may change, or a locked version.'
      required:
      - id
      - name
      - description
      - type
      - status
      - artifactRepositoryId
      - spec
      - imagePullCredentialIds
      - createdAt
      - updatedAt
      - tags
      - permissions
      properties:
        artifactRepositoryId:
          $ref: '#/components/schemas/RepositoryId'
        createdAt:
          type: string
          format: date-time
        creator:
          oneOf:
          - $ref: '#/components/schemas/UserSummary'
          - type: 'null'
        description:
          $ref: '#/components/schemas/Description'
        id:
          $ref: '#/components/schemas/ArtifactId'
        imagePullCredentialIds:
          type: array
          items:
            $ref: '#/components/schemas/CredentialId'
        name:
          $ref: '#/components/schemas/Name'
        permissions:
          type: array
          items:
            $ref: '#/components/schemas/Permission'
        spec:
          $ref: '#/components/schemas/ArtifactSpec'
        status:
          $ref: '#/components/schemas/ArtifactStatus'
        tags:
          type: array
          items:
            $ref: '#/components/schemas/Tag'
        type:
          $ref: '#/components/schemas/ArtifactType'
        updatedAt:
          type: string
          format: date-time
        version:
          type:
          - integer
          - 'null'
          format: int32
          description: The version number within the repository, starting at 1. Null for a draft.
    ArtifactId:
      type: string
      description: Identifies an artifact.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    ArtifactInput:
      type: object
      description: A new artifact, or the full replacement of a draft.
      required:
      - name
      - spec
      properties:
        artifactRepositoryId:
          oneOf:
          - $ref: '#/components/schemas/RepositoryId'
            description: The repository to add the artifact to. Omit it to create a new repository.
          - type: 'null'
        description:
          $ref: '#/components/schemas/Description'
        imagePullCredentialIds:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/CredentialId'
          description: |-
            Credentials of type `container_registry` for pulling the images. If an overwrite omits this
            field, the current list is kept.
        name:
          $ref: '#/components/schemas/Name'
        spec:
          $ref: '#/components/schemas/ArtifactSpec'
        status:
          $ref: '#/components/schemas/ArtifactStatus'
        type:
          $ref: '#/components/schemas/ArtifactType'
      examples:
      - name: hello
        spec:
          containerGroups:
          - containers:
            - imageUri: registry.example/hello:1
              port: 8080
              primary: true
    ArtifactPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Artifact'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    ArtifactPatch:
      type: object
      description: |-
        A change to a draft. Omitted fields are unchanged. `spec` replaces all container groups, and
        `status: locked` cannot be undone.
      properties:
        description:
          oneOf:
          - $ref: '#/components/schemas/Description'
          - type: 'null'
        imagePullCredentialIds:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/CredentialId'
        name:
          oneOf:
          - $ref: '#/components/schemas/Name'
          - type: 'null'
        spec:
          oneOf:
          - $ref: '#/components/schemas/ArtifactSpec'
          - type: 'null'
        status:
          oneOf:
          - $ref: '#/components/schemas/ArtifactStatus'
          - type: 'null'
      examples:
      - status: locked
    ArtifactRepository:
      type: object
      description: |-
        A series of artifacts. It numbers them as they are locked, and is deleted with its last
        artifact.
      required:
      - id
      - name
      - type
      - lastVersionNumber
      - numArtifacts
      - createdAt
      - updatedAt
      - tags
      - permissions
      properties:
        createdAt:
          type: string
          format: date-time
        creator:
          oneOf:
          - $ref: '#/components/schemas/UserSummary'
          - type: 'null'
        id:
          $ref: '#/components/schemas/RepositoryId'
        lastVersionNumber:
          type: integer
          format: int32
        name:
          $ref: '#/components/schemas/Name'
          description: The name of the repository's first artifact.
        numArtifacts:
          type: integer
          format: int64
        permissions:
          type: array
          items:
            $ref: '#/components/schemas/Permission'
        tags:
          type: array
          items:
            $ref: '#/components/schemas/Tag'
        type:
          $ref: '#/components/schemas/ArtifactType'
        updatedAt:
          type: string
          format: date-time
    ArtifactRepositoryPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/ArtifactRepository'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    ArtifactSpec:
      type: object
      description: An artifact's containers.
      required:
      - containerGroups
      properties:
        a2aEnabled:
          type:
          - boolean
          - 'null'
          description: For `agent` artifacts. Berth stores it for clients, but does not use it.
        containerGroups:
          type: array
          items:
            $ref: '#/components/schemas/ContainerGroup'
          description: Must have exactly one group.
        templateId:
          oneOf:
          - $ref: '#/components/schemas/Name'
            description: For `nim` artifacts. Berth stores it for clients, but does not use it.
          - type: 'null'
        type:
          $ref: '#/components/schemas/ArtifactType'
          description: A copy of the artifact's type. Ignored on input.
    ArtifactStatus:
      type: string
      description: |-
        A draft can be edited, and can be used by one active service at a time or by any number of jobs.
        A locked artifact has a version number, and any number of workloads can use it.
      enum:
      - draft
      - locked
    ArtifactSummary:
      type: object
      description: A summary of an artifact, as shown on a workload.
      required:
      - id
      - name
      - type
      - status
      - artifactRepositoryId
      properties:
        artifactRepositoryId:
          $ref: '#/components/schemas/RepositoryId'
        id:
          $ref: '#/components/schemas/ArtifactId'
        name:
          $ref: '#/components/schemas/Name'
        status:
          $ref: '#/components/schemas/ArtifactStatus'
        type:
          $ref: '#/components/schemas/ArtifactType'
        version:
          type:
          - integer
          - 'null'
          format: int32
    ArtifactType:
      type: string
      description: The kind of program. A `job` runs to completion, and all other types are services.
      enum:
      - service
      - nim
      - agent
      - mcp
      - job
    AuditAction:
      type: string
      description: The kind of change.
      enum:
      - create
      - update
      - delete
      - start
      - stop
      - replace
      - cancelReplacement
      - advanceReplacement
      - cancelBuild
      - promote
      - share
      - resetStatistics
      - forceRelease
      - exec
      - portForward
    AuditEntry:
      type: object
      description: One change, and who made it.
      required:
      - id
      - timestamp
      - action
      - subjectType
      - subjectId
      - details
      properties:
        action:
          $ref: '#/components/schemas/AuditAction'
        actorId:
          oneOf:
          - $ref: '#/components/schemas/UserId'
            description: |-
              The user who made the change. Null if Berth made it, or if it was made with a server
              command.
          - type: 'null'
        actorName:
          type:
          - string
          - 'null'
          description: The actor's username at the time.
        details:
          type: object
          description: The names of the changed fields, with their values if those are short and not secret.
        id:
          $ref: '#/components/schemas/AuditId'
        organizationId:
          oneOf:
          - $ref: '#/components/schemas/OrganizationId'
            description: The organization that owns the changed resource. Null if it belongs to the install.
          - type: 'null'
        subjectId:
          type: string
        subjectType:
          $ref: '#/components/schemas/AuditSubject'
        timestamp:
          type: string
          format: date-time
    AuditEntryPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/AuditEntry'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    AuditId:
      type: string
      description: Identifies an entry of the audit trail.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    AuditSubject:
      type: string
      description: The kind of resource that was changed.
      enum:
      - organization
      - user
      - apiKey
      - bundle
      - workload
      - artifact
      - artifactRepository
      - credential
      - tag
      - encryptionKey
      - configDocument
      - catalog
      - build
      - executionEnvironment
      - cluster
      - schedule
      - volume
      - policy
      - webhook
      - budget
    Autoscaling:
      type: object
      description: 'Autoscaling settings: the range of the replica count, and the metrics that control it.'
      properties:
        enabled:
          type: boolean
          default: true
        maxReplicaCount:
          type: integer
          format: int32
          default: 1
          maximum: 1000
          minimum: 1
        metricsPath:
          type:
          - string
          - 'null'
          description: |-
            The path of the replicas' Prometheus endpoint. Defaults to `/metrics`, or `/v1/metrics` for
            a NIM.
          default: null
        metricsPort:
          type:
          - integer
          - 'null'
          format: int32
          description: The port of the replicas' Prometheus endpoint. Defaults to the primary container's port.
          default: null
          maximum: 65535
          minimum: 1
        minReplicaCount:
          type: integer
          format: int32
          description: The fewest replicas. Set it to 0 to allow scaling to zero.
          default: 0
          minimum: 0
        policies:
          type: array
          items:
            $ref: '#/components/schemas/ScalingPolicy'
          description: The metrics to scale on. The policy that needs the most replicas wins.
          default: []
          maxItems: 8
        scaleDownDelaySeconds:
          type:
          - integer
          - 'null'
          format: int32
          description: How long the load must stay low before a replica is removed. Defaults to 300.
          default: null
          maximum: 86400
          minimum: 0
        scaleToZeroAfterSeconds:
          type:
          - integer
          - 'null'
          format: int32
          description: |-
            How long the workload must get no requests before it scales to zero. The install's default
            is one day.
          default: null
          minimum: 1
    BudgetId:
      type: string
      description: Identifies a budget.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    BudgetInput:
      type: object
      description: A new budget. Give either `organizationId` or `queue`. Each can have one budget for each kind of period.
      required:
      - terms
      properties:
        organizationId:
          oneOf:
          - $ref: '#/components/schemas/OrganizationId'
          - type: 'null'
        period:
          $ref: '#/components/schemas/BudgetPeriod'
        queue:
          oneOf:
          - $ref: '#/components/schemas/QueueName'
            description: A ClusterQueue. The budget is shared by all the organizations that use it.
          - type: 'null'
        terms:
          $ref: '#/components/schemas/BudgetTerms'
      examples:
      - period: month
        queue: research
        terms:
          gpuHours: 2000
    BudgetPeriod:
      type: string
      description: A calendar period in UTC. Weeks begin on Monday.
      enum:
      - day
      - week
      - month
      - quarter
      - year
    BudgetState:
      type: string
      description: A budget is in `warning` from 80%, and `exhausted` from 100%.
      enum:
      - ok
      - warning
      - exhausted
    BudgetTerms:
      type: object
      description: How much a budget allows. It needs `gpuHours`, `cost` or both, and is used up when either is.
      properties:
        cost:
          oneOf:
          - $ref: '#/components/schemas/Decimal'
            description: An amount of money, in the currency of the flavors' prices.
          - type: 'null'
          default: null
        gpuHours:
          oneOf:
          - $ref: '#/components/schemas/Decimal'
          - type: 'null'
          default: null
        whenExhausted:
          $ref: '#/components/schemas/ExhaustionAction'
      examples:
      - cost: 5000
        gpuHours: 2000
        whenExhausted: wait
    Build:
      type: object
      description: One attempt to make a draft's image from its source.
      required:
      - id
      - name
      - artifactId
      - status
      - message
      - imageApplied
      - imageReused
      - createdAt
      - updatedAt
      properties:
        artifactId:
          $ref: '#/components/schemas/ArtifactId'
        createdAt:
          type: string
          format: date-time
        creator:
          oneOf:
          - $ref: '#/components/schemas/UserSummary'
          - type: 'null'
        endedAt:
          type:
          - string
          - 'null'
          format: date-time
        failureReason:
          type:
          - string
          - 'null'
          description: The step that failed, and the end of its output.
        id:
          $ref: '#/components/schemas/BuildId'
        imageApplied:
          type: boolean
          description: Whether the artifact was updated to use the image.
        imageReused:
          type: boolean
          description: Whether the image was reused from an earlier build of the same source and base images.
        imageUri:
          type:
          - string
          - 'null'
          description: The built image, named by its digest.
        message:
          type: string
          description: What the build is doing or waiting for, or how it ended.
        name:
          type: string
        source:
          oneOf:
          - $ref: '#/components/schemas/VersionRef'
            description: The source version that was built. Null if that version has been removed.
          - type: 'null'
        startedAt:
          type:
          - string
          - 'null'
          format: date-time
        status:
          $ref: '#/components/schemas/BuildStatus'
        updatedAt:
          type: string
          format: date-time
    BuildId:
      type: string
      description: Identifies a build.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    BuildOptions:
      type: object
      description: The options of a build. An edit that leaves one out keeps its value, and an empty value removes it.
      properties:
        buildArgs:
          type:
          - object
          - 'null'
          description: Values for the Dockerfile's `ARG`s. The image's history shows them, so they must not be secret.
          default: null
          additionalProperties:
            type: string
          propertyNames:
            type: string
        platform:
          type:
          - string
          - 'null'
          description: The platform to build on and for. Defaults to that of the cluster's nodes.
          default: null
          examples:
          - linux/arm64
        secrets:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/BuildSecret'
          description: What `RUN --mount=type=secret` can read.
          default: null
        target:
          type:
          - string
          - 'null'
          description: The stage to build. Defaults to the last one.
          default: null
    BuildPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Build'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    BuildSecret:
      type: object
      description: One field of a credential, which a Dockerfile's step may read and the image does not keep.
      required:
      - id
      - drCredentialId
      - key
      properties:
        drCredentialId:
          $ref: '#/components/schemas/CredentialId'
        id:
          type: string
          description: The `id` that the Dockerfile's mount names.
        key:
          type: string
          description: The credential's field.
    BuildStatus:
      type: string
      description: |-
        The state of a build. A `PENDING` build has not started, and a `BUILT` one is not yet pushed.
        `COMPLETED`, `FAILED` and `CANCELLED` are final.
      enum:
      - PENDING
      - IN_PROGRESS
      - BUILT
      - COMPLETED
      - FAILED
      - CANCELLED
    BuildSummary:
      type: object
      description: An artifact's newest build.
      required:
      - artifactImageBuildId
      - status
      - createdAt
      properties:
        artifactImageBuildId:
          $ref: '#/components/schemas/BuildId'
        createdAt:
          type: string
          format: date-time
        status:
          $ref: '#/components/schemas/BuildStatus'
    Bundle:
      type: object
      description: A bundle in the configuration format, as admins write it.
      required:
      - name
      - cpu_count
      - memory_mb
      - use_cases
      properties:
        burst_factor:
          oneOf:
          - $ref: '#/components/schemas/BurstFactor'
            description: Sets the CPU and memory limits to this multiple of their requests, unless a limit is given.
          - type: 'null'
        cpu_count:
          $ref: '#/components/schemas/Cpu'
        cpu_limit:
          oneOf:
          - $ref: '#/components/schemas/Cpu'
            description: The CPU that the pod may burst to.
          - type: 'null'
        description:
          oneOf:
          - $ref: '#/components/schemas/Description'
          - type: 'null'
        extra_resources:
          type: object
          description: Further resources for the primary container, such as RDMA devices or huge pages.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        gpu_count:
          type:
          - integer
          - 'null'
          format: int32
          description: |-
            The number of GPUs. Defaults to 1 if the bundle has a GPU maker, type label or resource
            name, and otherwise to 0.
          minimum: 0
        gpu_maker:
          type:
          - string
          - 'null'
        gpu_memory_mb:
          type:
          - integer
          - 'null'
          format: int32
          description: The GPU memory, in units of 2^20 bytes.
          minimum: 0
        gpu_resource_name:
          type:
          - string
          - 'null'
          description: The Kubernetes resource that is requested; `nvidia.com/gpu` by default.
        gpu_type_label:
          type:
          - string
          - 'null'
          description: Selects the GPU nodes, through the `nodeGroups` setting.
        id:
          type: string
          description: The bundle's id. It may be omitted when the URL contains it.
          examples:
          - gpu.l4
        is_default:
          type: boolean
          description: Whether workloads that name neither a bundle nor an allocation get this bundle.
        memory_limit_mb:
          type:
          - integer
          - 'null'
          format: int32
          description: The memory that the pod may burst to, in units of 2^20 bytes.
          minimum: 0
        memory_mb:
          type: integer
          format: int32
          description: The memory, in units of 2^20 bytes.
          minimum: 1
        name:
          $ref: '#/components/schemas/Name'
        source:
          $ref: '#/components/schemas/BundleSource'
        use_cases:
          type: array
          items:
            type: string
          description: What the bundle can be used for. It must include `workload` to run workloads.
      examples:
      - cpu_count: 0.5
        memory_mb: 512
        name: Small
        use_cases:
        - workload
    BundlePage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Bundle'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    BundleSelectionPolicy:
      type: string
      description: How one of several bundles is chosen.
      enum:
      - availability
    BundleSource:
      type: string
      description: Where a bundle is defined. Ignored on input.
      enum:
      - builtIn
      - api
      - LRS_CPU_CONTAINER_SIZES
      - LRS_GPU_CONTAINER_SIZES
    BurstFactor:
      type: number
      format: double
      description: The ratio of a container's limit to its request, from 1 to 1,000 with a precision of 0.001.
      examples:
      - 1.5
    CanaryStep:
      type: object
      description: One step of a canary.
      required:
      - percent
      properties:
        holdSeconds:
          type:
          - integer
          - 'null'
          format: int32
          description: The shortest time that the step lasts. Without it, the step waits to be advanced.
          maximum: 86400
          minimum: 0
        percent:
          type: integer
          format: int32
          description: The candidate's share of the requests.
          maximum: 100
          minimum: 1
    CanaryThresholds:
      type: object
      description: How much worse than the old version a canary may be.
      properties:
        maxErrorRatio:
          type: number
          format: double
          description: The candidate's rate of server errors may be this many times the old version's.
          default: 1.5
          maximum: 1000
          minimum: 1
        maxLatencyRatio:
          type: number
          format: double
          description: The candidate's response times may be this many times the old version's.
          default: 1.25
          maximum: 1000
          minimum: 1
        minRequests:
          type: integer
          format: int32
          description: The requests that each version must answer in a step before that ends by itself.
          default: 100
          maximum: 1000000
          minimum: 1
    Capabilities:
      type: object
      description: Linux capabilities to add and to drop.
      properties:
        add:
          type:
          - array
          - 'null'
          items:
            type: string
        drop:
          type:
          - array
          - 'null'
          items:
            type: string
    CatalogId:
      type: string
      description: Identifies a catalog.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    CatalogVersion:
      type: object
      description: One version of a catalog's files.
      required:
      - catalogVersionId
      - creationDate
      - numFiles
      - size
      properties:
        catalogVersionId:
          $ref: '#/components/schemas/TreeId'
        creationDate:
          type: string
          format: date-time
        numFiles:
          type: integer
          format: int32
          minimum: 0
        size:
          type: integer
          format: int64
          description: The total size, in bytes.
          minimum: 0
    CatalogVersionPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/CatalogVersion'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    ChangeAction:
      type: string
      description: Whether a document is created, updated or unchanged.
      enum:
      - created
      - updated
      - unchanged
    ClaimGrant:
      type: object
      description: A PersistentVolumeClaim in the organization's namespace that its workloads may mount.
      required:
      - claimName
      properties:
        claimName:
          $ref: '#/components/schemas/ClaimName'
        cluster:
          oneOf:
          - $ref: '#/components/schemas/ClusterName'
            description: |-
              The cluster that has the claim, where the workloads that mount it then run. Berth sets it when the claim is
              granted, unless every cluster has a claim of this name.
          - type: 'null'
        readOnly:
          type: boolean
    ClaimName:
      type: string
      description: The name of a PersistentVolumeClaim.
    ClassName:
      type: string
      description: The name of a WorkloadPriorityClass.
    CloneInput:
      type: object
      description: The fields in which a clone differs from the original.
      required:
      - name
      properties:
        name:
          $ref: '#/components/schemas/Name'
      examples:
      - name: hello-next
    Cluster:
      type: object
      description: A Kubernetes cluster that workloads can be placed in.
      required:
      - name
      - mode
      - health
      - flavors
      - workloadCount
      - staleCopyCount
      - networkPolicies
      properties:
        autoscaler:
          oneOf:
          - $ref: '#/components/schemas/NodeAutoscaler'
            description: The program that adds nodes to the cluster, if Berth has found one.
          - type: 'null'
        cause:
          type:
          - string
          - 'null'
          description: Why the cluster cannot be reached.
        flavors:
          type: array
          items:
            $ref: '#/components/schemas/FlavorName'
        health:
          $ref: '#/components/schemas/ClusterHealth'
        mode:
          $ref: '#/components/schemas/ClusterMode'
        name:
          $ref: '#/components/schemas/ClusterName'
        networkPolicies:
          $ref: '#/components/schemas/NetworkPolicies'
        nodeCount:
          type:
          - integer
          - 'null'
          minimum: 0
        staleCopyCount:
          type: integer
          format: int64
          description: |-
            The number of workloads that were requeued while the cluster was lost, and whose old objects
            may remain. The cluster gets no new work until those are removed.
          minimum: 0
        unreachableSince:
          type:
          - string
          - 'null'
          format: date-time
        workloadCount:
          type: integer
          format: int64
          description: |-
            The number of workloads that are admitted to the cluster or still have terminating pods
            there.
          minimum: 0
    ClusterHealth:
      type: string
      description: |-
        Whether Berth can reach a cluster. It is `unknown` until a worker has checked, and `lost` after
        being unreachable for `lossSeconds`.
      enum:
      - unknown
      - available
      - unreachable
      - lost
    ClusterMode:
      type: string
      description: |-
        Whether a cluster accepts work. A `cordoned` cluster gets no new work. A `draining` cluster also
        has its running workloads evicted.
      enum:
      - active
      - cordoned
      - draining
    ClusterName:
      type: string
      description: The name of a cluster.
    ClusterPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Cluster'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    CodeProvider:
      type: string
      description: The wire format's name for the Files API.
      enum:
      - datarobot
    CodeRef:
      type: object
      description: The source that an image is built from.
      required:
      - datarobot
      properties:
        datarobot:
          $ref: '#/components/schemas/VersionRef'
        provider:
          $ref: '#/components/schemas/CodeProvider'
        type:
          $ref: '#/components/schemas/CodeProvider'
    CohortName:
      type: string
      description: The name of a Cohort.
    CohortQuota:
      type: object
      description: A cohort's total of one resource on one flavor. A null quota means unlimited.
      required:
      - flavor
      - resource
      - used
      properties:
        flavor:
          $ref: '#/components/schemas/FlavorName'
        nominalQuota:
          type:
          - number
          - 'null'
          format: double
        resource:
          $ref: '#/components/schemas/ResourceName'
        used:
          type: number
          format: double
    CohortTotal:
      type: object
      description: What a cohort and all the cohorts and queues below it own and use.
      required:
      - name
      - quotas
      properties:
        name:
          $ref: '#/components/schemas/CohortName'
        quotas:
          type: array
          items:
            $ref: '#/components/schemas/CohortQuota'
    ConcurrencyTrend:
      type: object
      description: Requests in flight, and how that has changed.
      required:
      - count
      - trend
      properties:
        count:
          type: integer
          format: int64
          description: The requests in flight now.
        trend:
          type: number
          format: double
          description: The change in peak concurrency.
    ConfigChanges:
      type: object
      description: What applying the documents changed, or would change in a dry run.
      required:
      - dryRun
      - changes
      - warnings
      properties:
        changes:
          type: array
          items:
            $ref: '#/components/schemas/DocumentChange'
          description: One entry for each document that is not skipped, in the order given.
        createdOrganizations:
          type: array
          items:
            type: string
          description: The names of the organizations that `Namespace` documents create.
        dryRun:
          type: boolean
          description: Whether this was a dry run, which stores nothing.
        skipped:
          type: array
          items:
            $ref: '#/components/schemas/SkippedDocument'
          description: The documents that are meant for other programs. Berth stores nothing of them.
        warnings:
          type: array
          items:
            type: string
          description: Warnings about the whole resulting configuration, such as organizations without a queue.
    Container:
      type: object
      description: One container of a replica.
      properties:
        build:
          oneOf:
          - $ref: '#/components/schemas/BuildSummary'
            description: The artifact's newest build. Ignored on input.
          - type: 'null'
          default: null
        description:
          $ref: '#/components/schemas/Description'
        entrypoint:
          type:
          - array
          - 'null'
          items:
            type: string
          description: Replaces the image's entrypoint and command. No shell reads it, and nothing in it is expanded.
          default: null
        environmentVars:
          type: array
          items:
            $ref: '#/components/schemas/EnvironmentVariable'
          default: []
        imageBuildConfig:
          oneOf:
          - $ref: '#/components/schemas/ImageBuildConfig'
            description: How to build the image from source. Allowed only on the primary container.
          - type: 'null'
          default: null
        imageUri:
          type: string
          description: The image to run. Required unless the image is built from source.
          default: ''
          examples:
          - nginxinc/nginx-unprivileged:stable-alpine
        livenessProbe:
          oneOf:
          - $ref: '#/components/schemas/Probe'
            description: |-
              Restarts the container when the probe fails. It takes effect after the container's first
              successful response.
          - type: 'null'
          default: null
        name:
          oneOf:
          - $ref: '#/components/schemas/Name'
            description: |-
              The name by which the runtime refers to this container. Defaults to `primary` or
              `container-<index>`.
          - type: 'null'
          default: null
        port:
          type:
          - integer
          - 'null'
          format: int32
          description: |-
            The port that the primary container listens on. Required for a service's primary container,
            and not allowed elsewhere.
          default: null
          maximum: 65535
          minimum: 1
        primary:
          type: boolean
          description: The one container of the group that receives traffic.
          default: false
        protocol:
          oneOf:
          - $ref: '#/components/schemas/ContainerProtocol'
            description: What the server speaks on `port`. Defaults to `http`. An update that omits it keeps the earlier value.
          - type: 'null'
          default: null
        readinessProbe:
          oneOf:
          - $ref: '#/components/schemas/Probe'
            description: Decides whether a replica gets traffic. Without it, the primary's port must accept connections.
          - type: 'null'
          default: null
        routes:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/PathRule'
          description: |-
            Paths that need no API key. Allowed only on the primary container, and only if the install
            sets `routesEnabled`.
          default: null
        securityContext:
          oneOf:
          - $ref: '#/components/schemas/SecurityContext'
          - type: 'null'
          default: null
        startupProbe:
          oneOf:
          - $ref: '#/components/schemas/Probe'
            description: The other two probes start only after this one passes.
          - type: 'null'
          default: null
    ContainerExit:
      type: object
      description: How a container ended.
      required:
      - status
      - reason
      - message
      properties:
        exitCode:
          type:
          - integer
          - 'null'
          format: int32
        finishedAt:
          type:
          - string
          - 'null'
          format: date-time
        message:
          type: string
        reason:
          type: string
          examples:
          - OOMKilled
        startedAt:
          type:
          - string
          - 'null'
          format: date-time
        status:
          $ref: '#/components/schemas/ContainerPhase'
    ContainerGroup:
      type: object
      description: The containers of one pod.
      required:
      - containers
      properties:
        containers:
          type: array
          items:
            $ref: '#/components/schemas/Container'
        name:
          $ref: '#/components/schemas/Name'
    ContainerPhase:
      type: string
      description: The phase of a container.
      enum:
      - running
      - waiting
      - terminated
      - unknown
    ContainerProtocol:
      type: string
      description: 'What a server speaks: HTTP/1.1, HTTP/2 without TLS, or gRPC without TLS.'
      enum:
      - http
      - h2c
      - grpc
    ContainerReport:
      type: object
      description: The state of one container.
      required:
      - name
      - image
      - status
      - ready
      - restartCount
      properties:
        exitCode:
          type:
          - integer
          - 'null'
          format: int32
        finishedAt:
          type:
          - string
          - 'null'
          format: date-time
        image:
          type: string
        lastState:
          oneOf:
          - $ref: '#/components/schemas/ContainerExit'
            description: How the container's previous run ended.
          - type: 'null'
        message:
          type:
          - string
          - 'null'
        name:
          type: string
          description: 'The container''s name in the pod: its own if Kubernetes allows that, otherwise `container-N`.'
        ready:
          type: boolean
        reason:
          type:
          - string
          - 'null'
          examples:
          - ImagePullBackOff
        restartCount:
          type: integer
          format: int32
          minimum: 0
        startedAt:
          type:
          - string
          - 'null'
          format: date-time
        status:
          $ref: '#/components/schemas/ContainerPhase'
    ContainerRuntime:
      type: object
      description: The size of one container.
      required:
      - name
      properties:
        name:
          $ref: '#/components/schemas/Name'
          description: The name of one of the artifact's containers.
        resourceAllocation:
          oneOf:
          - $ref: '#/components/schemas/ResourceAllocation'
          - type: 'null'
    Cpu:
      type: number
      format: double
      description: CPU cores, with a precision of 0.001. On input it may also be a string, such as `"500m"`.
      examples:
      - 0.5
      minimum: 0
    Credential:
      type: object
      description: A credential. No route ever returns its secret fields.
      required:
      - credentialId
      - name
      - credentialType
      - description
      - creationDate
      properties:
        creationDate:
          type: string
          format: date-time
        credentialId:
          $ref: '#/components/schemas/CredentialId'
        credentialType:
          $ref: '#/components/schemas/CredentialType'
        description:
          $ref: '#/components/schemas/Description'
        name:
          $ref: '#/components/schemas/Name'
    CredentialId:
      type: string
      description: Identifies a credential.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    CredentialInput:
      type: object
      description: |-
        A new credential, or a change to one. To create one, give `name`, `credentialType` and
        that type's secret fields. In a change, omitted fields are kept, and the type cannot
        change.
      properties:
        apiToken:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        awsAccessKeyId:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        awsSecretAccessKey:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        awsSessionToken:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        azureConnectionString:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        azureTenantId:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        clientId:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        clientSecret:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        credentialType:
          oneOf:
          - $ref: '#/components/schemas/CredentialType'
          - type: 'null'
        databricksAccessToken:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        description:
          oneOf:
          - $ref: '#/components/schemas/Description'
          - type: 'null'
        gcpKey:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        name:
          oneOf:
          - $ref: '#/components/schemas/Name'
            description: The name, which must be unique in the organization.
          - type: 'null'
        passphrase:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        password:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        privateKeyStr:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        refreshToken:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        server:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        token:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
        user:
          oneOf:
          - $ref: '#/components/schemas/Secret'
          - type: 'null'
      examples:
      - credentialType: basic
        name: database
        password: example
        user: app
    CredentialPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Credential'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    CredentialType:
      type: string
      description: |-
        The kind of credential. `container_registry` is a Berth extension, with `server`, `user` and
        `password` for pulling private images.
      enum:
      - api_token
      - basic
      - bearer
      - oauth
      - s3
      - gcp
      - azure
      - azure_service_principal
      - databricks_access_token_account
      - snowflake_key_pair_user_account
      - container_registry
    Decimal:
      type: number
      format: double
      description: A number from 0 to a billion, with at most six decimals.
      maximum: 1000000000
      minimum: 0
    DeletedFiles:
      allOf:
      - $ref: '#/components/schemas/NewVersion'
      - type: object
        required:
        - results
        properties:
          results:
            type: array
            items:
              $ref: '#/components/schemas/DeletedPath'
      description: The version that a deletion made, and what it left out.
    DeletedPath:
      type: object
      description: What the deletion of one path removed.
      required:
      - path
      - numFilesDeleted
      properties:
        numFilesDeleted:
          type: integer
          minimum: 0
        path:
          $ref: '#/components/schemas/SourcePath'
    DeliveryId:
      type: string
      description: Identifies one message to a webhook, through all its attempts.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    DeliveryStatus:
      type: string
      description: A delivery is `failed` once its last attempt has.
      enum:
      - pending
      - delivered
      - failed
    Description:
      type: string
      description: Any text of up to 10,000 characters.
      maxLength: 10000
    Diagnosis:
      type: object
      description: Why a workload is not running, and what to do about it.
      required:
      - stage
      - summary
      - details
      properties:
        details:
          $ref: '#/components/schemas/DiagnosisDetails'
        remedy:
          type:
          - string
          - 'null'
        stage:
          $ref: '#/components/schemas/DiagnosisStage'
        summary:
          type: string
      examples:
      - details:
          container: primary
          image: registry.example/hello:2
        remedy: Check its name and tag.
        stage: image
        summary: The image registry.example/hello:2 cannot be pulled.
    DiagnosisDetails:
      type: object
      description: The details of a diagnosis. Only the fields that are relevant to the stage are present.
      properties:
        container:
          type:
          - string
          - 'null'
        exitCode:
          type:
          - integer
          - 'null'
          format: int32
        image:
          type:
          - string
          - 'null'
        isIdle:
          type:
          - boolean
          - 'null'
          description: True if the idle policy has warned the workload. The summary says when it will be stopped.
        logTail:
          type:
          - array
          - 'null'
          items:
            type: string
          description: The last lines that the container wrote.
        memoryLimit:
          oneOf:
          - $ref: '#/components/schemas/Memory'
            description: The memory limit of the container that was killed.
          - type: 'null'
        oomKilled:
          type:
          - boolean
          - 'null'
        port:
          type:
          - integer
          - 'null'
          format: int32
          description: The port that the artifact declares for the container.
          minimum: 0
        position:
          type:
          - integer
          - 'null'
          format: int64
          description: The workload's position among those waiting in its queue; 1 is next.
          minimum: 0
        probe:
          oneOf:
          - $ref: '#/components/schemas/ProbeKind'
          - type: 'null'
        probePath:
          type:
          - string
          - 'null'
        probePort:
          type:
          - integer
          - 'null'
          format: int32
          minimum: 0
        protonId:
          oneOf:
          - $ref: '#/components/schemas/ProtonId'
            description: The active proton, or a replacement's candidate.
          - type: 'null'
        queue:
          oneOf:
          - $ref: '#/components/schemas/QueueName'
          - type: 'null'
        reason:
          type:
          - string
          - 'null'
          description: A machine-readable reason, as in `statusDetails`.
        reasons:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/WaitReason'
          description: Every reason why the workload waits for admission.
        serverErrorRate:
          type:
          - number
          - 'null'
          format: double
          description: The share of the latest requests that got a status of 500 or above.
        shortfall:
          oneOf:
          - $ref: '#/components/schemas/QuotaShortfall'
          - type: 'null'
        since:
          type:
          - string
          - 'null'
          format: date-time
          description: When the problem was first seen. The pods that showed it may be gone by now.
    DiagnosisStage:
      type: string
      description: |-
        The stage that blocks a workload, in the order in which a workload passes through them.
        `cluster` can block it at any point.
      enum:
      - queue
      - namespaceQuota
      - nodeFit
      - image
      - crash
      - probe
      - network
      - requests
      - cluster
      - none
    DockerfileConfig:
      type: object
      description: The Dockerfile to build with, or what to generate one from.
      properties:
        entrypoint:
          type:
          - array
          - 'null'
          items:
            type: string
        executionEnvironmentId:
          oneOf:
          - $ref: '#/components/schemas/EnvironmentId'
            description: |-
              Required for a generated Dockerfile, as are `executionEnvironmentVersionId` and
              `entrypoint`.
          - type: 'null'
        executionEnvironmentVersionId:
          oneOf:
          - $ref: '#/components/schemas/EnvironmentVersionId'
          - type: 'null'
        path:
          type:
          - string
          - 'null'
          description: The path of a provided Dockerfile within the source. Defaults to `./Dockerfile`.
        source:
          $ref: '#/components/schemas/DockerfileSource'
    DockerfileSource:
      type: string
      description: Whether the source has a Dockerfile or Berth writes one.
      enum:
      - provided
      - generated
    DocumentChange:
      type: object
      description: The change to one document.
      required:
      - kind
      - name
      - action
      - fields
      properties:
        action:
          $ref: '#/components/schemas/ChangeAction'
        fields:
          type: array
          items:
            $ref: '#/components/schemas/FieldChange'
          description: The fields that differ, if the document is updated.
        kind:
          $ref: '#/components/schemas/DocumentKind'
        name:
          type: string
        namespace:
          type:
          - string
          - 'null'
    DocumentKind:
      type: string
      description: The kind of a configuration document. Each kind refers only to kinds that are listed before it.
      enum:
      - Configuration
      - Namespace
      - Bundle
      - PriorityClass
      - WorkloadPriorityClass
      - Cluster
      - Topology
      - ResourceFlavor
      - ProvisioningRequestConfig
      - AdmissionCheck
      - Cohort
      - ClusterQueue
      - LocalQueue
      - ResourceQuota
      - LimitRange
      - Preset
    DocumentList:
      type: object
      description: Documents, as `kubectl get` prints them.
      required:
      - apiVersion
      - kind
      - items
      properties:
        apiVersion:
          type: string
          examples:
          - v1
        items:
          type: array
          items:
            type: object
          description: The documents. Each has `apiVersion`, `kind`, `metadata` and, for most kinds, `spec`.
        kind:
          type: string
          examples:
          - List
      examples:
      - apiVersion: v1
        items:
        - apiVersion: kueue.x-k8s.io/v1beta2
          kind: ResourceFlavor
          metadata:
            name: any
        kind: List
    EnclaveSelectionPolicy:
      type: string
      description: |-
        Who chooses a workload's cluster. With `availability` the scheduler does, and with `manual` the workload
        runs only in the cluster that `enclaves` names.
      enum:
      - availability
      - manual
    EntityId:
      type: string
      description: Identifies a workload, an artifact or an artifact repository.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    EntityType:
      type: string
      description: The kinds of resource that can be tagged and shared.
      enum:
      - workload
      - artifact
      - artifactRepository
    EnvironmentId:
      type: string
      description: Identifies an execution environment.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    EnvironmentInput:
      type: object
      description: A base image to register.
      required:
      - name
      - imageUri
      properties:
        description:
          $ref: '#/components/schemas/Description'
        imageUri:
          type: string
          description: The image of the environment's first version.
        name:
          $ref: '#/components/schemas/Name'
        programmingLanguage:
          oneOf:
          - $ref: '#/components/schemas/Name'
            description: A label that helps users choose. It does not affect builds. Defaults to `other`.
          - type: 'null'
      examples:
      - imageUri: registry.example/python:3.12
        name: Python 3.12
    EnvironmentVariable:
      type: object
      description: 'An environment variable: plain text, a field of a credential, or the workload''s own API key.'
      properties:
        drCredentialId:
          oneOf:
          - $ref: '#/components/schemas/CredentialId'
            description: The credential to read, when `source` is `dr-credential`.
          - type: 'null'
        key:
          type:
          - string
          - 'null'
          description: The secret field of the credential to read, when `source` is `dr-credential`.
        name:
          type:
          - string
          - 'null'
        source:
          $ref: '#/components/schemas/VariableSource'
        value:
          type:
          - string
          - 'null'
          description: |-
            The value, when `source` is `string`. It reaches the container as written; `$(OTHER)` is not
            expanded.
    EnvironmentVersion:
      type: object
      description: One image of an execution environment.
      required:
      - id
      - imageUri
      - createdAt
      properties:
        createdAt:
          type: string
          format: date-time
        id:
          $ref: '#/components/schemas/EnvironmentVersionId'
        imageUri:
          type: string
    EnvironmentVersionId:
      type: string
      description: Identifies a version of an execution environment.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    EnvironmentVersionInput:
      type: object
      description: A new image for an execution environment.
      required:
      - imageUri
      properties:
        imageUri:
          type: string
      examples:
      - imageUri: registry.example/python:3.12.9
    ErrorRateTrend:
      type: object
      description: The share of requests that failed, and how that has changed.
      required:
      - rate
      - trend
      properties:
        rate:
          type: number
          format: double
        trend:
          type: number
          format: double
    Event:
      type: object
      description: Something that happened to a workload.
      required:
      - id
      - workloadId
      - timestamp
      - eventType
      - details
      properties:
        actorId:
          oneOf:
          - $ref: '#/components/schemas/UserId'
            description: The user who caused the event. Null if Berth acted by itself.
          - type: 'null'
        details:
          $ref: '#/components/schemas/EventDetails'
        eventType:
          $ref: '#/components/schemas/EventType'
        id:
          $ref: '#/components/schemas/EventId'
        timestamp:
          type: string
          format: date-time
        workloadId:
          $ref: '#/components/schemas/WorkloadId'
    EventDetails:
      type: object
      description: An event's message, and the resources that it concerns.
      required:
      - message
      - protonId
      properties:
        artifactId:
          oneOf:
          - $ref: '#/components/schemas/ArtifactId'
          - type: 'null'
        candidateProtonIds:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ProtonId'
        message:
          type: string
        protonId:
          $ref: '#/components/schemas/ProtonId'
        protonStatuses:
          type:
          - object
          - 'null'
          description: The candidate's replicas at the time of the event, keyed by proton id.
          additionalProperties:
            $ref: '#/components/schemas/StatusDetails'
          propertyNames:
            type: string
        reason:
          type:
          - string
          - 'null'
        replacementId:
          oneOf:
          - $ref: '#/components/schemas/ReplacementId'
            description: Set on replacement events, as are `artifactId`, `candidateProtonIds` and `protonStatuses`.
          - type: 'null'
        scaling:
          oneOf:
          - $ref: '#/components/schemas/ScalingChange'
            description: Set on autoscaling events.
          - type: 'null'
    EventId:
      type: string
      description: Identifies an event.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    EventPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Event'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    EventType:
      type: string
      description: The kind of event.
      enum:
      - Workload Created
      - Workload Updated
      - Workload Start Requested
      - Workload Stop Requested
      - Workload Deleted
      - Proton Waiting
      - Proton Admitted
      - Proton Refused
      - Proton Running
      - Proton Not Ready
      - Proton Errored
      - Proton Stopped
      - Proton Preempted
      - Proton Requeued
      - Proton Moved
      - Proton Move Held
      - Proton Retried
      - Proton Scaled
      - Proton Scale-Up Held
      - Proton Metric Missing
      - Proton Succeeded
      - Proton Failed
      - Proton Release Forced
      - Workload Promoted
      - Workload Expired
      - Workload Idle
      - Replacement Started
      - Replacement Capped
      - Replacement Completed
      - Replacement Failed
      - Replacement Cancelled
    EvictionReason:
      type: string
      description: The preemption rule under which a workload is evicted.
      enum:
      - InClusterQueue
      - InCohortReclamation
      - InCohortReclaimWhileBorrowing
      - InCohortFairSharing
    ExecutionEnvironment:
      type: object
      description: A base image that admins offer to every organization, for generated Dockerfiles.
      required:
      - id
      - name
      - description
      - programmingLanguage
      - isPublic
      - useCases
      - latestVersion
      - latestSuccessfulVersion
      - createdAt
      properties:
        createdAt:
          type: string
          format: date-time
        description:
          $ref: '#/components/schemas/Description'
        id:
          $ref: '#/components/schemas/EnvironmentId'
        isPublic:
          type: boolean
          description: Always true, because every organization can use every environment.
        latestSuccessfulVersion:
          $ref: '#/components/schemas/EnvironmentVersion'
          description: |-
            Always the same as `latestVersion`, because a version is an existing image and needs no
            build.
        latestVersion:
          $ref: '#/components/schemas/EnvironmentVersion'
        name:
          $ref: '#/components/schemas/Name'
        programmingLanguage:
          $ref: '#/components/schemas/Name'
        useCases:
          type: array
          items:
            type: string
    ExecutionEnvironmentPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/ExecutionEnvironment'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    ExhaustionAction:
      type: string
      description: |-
        What happens when a budget is used up. With `wait`, new work waits and running work goes on. With `stop`,
        running work is also stopped.
      enum:
      - wait
      - stop
    FaultCode:
      type: string
      description: The kind of a fault in a request.
      enum:
      - missing
      - invalid
      - not_found
      - extra_forbidden
    FeatureFlag:
      type: object
      description: Whether one feature is on.
      required:
      - name
      properties:
        name:
          $ref: '#/components/schemas/Name'
        value:
          type: boolean
          description: Ignored on input.
    FeatureFlags:
      type: object
      description: A list of feature flags.
      required:
      - entitlements
      properties:
        entitlements:
          type: array
          items:
            $ref: '#/components/schemas/FeatureFlag'
      examples:
      - entitlements:
        - name: WORKLOAD_API
    FieldChange:
      type: object
      description: A changed field. Null means that the field is absent.
      required:
      - path
      - before
      - after
      properties:
        after: {}
        before: {}
        path:
          type: string
          examples:
          - resourceGroups[0].flavors[0].resources[2].nominalQuota
    FieldProblem:
      type: object
      description: |-
        One validation error. It is given in both forms that clients expect: `path`, `message`, `code`
        and `loc`, `msg`, `type`.
      required:
      - path
      - message
      - code
      - loc
      - msg
      - type
      properties:
        code:
          $ref: '#/components/schemas/FaultCode'
        loc:
          type: array
          items:
            $ref: '#/components/schemas/PathStep'
        message:
          type: string
        msg:
          type: string
        path:
          type: string
          examples:
          - runtime.containerGroups[0].replicaCount
        type:
          $ref: '#/components/schemas/FaultCode'
    FigureSource:
      type: object
      description: Where a request or a limit came from.
      properties:
        kind:
          $ref: '#/components/schemas/FigureSourceKind'
        name:
          type:
          - string
          - 'null'
          description: The name of the bundle, preset or LimitRange.
          default: null
    FigureSourceKind:
      type: string
      description: |-
        The kind of source. `allocation` is the runtime's own `resourceAllocation`, and `request` means
        that a limit was set equal to its request.
      enum:
      - allocation
      - preset
      - bundle
      - limitRange
      - default
      - request
    FigureSources:
      type: object
      description: Where each of a container's requests and limits came from.
      properties:
        cpu:
          $ref: '#/components/schemas/FigureSource'
        cpuLimit:
          $ref: '#/components/schemas/FigureSource'
        gpu:
          $ref: '#/components/schemas/FigureSource'
        memory:
          $ref: '#/components/schemas/FigureSource'
        memoryLimit:
          $ref: '#/components/schemas/FigureSource'
    FileContent:
      type: string
      format: binary
      description: A file's bytes.
    FileDeletion:
      type: object
      description: The paths to leave out of a new version.
      required:
      - paths
      properties:
        paths:
          type: array
          items:
            $ref: '#/components/schemas/SourcePath'
          description: The files and folders to delete. A folder is deleted with its contents.
      examples:
      - paths:
        - notes.txt
    FileKind:
      type: string
      description: Whether a file is plain, executable or a link.
      enum:
      - file
      - executable
      - link
    FlavorName:
      type: string
      description: The name of a ResourceFlavor.
    Flavors:
      type: object
      description: The flavor that each resource is taken from.
      additionalProperties:
        type: string
      propertyNames:
        type: string
    ForecastEviction:
      type: object
      description: A workload that admission would preempt.
      required:
      - reason
      properties:
        reason:
          $ref: '#/components/schemas/EvictionReason'
        replicaCount:
          type:
          - integer
          - 'null'
          format: int32
          description: How many replicas a service would give up. Null if the whole workload would be evicted.
          minimum: 0
        workloadId:
          oneOf:
          - $ref: '#/components/schemas/WorkloadId'
            description: Null for a workload of another organization.
          - type: 'null'
    GroupRuntime:
      type: object
      description: The size and number of a container group's replicas.
      properties:
        autoscaling:
          oneOf:
          - $ref: '#/components/schemas/Autoscaling'
          - type: 'null'
          default: null
        bundleSelectionPolicy:
          $ref: '#/components/schemas/BundleSelectionPolicy'
        containers:
          type: array
          items:
            $ref: '#/components/schemas/ContainerRuntime'
          default: []
        name:
          type: string
          default: default
        replicaCount:
          type:
          - integer
          - 'null'
          format: int32
          description: The number of replicas. Defaults to 1, and is null while `autoscaling` is enabled.
          default: null
          maximum: 1000
          minimum: 1
        resolvedBundle:
          oneOf:
          - $ref: '#/components/schemas/ResolvedBundle'
            description: |-
              The bundle that was admitted or, if none was named, the smallest bundle that fits the pod.
              Ignored on input.
          - type: 'null'
          default: null
        resolvedResources:
          oneOf:
          - $ref: '#/components/schemas/ResolvedResources'
            description: Each container's requests and limits, and where each value came from. Ignored on input.
          - type: 'null'
          default: null
        resourceBundles:
          type: array
          items:
            type: string
          description: Bundle ids in order of preference. The pod gets the first bundle that can be admitted.
          default: []
          maxItems: 16
        scratchSpace:
          oneOf:
          - $ref: '#/components/schemas/Memory'
            description: |-
              The size of `/scratch`, a folder on the node's disk that lasts as long as the pod. 0 means
              no scratch space.
          - type: 'null'
          default: null
        sharedMemory:
          oneOf:
          - $ref: '#/components/schemas/Memory'
            description: |-
              The size of `/dev/shm`, which counts toward memory. For a pod with GPUs it defaults to a
              quarter of the memory. 0 uses the node's default, which is usually 64Mi.
          - type: 'null'
          default: null
        volumes:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Volume'
          default: null
          maxItems: 16
    Health:
      type: object
      description: The response to a health check.
      required:
      - status
      properties:
        status:
          type: string
          examples:
          - ok
    HeldResources:
      type: object
      description: What all the replicas of a workload have reserved.
      required:
      - replicas
      - gpus
      - cpu
      - memoryBytes
      properties:
        cpu:
          type: number
          format: double
          description: The CPU, in cores.
        gpus:
          type: integer
          format: int32
          minimum: 0
        memoryBytes:
          type: number
          format: double
        replicas:
          type: integer
          format: int32
          minimum: 0
    IdlePolicy:
      type: object
      description: What Berth does about workloads that hold GPUs without using them. By default it does nothing.
      properties:
        exemptOrganizationIds:
          type: array
          items:
            $ref: '#/components/schemas/OrganizationId'
          default: []
          maxItems: 1000
        exemptWorkloadIds:
          type: array
          items:
            $ref: '#/components/schemas/WorkloadId'
          default: []
          maxItems: 1000
        stopAfterWarningSeconds:
          type:
          - integer
          - 'null'
          format: int32
          description: How long after the warning it is stopped, if it is still idle. Null means that it is only warned.
          default: null
          minimum: 1
        warnAfterSeconds:
          type:
          - integer
          - 'null'
          format: int32
          description: How long a workload may be idle before its users are warned. Null turns the policy off.
          default: null
          minimum: 1
      examples:
      - stopAfterWarningSeconds: 3600
        warnAfterSeconds: 7200
    ImageBuildConfig:
      type: object
      description: How the primary container's image is built.
      properties:
        codeRef:
          oneOf:
          - $ref: '#/components/schemas/CodeRef'
            description: The uploaded source. It must be set before a build can start.
          - type: 'null'
          default: null
        dockerfile:
          $ref: '#/components/schemas/DockerfileConfig'
        options:
          $ref: '#/components/schemas/BuildOptions'
    ImageDigest:
      type: string
      description: The hash of an image's manifest, such as `sha256:9f86…`.
    Importance:
      type: string
      description: How much a workload matters to its owner.
      enum:
      - low
      - moderate
      - high
      - critical
    IssuedApiKey:
      allOf:
      - $ref: '#/components/schemas/ApiKey'
      - type: object
        required:
        - key
        properties:
          key:
            type: string
            description: The secret. It is shown only once, because Berth stores only its hash.
      description: A newly issued API key, with its secret.
    JobArray:
      type: object
      description: Makes a job an array of tasks. Each runs the job with its own `BERTH_ARRAY_INDEX`, counted from 0.
      required:
      - count
      properties:
        count:
          type: integer
          format: int32
          maximum: 10000
          minimum: 1
        maxParallel:
          type: integer
          format: int32
          description: How many tasks may wait for quota or run at once. The default is 100.
          maximum: 1000
          minimum: 1
    JobProgress:
      type: object
      description: A job's retries and exit code.
      required:
      - retries
      properties:
        exitCode:
          type:
          - integer
          - 'null'
          format: int32
          description: |-
            0 if the job has succeeded. Otherwise, the exit code of the first pod that failed in its
            last failed attempt.
        retries:
          type: integer
          format: int32
          description: How many retries the job has used.
          minimum: 0
        tasks:
          oneOf:
          - $ref: '#/components/schemas/TaskCounts'
            description: Set for an array.
          - type: 'null'
    JobRuntime:
      type: object
      description: Settings for an artifact of type `job`. The job's number of pods is `replicaCount`.
      properties:
        after:
          type: array
          items:
            $ref: '#/components/schemas/Name'
          description: The jobs that must succeed before this one asks for quota, each by its id or its name.
          default: []
          maxItems: 100
        array:
          oneOf:
          - $ref: '#/components/schemas/JobArray'
          - type: 'null'
          default: null
        deadlineSeconds:
          type:
          - integer
          - 'null'
          format: int32
          description: How long the job may run after its latest admission, including retries.
          default: null
          maximum: 31536000
          minimum: 1
        gracePeriodSeconds:
          type:
          - integer
          - 'null'
          format: int32
          description: |-
            The time from SIGTERM to SIGKILL, in which the job can write a checkpoint. Defaults to 30,
            and the install sets the maximum.
          default: null
          minimum: 0
        maxRetries:
          type: integer
          format: int32
          description: |-
            How many times all pods restart after one fails. A preemption, a drain or a lost node does
            not count as a retry.
          default: 0
          maximum: 100
          minimum: 0
        requeueOnClusterLoss:
          type: boolean
          description: |-
            Whether the job restarts in another cluster when its cluster is lost. It may then run twice,
            since the old pods may still be running.
          default: false
    KeyRateLimit:
      type: object
      description: How fast a key may call workloads, through all gateways together.
      required:
      - requestsPerMinute
      properties:
        burst:
          type:
          - integer
          - 'null'
          format: int32
          description: How many requests may come at once after a pause. Defaults to the requests of ten seconds.
          maximum: 1000000
          minimum: 1
        requestsPerMinute:
          type: integer
          format: int32
          maximum: 60000000
          minimum: 1
    KeyScope:
      type: object
      description: What a key may do, which is never more than its user may. Give one of the two fields.
      properties:
        invoke:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/WorkloadId'
          description: The key can call these workloads through the gateway, and can do nothing else.
          default: null
          maxItems: 100
          minItems: 1
        readOnly:
          type: boolean
          description: The key can read through the API. It cannot change anything, or call a workload.
          default: false
    KeyStatistics:
      type: object
      description: The requests that one API key made to a workload in a period.
      required:
      - apiKeyId
      - totalRequests
      - userErrors
      - serverErrors
      - responseTime
      properties:
        apiKeyId:
          $ref: '#/components/schemas/ApiKeyId'
        name:
          oneOf:
          - $ref: '#/components/schemas/Name'
            description: The key's name. Null if the key has been revoked.
          - type: 'null'
        responseTime:
          type: integer
          format: int64
          description: The mean response time, in milliseconds.
        serverErrors:
          type: integer
          format: int64
        totalRequests:
          type: integer
          format: int64
        userErrors:
          type: integer
          format: int64
        username:
          oneOf:
          - $ref: '#/components/schemas/Name'
            description: Null if the key has been revoked.
          - type: 'null'
    KeyStatisticsPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/KeyStatistics'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    KeyValue:
      type: object
      description: A tag, with the resource that it labels.
      required:
      - id
      - entityType
      - entityId
      - category
      - name
      - value
      - valueType
      - description
      - creatorId
      - createdAt
      properties:
        category:
          $ref: '#/components/schemas/KeyValueCategory'
        createdAt:
          type: string
          format: date-time
        creatorId:
          $ref: '#/components/schemas/UserId'
        description:
          $ref: '#/components/schemas/Description'
        entityId:
          $ref: '#/components/schemas/EntityId'
        entityType:
          $ref: '#/components/schemas/EntityType'
        id:
          $ref: '#/components/schemas/TagId'
        name:
          $ref: '#/components/schemas/Name'
        value:
          $ref: '#/components/schemas/Description'
        valueType:
          $ref: '#/components/schemas/KeyValueType'
    KeyValueCategory:
      type: string
      description: The category of a key-value. Berth supports only tags.
      enum:
      - tag
    KeyValueInput:
      type: object
      description: A tag to add.
      required:
      - entityType
      - entityId
      - name
      properties:
        category:
          $ref: '#/components/schemas/KeyValueCategory'
        description:
          $ref: '#/components/schemas/Description'
        entityId:
          $ref: '#/components/schemas/EntityId'
        entityType:
          $ref: '#/components/schemas/EntityType'
        name:
          $ref: '#/components/schemas/Name'
          description: The tag's name, which must be unique on its entity.
        value:
          $ref: '#/components/schemas/Description'
        valueType:
          $ref: '#/components/schemas/KeyValueType'
      examples:
      - entityId: 6b2e43a0c1d94f27a85e10b3
        entityType: workload
        name: stage
        value: production
    KeyValuePage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/KeyValue'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    KeyValuePatch:
      type: object
      description: A change to a tag. Omitted fields are unchanged. A tag cannot move to another entity.
      properties:
        category:
          oneOf:
          - $ref: '#/components/schemas/KeyValueCategory'
          - type: 'null'
        description:
          oneOf:
          - $ref: '#/components/schemas/Description'
          - type: 'null'
        entityId:
          oneOf:
          - $ref: '#/components/schemas/EntityId'
          - type: 'null'
        entityType:
          oneOf:
          - $ref: '#/components/schemas/EntityType'
          - type: 'null'
        name:
          oneOf:
          - $ref: '#/components/schemas/Name'
          - type: 'null'
        value:
          oneOf:
          - $ref: '#/components/schemas/Description'
          - type: 'null'
        valueType:
          oneOf:
          - $ref: '#/components/schemas/KeyValueType'
          - type: 'null'
      examples:
      - value: staging
    KeyValueType:
      type: string
      description: The type of a key-value's value.
      enum:
      - string
    LevelName:
      type: string
      description: The node label that stands for a level of a Topology.
    Limit:
      type: integer
      format: int32
      description: An upper limit, which is at least 1. An absent limit means unlimited.
      minimum: 1
    Limits:
      type: object
      description: An organization's entitlements. Null means no limit.
      properties:
        maxConcurrentWorkloads:
          oneOf:
          - $ref: '#/components/schemas/Limit'
            description: |-
              The most workloads that may be active (neither stopped nor finished) across all of the
              organization's users.
          - type: 'null'
        maxWorkloadReplicas:
          oneOf:
          - $ref: '#/components/schemas/Limit'
            description: The most replicas that one workload may have.
          - type: 'null'
    LimitsPatch:
      type: object
      description: A change of entitlements. An omitted limit is unchanged, and null removes the limit.
      properties:
        maxConcurrentWorkloads:
          oneOf:
          - $ref: '#/components/schemas/Limit'
          - type: 'null'
          default: null
        maxWorkloadReplicas:
          oneOf:
          - $ref: '#/components/schemas/Limit'
          - type: 'null'
          default: null
    LogEntry:
      type: object
      description: One line of a log.
      required:
      - timestamp
      - replica
      - container
      - level
      - message
      properties:
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: The attempt of the job, or the run of the service's container, counted from 1.
          minimum: 0
        container:
          type: string
        level:
          $ref: '#/components/schemas/LogLevel'
        message:
          type: string
        replica:
          type: string
          description: The pod's name.
        task:
          type:
          - integer
          - 'null'
          format: int32
          description: The index of the array's task.
          minimum: 0
        timestamp:
          type: string
          format: date-time
    LogEntryPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/LogEntry'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    LogLevel:
      type: string
      description: The level of a log line, read from the line's text. A line that names no level is `info`.
      enum:
      - debug
      - info
      - warning
      - error
      - critical
    LogSearchKey:
      type: string
      description: The field of a log's lines that a search looks at.
      enum:
      - message
      - proton_id
      - level
      - external_build_id
    ManagedVolume:
      type: object
      description: A PersistentVolumeClaim that Berth has made for the organization.
      required:
      - id
      - name
      - size
      - shared
      - cluster
      - status
      - createdAt
      properties:
        cluster:
          $ref: '#/components/schemas/ClusterName'
        createdAt:
          type: string
          format: date-time
        failure:
          type:
          - string
          - 'null'
          description: Why its claim could not be made. Berth keeps trying.
        id:
          $ref: '#/components/schemas/VolumeId'
        name:
          $ref: '#/components/schemas/ClaimName'
        shared:
          type: boolean
        size:
          $ref: '#/components/schemas/Memory'
        status:
          $ref: '#/components/schemas/VolumeStatus'
    ManagedVolumePage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/ManagedVolume'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    MemberApiKey:
      type: object
      description: A key of someone in the caller's organization, without its secret.
      required:
      - id
      - userId
      - username
      - name
      - createdAt
      properties:
        createdAt:
          type: string
          format: date-time
        expiresAt:
          type:
          - string
          - 'null'
          format: date-time
        id:
          $ref: '#/components/schemas/ApiKeyId'
        lastUsedAt:
          type:
          - string
          - 'null'
          format: date-time
          description: When the API or a gateway last accepted the key, to within a minute.
        name:
          $ref: '#/components/schemas/Name'
        rateLimit:
          oneOf:
          - $ref: '#/components/schemas/KeyRateLimit'
          - type: 'null'
        scope:
          oneOf:
          - $ref: '#/components/schemas/KeyScope'
          - type: 'null'
        userId:
          $ref: '#/components/schemas/UserId'
        username:
          $ref: '#/components/schemas/Name'
    MemberApiKeyPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/MemberApiKey'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    Memory:
      type: integer
      format: int64
      description: |-
        A number of bytes. On input it may also be a string with a unit, such as `"512MB"` (powers of
        1,000) or `"512Mi"` (powers of 1,024).
      examples:
      - 512000000
      minimum: 0
    MetricName:
      type: string
      description: What was measured. A container has the GPU figures once for each of its GPUs.
      enum:
      - container.cpu.usage
      - container.memory.working_set
      - container.memory.peak
      - hw.gpu.utilization
      - hw.gpu.memory.usage
    MetricUnit:
      type: string
      description: The unit of a measurement.
      enum:
      - nanocores
      - bytes
      - percentage
    MetricValue:
      type: object
      description: One measurement of a container, or a job's peak memory.
      required:
      - otelName
      - displayName
      - unit
      - currentValue
      properties:
        container:
          type:
          - string
          - 'null'
        currentValue:
          type: number
          format: double
        displayName:
          type: string
        otelName:
          $ref: '#/components/schemas/MetricName'
        replica:
          type:
          - string
          - 'null'
        request:
          type:
          - number
          - 'null'
          format: double
          description: What the container has requested, in the same unit.
        unit:
          $ref: '#/components/schemas/MetricUnit'
    MetricValues:
      type: object
      description: The measurements of a workload.
      required:
      - count
      - data
      properties:
        count:
          type: integer
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/MetricValue'
        next:
          type:
          - string
          - 'null'
        previous:
          type:
          - string
          - 'null'
    MissedPolicy:
      type: string
      description: What happens to times that passed while Berth was down. `runOnce` runs the latest of them late.
      enum:
      - runOnce
      - skip
    Name:
      type: string
      description: Any text of 1 to 5,000 characters. It is never used as a Kubernetes name or label.
      maxLength: 5000
      minLength: 1
    NetworkPolicies:
      type: object
      description: What Berth's network probe has found in a cluster.
      required:
      - enforcement
      properties:
        enforcement:
          $ref: '#/components/schemas/PolicyEnforcement'
        message:
          type:
          - string
          - 'null'
          description: What the last probe saw, or why it was inconclusive.
        probedAt:
          type:
          - string
          - 'null'
          format: date-time
    NewVersion:
      allOf:
      - $ref: '#/components/schemas/VersionRef'
      - type: object
        required:
        - numFiles
        properties:
          numFiles:
            type: integer
            description: The number of files in the whole version.
            minimum: 0
      description: A version that has just been made.
    Node:
      type: object
      description: A node, its use, and the workloads that hold it.
      required:
      - name
      - cluster
      - status
      - flavors
      - labels
      - allocatable
      - used
      - usedByOthers
      - workloads
      properties:
        allocatable:
          $ref: '#/components/schemas/Quantities'
        cluster:
          $ref: '#/components/schemas/ClusterName'
        flavors:
          type: array
          items:
            $ref: '#/components/schemas/FlavorName'
          description: The flavors whose labels the node has.
        labels:
          type: object
          additionalProperties:
            type: string
          propertyNames:
            type: string
        name:
          $ref: '#/components/schemas/NodeName'
        status:
          $ref: '#/components/schemas/NodeStatus'
        used:
          $ref: '#/components/schemas/Quantities'
          description: What `workloads` and `usedByOthers` add up to.
        usedByOthers:
          $ref: '#/components/schemas/Quantities'
          description: The requests of the pods that belong to no workload.
        workloads:
          type: array
          items:
            $ref: '#/components/schemas/NodeHolder'
    NodeAutoscaler:
      type: string
      description: A program that adds nodes for pending pods.
      enum:
      - cluster-autoscaler
      - karpenter
    NodeHolder:
      type: object
      description: A workload that has pods on a node, or whose pods are placed there and have yet to start.
      required:
      - workloadId
      - workloadName
      - organizationId
      - organizationName
      - podCount
      - requests
      properties:
        organizationId:
          $ref: '#/components/schemas/OrganizationId'
        organizationName:
          $ref: '#/components/schemas/Name'
        podCount:
          type: integer
          format: int32
          minimum: 0
        requests:
          $ref: '#/components/schemas/Quantities'
          description: The total requests of those pods.
        workloadId:
          $ref: '#/components/schemas/WorkloadId'
        workloadName:
          $ref: '#/components/schemas/Name'
    NodeName:
      type: string
      description: The name of a Kubernetes node.
    NodePage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Node'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    NodeStatus:
      type: string
      description: Whether a node takes new pods. Only one that is `ready` does.
      enum:
      - ready
      - unschedulable
      - notReady
    Organization:
      type: object
      description: A tenant, with its own namespace and entitlements.
      required:
      - id
      - name
      - namespace
      - namespaceIsBound
      - limits
      - allowRootImages
      - allowExec
      - maxVolumeBytes
      - volumeClaims
      - suspended
      - createdAt
      - updatedAt
      properties:
        allowExec:
          type: boolean
          description: Whether its users may run commands in their containers, copy files and forward ports.
        allowRootImages:
          type: boolean
          description: Whether containers run as their image's own user, even if that is root.
        allowUnboundedBurst:
          type:
          - boolean
          - 'null'
          description: Whether containers may burst with no limit. Null means that the install's setting applies.
        createdAt:
          type: string
          format: date-time
        id:
          $ref: '#/components/schemas/OrganizationId'
        inUse:
          $ref: '#/components/schemas/OrganizationUse'
        limits:
          $ref: '#/components/schemas/Limits'
        maxBurstFactor:
          oneOf:
          - $ref: '#/components/schemas/BurstFactor'
            description: |-
              The highest allowed ratio of a limit to its request. Null means that the install's setting
              applies.
          - type: 'null'
        maxVolumeBytes:
          $ref: '#/components/schemas/Memory'
          description: The total size of the volumes that its admins may create.
        name:
          $ref: '#/components/schemas/Name'
        namespace:
          type: string
          description: The Kubernetes namespace that its pods run in.
        namespaceIsBound:
          type: boolean
          description: Whether the organization uses an existing namespace that Berth does not manage.
        priorityClasses:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ClassName'
          description: The WorkloadPriorityClasses that the organization may use. Null means all.
        suspended:
          type: boolean
        updatedAt:
          type: string
          format: date-time
        volumeClaims:
          type: array
          items:
            $ref: '#/components/schemas/ClaimGrant'
    OrganizationChoice:
      type: object
      description: One of the organizations that a token names.
      required:
      - id
      - name
      properties:
        id:
          $ref: '#/components/schemas/OrganizationId'
        name:
          $ref: '#/components/schemas/Name'
    OrganizationId:
      type: string
      description: Identifies an organization.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    OrganizationInput:
      type: object
      description: A new tenant and its entitlements.
      required:
      - name
      properties:
        allowExec:
          type:
          - boolean
          - 'null'
          description: The default is true.
        allowRootImages:
          type: boolean
        allowUnboundedBurst:
          type:
          - boolean
          - 'null'
          description: Whether containers may burst with no limit. Defaults to the install's setting.
        limits:
          $ref: '#/components/schemas/Limits'
        maxBurstFactor:
          oneOf:
          - $ref: '#/components/schemas/BurstFactor'
            description: The highest allowed ratio of a limit to its request. Defaults to the install's setting.
          - type: 'null'
        maxVolumeBytes:
          oneOf:
          - $ref: '#/components/schemas/Memory'
            description: The default is 0.
          - type: 'null'
        name:
          $ref: '#/components/schemas/Name'
          description: The name, which must differ from the others by more than case and surrounding spaces.
        namespace:
          type:
          - string
          - 'null'
          description: |-
            An existing namespace to bind the organization to permanently. By default, Berth creates
            one.
        priorityClasses:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ClassName'
          description: The WorkloadPriorityClasses that the organization may use. Defaults to all.
        volumeClaims:
          type: array
          items:
            $ref: '#/components/schemas/ClaimGrant'
          maxItems: 1000
      examples:
      - limits:
          maxConcurrentWorkloads: 5
          maxWorkloadReplicas: 3
        name: research
    OrganizationPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Organization'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    OrganizationPatch:
      type: object
      description: A change to an organization. Omitted fields are unchanged.
      properties:
        allowExec:
          type:
          - boolean
          - 'null'
          description: Turning it off also ends the connections that are open.
        allowRootImages:
          type:
          - boolean
          - 'null'
          description: Applies to each workload from its next start.
        allowUnboundedBurst:
          type:
          - boolean
          - 'null'
          description: Null restores the install's setting. Existing workloads keep their current size.
        limits:
          oneOf:
          - $ref: '#/components/schemas/LimitsPatch'
          - type: 'null'
        maxBurstFactor:
          oneOf:
          - $ref: '#/components/schemas/BurstFactor'
            description: Null restores the install's setting. Existing workloads keep their current size.
          - type: 'null'
        maxVolumeBytes:
          oneOf:
          - $ref: '#/components/schemas/Memory'
            description: Lowering it deletes no volume.
          - type: 'null'
        name:
          oneOf:
          - $ref: '#/components/schemas/Name'
          - type: 'null'
        priorityClasses:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ClassName'
          description: Null allows all classes. The change applies to each workload from its next start or update.
        suspended:
          type:
          - boolean
          - 'null'
          description: |-
            True disables the organization's keys and stops its workloads. False enables the keys again,
            but restarts nothing.
        volumeClaims:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ClaimGrant'
          description: Replaces all grants. The change applies to each workload from its next start or update.
          maxItems: 1000
      examples:
      - limits:
          maxConcurrentWorkloads: 10
    OrganizationUse:
      type: object
      description: What counts against an organization's limits now.
      required:
      - activeWorkloads
      - volumeBytes
      properties:
        activeWorkloads:
          type: integer
          format: int64
          description: The workloads that count against `maxConcurrentWorkloads`.
          minimum: 0
        volumeBytes:
          $ref: '#/components/schemas/Memory'
          description: The size of the volumes that count against `maxVolumeBytes`.
    OverallStatus:
      type: object
      description: A proton's state as a whole.
      required:
      - state
      - summary
      - lastUpdated
      properties:
        lastUpdated:
          type: string
          format: date-time
        state:
          $ref: '#/components/schemas/WorkloadStatus'
        summary:
          type: string
    OverlapPolicy:
      type: string
      description: What happens if an earlier run's job has not ended. `replace` stops that job.
      enum:
      - skip
      - allow
      - replace
    OverwritePolicy:
      type: string
      description: What to do when a different file already exists at the same path. `RENAME` keeps both.
      enum:
      - REPLACE
      - SKIP
      - RENAME
      - ERROR
    OwnerId:
      type: string
      description: Identifies a workload, a build or an organization.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    OwnerKind:
      type: string
      description: The kind of resource that the objects belonged to.
      enum:
      - workload
      - build
      - organization
    PatchStrategy:
      type: string
      description: |-
        How a preset is merged with a request. With `post_merge`, the preset wins, field by field. With
        `pre_merge`, the request wins. With `replace`, each block in the preset replaces the request's
        whole block. With `isnull`, the preset fills only unset fields, and so never adds to a list of
        volumes.
      enum:
      - post_merge
      - pre_merge
      - replace
      - isnull
    PathAuth:
      type: string
      description: |-
        Whether a path needs an API key, from least to most strict. `optional` checks a key only if one
        is sent.
      enum:
      - disabled
      - optional
      - required
    PathRule:
      type: object
      description: Sets whether a path, and everything below it, needs an API key. The longest matching path wins.
      required:
      - path
      - auth
      properties:
        auth:
          $ref: '#/components/schemas/PathAuth'
        path:
          type: string
          examples:
          - /public
    PathStep:
      oneOf:
      - type: string
      - type: integer
        minimum: 0
      description: 'One step into a document: a field''s name or a list''s index.'
    Period:
      type: object
      description: A span of time.
      required:
      - start
      - end
      properties:
        end:
          type: string
          format: date-time
        start:
          type: string
          format: date-time
    Permission:
      type: string
      description: An action that the caller is allowed. `*` means all actions.
      enum:
      - '*'
      - CAN_VIEW
      - CAN_MAKE_PREDICTIONS
      - CAN_UPDATE
    PolicyEnforcement:
      type: string
      description: Whether a cluster enforces NetworkPolicies. It is `unknown` until a probe has reached a conclusion.
      enum:
      - unknown
      - enforced
      - notEnforced
    Preset:
      allOf:
      - $ref: '#/components/schemas/PresetInput'
      - type: object
        required:
        - name
        - scope
        properties:
          name:
            $ref: '#/components/schemas/PresetName'
          scope:
            $ref: '#/components/schemas/PresetScope'
      description: A preset that the caller's organization can use.
    PresetInput:
      type: object
      description: |-
        A partial runtime and scheduling block. Berth stores it as written, so omitted fields stay
        unset.
      properties:
        description:
          $ref: '#/components/schemas/Description'
        patchStrategy:
          $ref: '#/components/schemas/PatchStrategy'
        runtime:
          oneOf:
          - $ref: '#/components/schemas/Runtime'
            description: |-
              The runtime fields to set. The preset's group applies to the artifact's group whatever its
              name, and a container named `primary` applies to the artifact's primary container.
              Containers that the artifact does not have are ignored, and so is `job` for a service.
          - type: 'null'
          default: null
        scheduling:
          oneOf:
          - $ref: '#/components/schemas/Scheduling'
          - type: 'null'
          default: null
      examples:
      - description: Two small replicas
        runtime:
          containerGroups:
          - replicaCount: 2
            resourceBundles:
            - cpu.small
    PresetName:
      type: string
      description: The name of a preset.
    PresetPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Preset'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    PresetScope:
      type: string
      description: Who owns a preset. An organization's preset overrides an install preset with the same name.
      enum:
      - organization
      - install
    Probe:
      type: object
      description: An HTTP GET that the node sends to the pod.
      required:
      - path
      properties:
        failureThreshold:
          type: integer
          format: int32
          default: 3
          minimum: 1
        host:
          type:
          - string
          - 'null'
          description: A probe always goes to its own pod, so only names such as `localhost` are accepted.
        httpHeaders:
          type: object
          additionalProperties:
            type: string
          propertyNames:
            type: string
        initialDelaySeconds:
          type: integer
          format: int32
          default: 30
          minimum: 0
        path:
          type: string
          examples:
          - /healthz
        periodSeconds:
          type: integer
          format: int32
          default: 30
          minimum: 1
        port:
          type: integer
          format: int32
          description: The port to probe. It does not default to the container's port.
          default: 8080
          maximum: 65535
          minimum: 1
        scheme:
          $ref: '#/components/schemas/ProbeScheme'
        successThreshold:
          type: integer
          format: int32
          default: 1
          minimum: 1
        timeoutSeconds:
          type: integer
          format: int32
          default: 30
          minimum: 1
    ProbeKind:
      type: string
      description: One of a container's three probes.
      enum:
      - startupProbe
      - livenessProbe
      - readinessProbe
    ProbeScheme:
      type: string
      description: The protocol of a probe.
      enum:
      - HTTP
      - HTTPS
    Problem:
      type: object
      description: Why a request was refused. Some clients read `detail` and others `message`, so both are sent.
      required:
      - message
      - detail
      properties:
        detail:
          $ref: '#/components/schemas/ProblemDetail'
        message:
          type: string
          description: The cause, as one sentence.
        organizations:
          type: array
          items:
            $ref: '#/components/schemas/OrganizationChoice'
          description: The organizations to choose from, if a token was refused because it names several.
      examples:
      - detail: There is no such workload.
        message: There is no such workload.
    ProblemDetail:
      oneOf:
      - type: string
      - type: array
        items:
          $ref: '#/components/schemas/FieldProblem'
      description: The cause as text or, for a request that failed validation, one entry per fault.
    Proton:
      type: object
      description: 'One version of a workload: a fixed combination of an artifact and a runtime.'
      required:
      - id
      - name
      - workloadId
      - artifactId
      - status
      - statusDetails
      - runtime
      - containers
      - images
      - createdAt
      - updatedAt
      properties:
        artifactId:
          $ref: '#/components/schemas/ArtifactId'
        containers:
          type: array
          items:
            $ref: '#/components/schemas/Container'
          description: The artifact's containers as they were when the proton was made.
        createdAt:
          type: string
          format: date-time
        creator:
          oneOf:
          - $ref: '#/components/schemas/UserSummary'
          - type: 'null'
        endpoint:
          type:
          - string
          - 'null'
          description: |-
            An address that reaches only this proton, even while it is a candidate. Null after the
            proton has been replaced, and for a job.
        id:
          $ref: '#/components/schemas/ProtonId'
        images:
          type: array
          items:
            $ref: '#/components/schemas/ProtonImage'
          description: The image of each container.
        name:
          $ref: '#/components/schemas/Name'
          description: The workload's name.
        role:
          oneOf:
          - $ref: '#/components/schemas/ProtonRole'
            description: The proton's role. Null after the proton has been replaced.
          - type: 'null'
        runningSince:
          type:
          - string
          - 'null'
          format: date-time
        runtime:
          $ref: '#/components/schemas/Runtime'
        status:
          $ref: '#/components/schemas/ProtonStatus'
        statusDetails:
          $ref: '#/components/schemas/StatusSummary'
        updatedAt:
          type: string
          format: date-time
        workloadId:
          $ref: '#/components/schemas/WorkloadId'
    ProtonId:
      type: string
      description: Identifies a proton.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    ProtonImage:
      type: object
      description: The image that every replica of a proton runs in one container.
      required:
      - container
      - imageUri
      properties:
        container:
          type: string
          description: The container's name in the pod.
        digest:
          oneOf:
          - $ref: '#/components/schemas/ImageDigest'
            description: Null until the first pod has pulled a tag.
          - type: 'null'
        imageUri:
          type: string
    ProtonPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Proton'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    ProtonRole:
      type: string
      description: A proton's role in its workload.
      enum:
      - active
      - candidate
    ProtonStatus:
      type: string
      description: |-
        The status of a proton. It has a workload's statuses, plus `warming` and `draining` during a
        replacement.
      enum:
      - unknown
      - submitted
      - provisioning
      - launching
      - warming
      - running
      - errored
      - suspended
      - interrupted
      - draining
      - stopping
      - stopped
      - terminated
      - succeeded
      - failed
    Qos:
      type: string
      description: |-
        A container's quality of service. With `guaranteed`, limits equal requests; this is the default
        unless a limit is given. With `burstable` and no limit, the container gets the namespace's
        default limits, or no limits if an admin allows that.
      enum:
      - guaranteed
      - burstable
    Quantities:
      type: object
      description: Amounts by resource, in cores, bytes or devices.
      additionalProperties:
        type: number
        format: double
      propertyNames:
        type: string
    Queue:
      type: object
      description: A ClusterQueue. Its counts cover every organization that shares it.
      required:
      - name
      - localQueues
      - isDefault
      - queueingStrategy
      - stopPolicy
      - quotas
      - admitted
      - waiting
      - positions
      properties:
        admitted:
          type: integer
          format: int64
          description: |-
            The number of workloads that hold the queue's quota, including those whose pods are
            terminating.
          minimum: 0
        cohort:
          oneOf:
          - $ref: '#/components/schemas/CohortName'
          - type: 'null'
        cohortTotal:
          oneOf:
          - $ref: '#/components/schemas/CohortTotal'
            description: The totals of the cohort at the top of the queue's tree. Null for a queue without a cohort.
          - type: 'null'
        holders:
          type: array
          items:
            $ref: '#/components/schemas/QueueHolder'
          description: |-
            The organization's 100 workloads that hold the most GPUs, and then the most CPU. A platform admin
            sees those of all organizations.
        isDefault:
          type: boolean
          description: Whether the organization's workloads use this queue unless they name another.
        localQueues:
          type: array
          items:
            type: string
          description: The LocalQueues through which the caller's organization uses this queue.
        maxConcurrentWorkloads:
          type:
          - integer
          - 'null'
          format: int32
          minimum: 0
        name:
          $ref: '#/components/schemas/QueueName'
        positions:
          type: array
          items:
            $ref: '#/components/schemas/QueuePosition'
          description: |-
            The organization's first 100 waiting workloads. A platform admin sees those of all
            organizations.
        queueingStrategy:
          $ref: '#/components/schemas/QueueingStrategy'
        quotas:
          type: array
          items:
            $ref: '#/components/schemas/QuotaUse'
        stopPolicy:
          $ref: '#/components/schemas/StopPolicy'
        waiting:
          type: integer
          format: int64
          description: The number of reservations that are waiting in the queue.
          minimum: 0
    QueueHolder:
      type: object
      description: A workload that holds some of a queue's quota. An array holds what its tasks do.
      required:
      - workloadId
      - workloadName
      - organizationId
      - organizationName
      - held
      properties:
        held:
          $ref: '#/components/schemas/HeldResources'
        organizationId:
          $ref: '#/components/schemas/OrganizationId'
        organizationName:
          $ref: '#/components/schemas/Name'
        username:
          oneOf:
          - $ref: '#/components/schemas/Name'
            description: The user who created the workload.
          - type: 'null'
        workloadId:
          $ref: '#/components/schemas/WorkloadId'
        workloadName:
          $ref: '#/components/schemas/Name'
    QueueName:
      type: string
      description: The name of a ClusterQueue or of a LocalQueue.
    QueuePage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Queue'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    QueuePosition:
      type: object
      description: A waiting workload, with its position in the queue and the reasons why it waits.
      required:
      - workloadId
      - workloadName
      - organizationId
      - organizationName
      - position
      - reasons
      properties:
        organizationId:
          $ref: '#/components/schemas/OrganizationId'
        organizationName:
          $ref: '#/components/schemas/Name'
        position:
          type: integer
          format: int64
          description: The position in the queue; 1 is next.
          minimum: 0
        reasons:
          type: array
          items:
            $ref: '#/components/schemas/WaitReason'
        workloadId:
          $ref: '#/components/schemas/WorkloadId'
        workloadName:
          $ref: '#/components/schemas/Name'
    QueueingStrategy:
      type: string
      description: Whether a workload that does not fit blocks the workloads behind it.
      enum:
      - BestEffortFIFO
      - StrictFIFO
    QuotaShortfall:
      type: object
      description: The entry of a ResourceQuota that has too little left. Amounts are in Kubernetes' notation.
      required:
      - quota
      - resource
      - requested
      - used
      - limit
      properties:
        limit:
          type: string
        quota:
          type: string
          description: The ResourceQuota's name.
        requested:
          type: string
        resource:
          type: string
          examples:
          - requests.nvidia.com/gpu
        used:
          type: string
    QuotaUse:
      type: object
      description: |-
        The quota and usage of one resource on one flavor, in cores, bytes or devices. A null quota
        or limit means unlimited.
      required:
      - flavor
      - resource
      - used
      - borrowed
      properties:
        borrowed:
          type: number
          format: double
          description: The part of `used` that is above `nominalQuota`.
        borrowingLimit:
          type:
          - number
          - 'null'
          format: double
        flavor:
          $ref: '#/components/schemas/FlavorName'
        lendingLimit:
          type:
          - number
          - 'null'
          format: double
        lent:
          type: number
          format: double
          description: |-
            The part of `nominalQuota` that other queues use. What a cohort's queues have borrowed is counted
            against its lenders in proportion to what each can spare.
        nominalQuota:
          type:
          - number
          - 'null'
          format: double
        pricePerHour:
          oneOf:
          - $ref: '#/components/schemas/Decimal'
            description: What an hour of one device, core or GiB costs. Null if the flavor has no prices.
          - type: 'null'
        resource:
          $ref: '#/components/schemas/ResourceName'
        used:
          type: number
          format: double
      examples:
      - borrowed: 2
        flavor: a100
        nominalQuota: 4
        resource: nvidia.com/gpu
        used: 6
    RecipientType:
      type: string
      description: The kind of recipient that a role is granted to. Berth does not support groups.
      enum:
      - user
      - organization
    RelatedEntities:
      type: object
      description: The resources that a workload is linked to.
      required:
      - count
      - data
      properties:
        count:
          type: integer
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/RelatedEntity'
    RelatedEntity:
      type: object
      description: A resource that a workload is linked to.
      required:
      - id
      - name
      - type
      - createdAt
      - updatedAt
      - permissions
      properties:
        createdAt:
          type: string
          format: date-time
        creator:
          oneOf:
          - $ref: '#/components/schemas/UserSummary'
          - type: 'null'
        id:
          type: string
        name:
          $ref: '#/components/schemas/Name'
        permissions:
          type: array
          items:
            $ref: '#/components/schemas/Permission'
        type:
          $ref: '#/components/schemas/RelatedType'
        updatedAt:
          type: string
          format: date-time
    RelatedType:
      type: string
      description: The kind of a related entity.
      enum:
      - artifact
      - artifact_repository
      - proton
    Replacement:
      type: object
      description: A rollout of a new version of a workload, and its progress.
      required:
      - id
      - name
      - kind
      - workloadId
      - candidateArtifactId
      - candidateProtonIds
      - previousProtonIds
      - status
      - strategy
      - config
      - runtime
      - message
      - userId
      - tenantId
      - createdAt
      - updatedAt
      - isDeleted
      properties:
        candidateArtifactId:
          $ref: '#/components/schemas/ArtifactId'
        candidateProtonIds:
          type: array
          items:
            $ref: '#/components/schemas/ProtonId'
        config:
          $ref: '#/components/schemas/ReplacementConfig'
        createdAt:
          type: string
          format: date-time
        deletedAt:
          type:
          - string
          - 'null'
          format: date-time
        id:
          $ref: '#/components/schemas/ReplacementId'
        isDeleted:
          type: boolean
          description: Whether the replacement now appears only in the workload's history.
        kind:
          $ref: '#/components/schemas/ReplacementKind'
        message:
          type: string
          description: What the replacement is waiting for, or how it ended.
        name:
          $ref: '#/components/schemas/Name'
          description: The workload's name.
        previousProtonIds:
          type: array
          items:
            $ref: '#/components/schemas/ProtonId'
        runtime:
          $ref: '#/components/schemas/Runtime'
          description: The candidate's runtime, with the replica count capped at the organization's limit.
        status:
          $ref: '#/components/schemas/ReplacementStatus'
        step:
          type:
          - integer
          - 'null'
          format: int32
          description: The step that a canary is at, counted from 1.
          minimum: 0
        strategy:
          $ref: '#/components/schemas/ReplacementStrategy'
        switchedAt:
          type:
          - string
          - 'null'
          format: date-time
        tenantId:
          type: string
          format: uuid
        trafficPercent:
          type: integer
          format: int32
          description: The candidate's share of the workload's requests.
          minimum: 0
        updatedAt:
          type: string
          format: date-time
        userId:
          $ref: '#/components/schemas/UserId'
          description: The user who asked for it. It is all zeros for a move, which Berth begins by itself.
        workloadId:
          $ref: '#/components/schemas/WorkloadId'
    ReplacementConfig:
      type: object
      description: How a replacement proceeds.
      properties:
        keepOldVersionMinutes:
          type: integer
          format: int32
          description: How long the old version keeps running after the switch, so that going back is immediate.
          default: 0
          maximum: 1440
          minimum: 0
        maxUnavailable:
          type: integer
          format: int32
          description: How many replicas may stop before their successors are ready, if quota is short.
          default: 0
          minimum: 0
        steps:
          type: array
          items:
            $ref: '#/components/schemas/CanaryStep'
          description: The steps of a canary. The default is 10% for 120 s, and then 50% for 180 s.
          default: []
          maxItems: 20
        thresholds:
          oneOf:
          - $ref: '#/components/schemas/CanaryThresholds'
          - type: 'null'
          default: null
        warmupDurationMinutes:
          type: integer
          format: int32
          description: How long the candidate must stay ready before it gets any of the workload's traffic.
          default: 0
          maximum: 1440
          minimum: 0
    ReplacementId:
      type: string
      description: Identifies a replacement.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    ReplacementInput:
      type: object
      description: |-
        A request to replace a workload's artifact. Unknown fields are ignored, but fields that belong
        in `PATCH /workloads/{id}` are refused.
      required:
      - artifactId
      properties:
        artifactId:
          $ref: '#/components/schemas/ArtifactId'
        config:
          $ref: '#/components/schemas/ReplacementConfig'
        runtime:
          oneOf:
          - $ref: '#/components/schemas/Runtime'
            description: |-
              The new runtime. Omit it to keep the current one. A replica count above
              `maxWorkloadReplicas` is lowered to that limit.
          - type: 'null'
        strategy:
          $ref: '#/components/schemas/ReplacementStrategy'
      examples:
      - artifactId: 6b2e43a0c1d94f27a85e10b3
        strategy: rolling
    ReplacementKind:
      type: string
      description: The kind of request that started the replacement.
      enum:
      - replacement
      - settings
      - promotion
      - rollback
      - move
    ReplacementPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Replacement'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    ReplacementStatus:
      type: string
      description: |-
        The status of a replacement. The order is `submitted`, `initializing` (the candidate starts),
        `staged` (it warms up, or shares the traffic), `promoting` (it gets all traffic), `finalizing` (the old version drains),
        `completed`. A cancelled replacement ends as `failed`.
      enum:
      - submitted
      - initializing
      - staged
      - promoting
      - finalizing
      - canceling
      - completed
      - failed
    ReplacementStrategy:
      type: string
      description: |-
        How a new version is rolled out. `rolling` runs it beside the old version, a few replicas at a time
        if quota is short. `recreate` stops the old version first and reuses its quota, which interrupts the
        service. `canary` moves the traffic in steps, and goes back if the new version is worse.
      enum:
      - rolling
      - recreate
      - canary
    ReplacementSummary:
      type: object
      description: A replacement, as shown on its workload.
      required:
      - status
      - strategy
      - candidateProtonIds
      - message
      properties:
        candidateProtonIds:
          type: array
          items:
            $ref: '#/components/schemas/ProtonId'
        message:
          type: string
        status:
          $ref: '#/components/schemas/ReplacementSummaryStatus'
        strategy:
          $ref: '#/components/schemas/ReplacementStrategy'
    ReplacementSummaryStatus:
      type: string
      description: |-
        A replacement's status, as shown on its workload. What the replacement itself calls `failed` is `errored`
        here, which is the only failure that the vendor's Terraform provider knows.
      enum:
      - submitted
      - initializing
      - staged
      - promoting
      - finalizing
      - canceling
      - completed
      - errored
    Replica:
      type: object
      description: One pod of a proton.
      required:
      - name
      - status
      - address
      - nodeAddress
      - conditions
      - containers
      properties:
        address:
          type: string
          description: The pod's IP address. Empty until the pod has one.
        conditions:
          type: array
          items:
            $ref: '#/components/schemas/ReplicaCondition'
        containers:
          type: array
          items:
            $ref: '#/components/schemas/ContainerReport'
        message:
          type:
          - string
          - 'null'
        name:
          type: string
          description: The pod's name.
        nodeAddress:
          type: string
          description: The node's IP address. Empty until the pod is on a node.
        reason:
          type:
          - string
          - 'null'
          description: Why the node stopped the pod, such as `Evicted`.
        startedAt:
          type:
          - string
          - 'null'
          format: date-time
        status:
          $ref: '#/components/schemas/ReplicaPhase'
    ReplicaCondition:
      type: object
      description: |-
        A condition of a pod. `met` and `since` duplicate `value` and `lastTransitionTime`, because
        different clients read different names.
      required:
      - type
      - value
      - met
      properties:
        lastTransitionTime:
          type:
          - string
          - 'null'
          format: date-time
        message:
          type:
          - string
          - 'null'
        met:
          type: boolean
        reason:
          type:
          - string
          - 'null'
        since:
          type:
          - string
          - 'null'
          format: date-time
        type:
          type: string
          examples:
          - Ready
        value:
          type: boolean
    ReplicaPhase:
      type: string
      description: The phase of a replica's pod.
      enum:
      - pending
      - running
      - succeeded
      - failed
      - unknown
    RepositoryId:
      type: string
      description: Identifies an artifact repository.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    RequestCounts:
      type: object
      description: How many requests there were, by outcome.
      required:
      - total
      - succeeded
      - failed
      - trend
      properties:
        failed:
          type: integer
          format: int64
        succeeded:
          type: integer
          format: int64
        total:
          type: integer
          format: int64
        trend:
          type: number
          format: double
    RequestMetric:
      type: string
      description: A request metric. In a series, `concurrentRequests` is the peak on any one gateway.
      enum:
      - totalRequests
      - requestsOverN
      - requestsPerMinute
      - concurrentRequests
      - responseTime
      - totalErrorRate
    RequestMetrics:
      type: object
      description: A period's requests, as the gateway measured them.
      required:
      - totalRequests
      - serverErrors
      - userErrors
      - abandonedRequests
      - setAsideReplicas
      - slowRequests
      - responseTime
      - requestsPerMinute
      - concurrentRequests
      - serverErrorRate
      - userErrorRate
      - totalErrorRate
      properties:
        abandonedRequests:
          type: integer
          format: int64
          description: Requests whose caller left before the response began. They count as user errors too.
        concurrentRequests:
          type: integer
          format: int64
          description: The requests in flight now, across all gateways.
        requestsPerMinute:
          type: integer
          format: int64
        responseTime:
          type: integer
          format: int64
          description: The response time in milliseconds, at `responseTimeQuantile`.
        serverErrorRate:
          type: number
          format: double
        serverErrors:
          type: integer
          format: int64
          description: Responses with status 500 or above, including the gateway's own 502, 503 and 504.
        setAsideReplicas:
          type: integer
          description: How many replicas the gateways avoid now, because they hang or keep failing.
          minimum: 0
        slowRequests:
          type: integer
          format: int64
        totalErrorRate:
          type: number
          format: double
        totalRequests:
          type: integer
          format: int64
        userErrorRate:
          type: number
          format: double
        userErrors:
          type: integer
          format: int64
    RequestStats:
      type: object
      description: A workload's requests in the last seven days.
      required:
      - totalRequests
      - concurrentRequests
      - responseTime
      - errorRate
      - requestRates
      - errorRates
      properties:
        concurrentRequests:
          type: integer
          format: int64
        errorRate:
          type: number
          format: double
        errorRates:
          type: array
          items:
            type: integer
            format: int64
          description: Errors in each 24 hours, oldest first.
        lastRequestAt:
          type:
          - string
          - 'null'
          format: date-time
        requestRates:
          type: array
          items:
            type: integer
            format: int64
          description: Requests in each 24 hours, oldest first.
        responseTime:
          type: integer
          format: int64
          description: The mean response time, in milliseconds.
        totalRequests:
          type: integer
          format: int64
    Resolution:
      type: string
      description: The length of a series' buckets, as an ISO 8601 duration.
      enum:
      - PT1M
      - PT5M
      - PT1H
      - P1D
      - P7D
      - P1M
    ResolvedBundle:
      type: object
      description: The bundle that sizes a replica.
      properties:
        cpuCount:
          $ref: '#/components/schemas/Cpu'
        gpuCount:
          type: integer
          format: int32
          default: 0
          minimum: 0
        gpuMaker:
          type:
          - string
          - 'null'
          default: null
        gpuTypeLabel:
          type:
          - string
          - 'null'
          default: null
        id:
          type: string
          default: ''
        memoryBytes:
          $ref: '#/components/schemas/Memory'
    ResolvedContainer:
      type: object
      description: One container's requests and limits, and where each came from.
      properties:
        cpu:
          $ref: '#/components/schemas/Cpu'
        cpuLimit:
          oneOf:
          - $ref: '#/components/schemas/Cpu'
            description: The CPU limit. Null means unlimited.
          - type: 'null'
          default: null
        gpu:
          type: integer
          format: int32
          default: 0
          minimum: 0
        memory:
          $ref: '#/components/schemas/Memory'
        memoryLimit:
          oneOf:
          - $ref: '#/components/schemas/Memory'
            description: The memory limit. Null means unlimited.
          - type: 'null'
          default: null
        name:
          oneOf:
          - $ref: '#/components/schemas/Name'
          - type: 'null'
          default: null
        primary:
          type: boolean
          default: false
        qos:
          $ref: '#/components/schemas/Qos'
        sources:
          $ref: '#/components/schemas/FigureSources'
    ResolvedResources:
      type: object
      description: The effective requests and limits of a replica.
      properties:
        containers:
          type: array
          items:
            $ref: '#/components/schemas/ResolvedContainer'
          description: One entry for each of the artifact's containers, in the same order.
          default: []
        scratchSpace:
          oneOf:
          - $ref: '#/components/schemas/Memory'
          - type: 'null'
          default: null
        sharedMemory:
          oneOf:
          - $ref: '#/components/schemas/Memory'
            description: The size of `/dev/shm`. Null if the node's default applies.
          - type: 'null'
          default: null
    ResourceAllocation:
      type: object
      description: One container's requests and limits. Zero is the same as omitting a value.
      properties:
        burstFactor:
          oneOf:
          - $ref: '#/components/schemas/BurstFactor'
            description: Sets the CPU and memory limits to this multiple of their requests, unless a limit is given.
          - type: 'null'
        cpu:
          oneOf:
          - $ref: '#/components/schemas/Cpu'
          - type: 'null'
        cpuLimit:
          oneOf:
          - $ref: '#/components/schemas/Cpu'
            description: The CPU limit. The container is throttled above it.
          - type: 'null'
        gpu:
          type:
          - integer
          - 'null'
          format: int32
          minimum: 0
        gpuMemory:
          oneOf:
          - $ref: '#/components/schemas/Memory'
            description: The least GPU memory that the pod's bundle must have.
          - type: 'null'
        memory:
          oneOf:
          - $ref: '#/components/schemas/Memory'
          - type: 'null'
        memoryLimit:
          oneOf:
          - $ref: '#/components/schemas/Memory'
            description: The memory limit. The container is killed above it.
          - type: 'null'
        qos:
          oneOf:
          - $ref: '#/components/schemas/Qos'
          - type: 'null'
    ResourceBundle:
      type: object
      description: A bundle, as users see it.
      required:
      - id
      - name
      - description
      - cpuCount
      - memoryBytes
      - cpuLimit
      - memoryLimitBytes
      - hasGpu
      - gpuCount
      - gpuMemoryBytes
      - useCases
      - isDefault
      - isDeleted
      properties:
        cpuCount:
          $ref: '#/components/schemas/Cpu'
        cpuLimit:
          $ref: '#/components/schemas/Cpu'
          description: The CPU that the pod may burst to. It equals `cpuCount` if the bundle does not burst.
        description:
          type: string
          description: The admin's description, or else a summary of the bundle's size.
        extraResources:
          type: object
          description: Further resources that each replica gets, in Kubernetes' notation.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        gpuCount:
          type: integer
          format: int32
          minimum: 0
        gpuMaker:
          type:
          - string
          - 'null'
        gpuMemoryBytes:
          $ref: '#/components/schemas/Memory'
        hasGpu:
          type: boolean
        id:
          type: string
        isDefault:
          type: boolean
        isDeleted:
          type: boolean
          description: 'Always false: a removed bundle is not listed.'
        memoryBytes:
          $ref: '#/components/schemas/Memory'
        memoryLimitBytes:
          $ref: '#/components/schemas/Memory'
          description: The memory that the pod may burst to. It equals `memoryBytes` if the bundle does not burst.
        name:
          $ref: '#/components/schemas/Name'
        useCases:
          type: array
          items:
            type: string
    ResourceBundlePage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/ResourceBundle'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    ResourceHistory:
      type: object
      description: A workload's samples, oldest first.
      required:
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/ResourceSample'
    ResourceName:
      type: string
      description: A Kubernetes resource, such as `cpu` or `nvidia.com/gpu`.
    ResourceSample:
      type: object
      description: What all of a workload's containers used at one moment. A figure is null if nothing measured it.
      required:
      - time
      properties:
        cpu:
          type:
          - number
          - 'null'
          format: double
          description: The CPU, in cores.
        gpuPercent:
          type:
          - number
          - 'null'
          format: double
          description: The mean utilization of the GPUs.
        memoryBytes:
          type:
          - number
          - 'null'
          format: double
        time:
          type: string
          format: date-time
          description: The start of the minute in which it was taken.
    ResponseTimeTrend:
      type: object
      description: The response time, and how it has changed.
      required:
      - millis
      - trend
      properties:
        millis:
          type: integer
          format: int64
          description: The mean response time, in milliseconds.
        trend:
          type: number
          format: double
    RoleGrant:
      type: object
      description: |-
        A role for one recipient. Give `id` or, for a user, `username`. The recipient must be in the
        same organization.
      required:
      - role
      - shareRecipientType
      properties:
        id:
          type:
          - string
          - 'null'
        role:
          $ref: '#/components/schemas/SharingRole'
        shareRecipientType:
          $ref: '#/components/schemas/RecipientType'
        username:
          oneOf:
          - $ref: '#/components/schemas/Name'
          - type: 'null'
    RollbackInput:
      type: object
      description: A request to return to an earlier version, with its image digests and its runtime.
      properties:
        config:
          $ref: '#/components/schemas/ReplacementConfig'
        protonId:
          oneOf:
          - $ref: '#/components/schemas/ProtonId'
            description: The version. The default is the one before the last replacement that started new pods.
          - type: 'null'
          default: null
        strategy:
          $ref: '#/components/schemas/ReplacementStrategy'
    Routing:
      type: object
      description: How the gateway chooses a replica for each request.
      properties:
        maxConcurrentRequests:
          type:
          - integer
          - 'null'
          format: int32
          description: |-
            The most requests that one replica gets at once. The others wait at the gateway. By default there is no
            limit.
          default: null
          maximum: 100000
          minimum: 1
        policy:
          $ref: '#/components/schemas/RoutingPolicy'
        sessionHeader:
          type:
          - string
          - 'null'
          description: |-
            With the policy `session`, requests with the same value in this header go to the same replica.
            Defaults to `X-Session-Id`.
          default: null
    RoutingPolicy:
      type: string
      description: Which replica gets a request.
      enum:
      - leastLoaded
      - roundRobin
      - session
      - prefix
    Runtime:
      type: object
      description: 'How an artifact runs: sizes, replicas and time limits.'
      properties:
        containerGroups:
          type: array
          items:
            $ref: '#/components/schemas/GroupRuntime'
          description: At most one group, with the same name as the artifact's group.
          default: []
        enclaveSelectionPolicy:
          oneOf:
          - $ref: '#/components/schemas/EnclaveSelectionPolicy'
          - type: 'null'
          default: null
        enclaves:
          type: array
          items:
            $ref: '#/components/schemas/ClusterName'
          description: The one cluster in which the workload may run. By default, the scheduler chooses.
          default: []
          maxItems: 1
        job:
          oneOf:
          - $ref: '#/components/schemas/JobRuntime'
          - type: 'null'
          default: null
        routing:
          oneOf:
          - $ref: '#/components/schemas/Routing'
          - type: 'null'
          default: null
        startupTimeoutSeconds:
          type:
          - integer
          - 'null'
          format: int32
          description: |-
            How long replicas may take to become ready before the workload is `errored`. The install's
            default is 1,800.
          default: null
          maximum: 86400
          minimum: 1
      examples:
      - containerGroups:
        - replicaCount: 2
          resourceBundles:
          - cpu.small
    ScalingChange:
      type: object
      description: A change of the desired count.
      required:
      - from
      - to
      properties:
        from:
          type: integer
          format: int32
          minimum: 0
        metric:
          type:
          - string
          - 'null'
          description: |-
            The metric that needed the most replicas. It is absent when scaling to or from zero, as are
            `value` and `target`.
        target:
          type:
          - number
          - 'null'
          format: double
          description: The metric's target per replica.
        to:
          type: integer
          format: int32
          minimum: 0
        value:
          type:
          - number
          - 'null'
          format: double
          description: The metric's value, summed over the replicas.
    ScalingPolicy:
      type: object
      description: A metric, and the value that autoscaling keeps it near.
      required:
      - scalingMetric
      - target
      properties:
        scalingMetric:
          $ref: '#/components/schemas/Name'
          description: |-
            `httpRequestsConcurrency`, `cpuAverageUtilization`, `gpuCacheUtilization`, `gpuRequestQueueDepth`, or
            the name of a Prometheus metric.
        target:
          type: number
          format: double
          description: The target value per replica. A utilization is in percent.
    Schedule:
      type: object
      description: A schedule, which makes a job at the times of a cron expression.
      required:
      - id
      - name
      - rules
      - workload
      - runs
      - createdAt
      properties:
        createdAt:
          type: string
          format: date-time
        creator:
          oneOf:
          - $ref: '#/components/schemas/UserSummary'
            description: The jobs are made as this user. Without one, the schedule makes none.
          - type: 'null'
        id:
          $ref: '#/components/schemas/ScheduleId'
        name:
          $ref: '#/components/schemas/Name'
        nextRunAt:
          type:
          - string
          - 'null'
          format: date-time
        rules:
          $ref: '#/components/schemas/ScheduleRules'
        runs:
          type: array
          items:
            $ref: '#/components/schemas/ScheduleRun'
          description: The recent runs, newest first.
        workload:
          $ref: '#/components/schemas/WorkloadInput'
    ScheduleId:
      type: string
      description: Identifies a schedule.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    ScheduleInput:
      type: object
      description: A new schedule.
      required:
      - name
      - rules
      - workload
      properties:
        name:
          $ref: '#/components/schemas/Name'
          description: It must be unique in the organization. Each job gets this name and its time.
        rules:
          $ref: '#/components/schemas/ScheduleRules'
        workload:
          $ref: '#/components/schemas/WorkloadInput'
          description: The job to make. An inline artifact is stored once, and all runs share it.
      examples:
      - name: nightly
        rules:
          cron: 30 2 * * *
          timeZone: Europe/Berlin
        workload:
          artifact:
            name: report
            spec:
              containerGroups:
              - containers:
                - imageUri: registry.example/report:1
                  primary: true
            type: job
          name: nightly
          runtime:
            containerGroups:
            - resourceBundles:
              - cpu.small
    SchedulePage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Schedule'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    ScheduleRules:
      type: object
      description: When a schedule makes a job.
      required:
      - cron
      properties:
        cron:
          type: string
          description: The minute, the hour, the day of the month, the month and the day of the week.
          examples:
          - 30 2 * * 1-5
        keepRuns:
          type: integer
          format: int32
          description: How many runs are kept. An older run's job is deleted once it has ended. The default is 30.
          maximum: 100
          minimum: 1
        onMissed:
          $ref: '#/components/schemas/MissedPolicy'
        onOverlap:
          $ref: '#/components/schemas/OverlapPolicy'
        timeZone:
          type: string
          description: A name from the IANA database. The default is `UTC`.
          examples:
          - Europe/Berlin
    ScheduleRun:
      type: object
      description: What happened at one of a schedule's times.
      required:
      - dueAt
      - message
      properties:
        dueAt:
          type: string
          format: date-time
        message:
          type: string
        status:
          oneOf:
          - $ref: '#/components/schemas/WorkloadStatus'
            description: The job's status, while it exists.
          - type: 'null'
        workloadId:
          oneOf:
          - $ref: '#/components/schemas/WorkloadId'
            description: Null if no job was made. The message then says why.
          - type: 'null'
    Scheduling:
      type: object
      description: |-
        A workload's queue, priority and admission constraints. None of them protects the workload from
        preemption.
      properties:
        cannotBorrow:
          type: boolean
          description: If true, the workload waits instead of borrowing quota from other queues.
          default: false
        cannotMove:
          type: boolean
          description: If true, Berth never moves the service's replicas to other nodes. A drain evicts them instead.
          default: false
        cannotPreempt:
          type: boolean
          description: If true, the workload waits instead of preempting other workloads.
          default: false
        minReplicaCount:
          type:
          - integer
          - 'null'
          format: int32
          description: |-
            The fewest replicas to start with if there is not enough quota for all. The workload grows
            later only if it is autoscaled. Preemption first takes a service's replicas above this count, and
            the service gets those back when quota is free.
          default: null
          minimum: 1
        priorityClass:
          oneOf:
          - $ref: '#/components/schemas/ClassName'
            description: A WorkloadPriorityClass. If it is omitted, `importance` sets the priority.
          - type: 'null'
          default: null
        queue:
          oneOf:
          - $ref: '#/components/schemas/QueueName'
            description: |-
              The name of one of the organization's LocalQueues, or of the ClusterQueue behind one.
              Defaults to `default`.
          - type: 'null'
          default: null
        topology:
          oneOf:
          - $ref: '#/components/schemas/TopologyRequest'
            description: How close to each other the pods must be. It needs a flavor that has a Topology.
          - type: 'null'
          default: null
      examples:
      - cannotPreempt: true
        priorityClass: batch
        queue: research
    SeccompProfile:
      type: object
      description: The system calls that a container may make.
      required:
      - type
      properties:
        localhostProfile:
          type:
          - string
          - 'null'
          description: The profile's path below the kubelet's seccomp directory, when `type` is `Localhost`.
        type:
          $ref: '#/components/schemas/SeccompType'
    SeccompType:
      type: string
      description: The kind of seccomp profile. `Unconfined` is refused.
      enum:
      - RuntimeDefault
      - Unconfined
      - Localhost
    Secret:
      type: string
      format: password
      description: A secret value. On input it may also be a JSON object, such as a service account's key.
    SecurityContext:
      type: object
      description: A container's security settings. They must stay within the Pod Security Standard `baseline`.
      properties:
        allowPrivilegeEscalation:
          type:
          - boolean
          - 'null'
          description: Only a platform admin, or an organization with `allowRootImages`, may set this to true.
        capabilities:
          oneOf:
          - $ref: '#/components/schemas/Capabilities'
          - type: 'null'
        readOnlyRootFilesystem:
          type:
          - boolean
          - 'null'
        seccompProfile:
          oneOf:
          - $ref: '#/components/schemas/SeccompProfile'
          - type: 'null'
    Series:
      type: object
      description: One metric over time.
      required:
      - metric
      - summary
      - buckets
      properties:
        buckets:
          type: array
          items:
            $ref: '#/components/schemas/SeriesBucket'
          description: The buckets that had requests, oldest first.
        metric:
          $ref: '#/components/schemas/RequestMetric'
        summary:
          $ref: '#/components/schemas/SeriesSummary'
    SeriesBucket:
      type: object
      description: A metric's value in one period.
      required:
      - period
      - value
      properties:
        period:
          $ref: '#/components/schemas/Period'
        value:
          type: number
          format: double
    SeriesSummary:
      type: object
      description: The period and the proton that a series covers.
      required:
      - period
      properties:
        period:
          $ref: '#/components/schemas/Period'
        protonId:
          oneOf:
          - $ref: '#/components/schemas/ProtonId'
          - type: 'null'
    SettingsInput:
      type: object
      description: A new runtime, and how to roll it out.
      required:
      - runtime
      properties:
        config:
          $ref: '#/components/schemas/ReplacementConfig'
        runtime:
          $ref: '#/components/schemas/Runtime'
          description: |-
            The new runtime. If it names no size, the current size is kept. If it has neither
            `replicaCount` nor `autoscaling`, the current fixed count is kept.
        strategy:
          $ref: '#/components/schemas/ReplacementStrategy'
      examples:
      - runtime:
          containerGroups:
          - replicaCount: 2
            resourceBundles:
            - cpu.small
    SharedRole:
      type: object
      description: Someone's role on a workload, an artifact or a repository.
      required:
      - id
      - name
      - role
      - shareRecipientType
      properties:
        id:
          type: string
          description: The id of the user or of the organization.
        name:
          $ref: '#/components/schemas/Name'
        role:
          $ref: '#/components/schemas/SharingRole'
        shareRecipientType:
          $ref: '#/components/schemas/RecipientType'
    SharedRolePage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/SharedRole'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    SharingOperation:
      type: string
      description: The operation that a sharing update performs.
      enum:
      - updateRoles
    SharingRole:
      type: string
      description: |-
        A role on a workload, artifact or repository. `OWNER` and `ADMIN` may do everything.
        `READ_WRITE`, `EDITOR` and `DATA_SCIENTIST` may change it, `USER` and `CONSUMER` may call it,
        and the other roles may read it. Lower case is accepted too.
      enum:
      - OWNER
      - ADMIN
      - READ_WRITE
      - EDITOR
      - DATA_SCIENTIST
      - USER
      - CONSUMER
      - READ_ONLY
      - OBSERVER
      - NO_ROLE
    SharingUpdate:
      type: object
      description: |-
        A change of roles. Recipients that are not listed keep their roles, and `NO_ROLE` removes a
        role.
      required:
      - operation
      - roles
      properties:
        operation:
          $ref: '#/components/schemas/SharingOperation'
        roles:
          type: array
          items:
            $ref: '#/components/schemas/RoleGrant'
          maxItems: 100
          minItems: 1
      examples:
      - operation: updateRoles
        roles:
        - id: 6b2e43a0c1d94f27a85e10b3
          role: READ_WRITE
          shareRecipientType: user
    SkippedDocument:
      type: object
      description: A document that is meant for another program.
      required:
      - kind
      properties:
        advice:
          type:
          - string
          - 'null'
          description: Says what to do if the document holds something that Berth could use.
        kind:
          type: string
          examples:
          - PodMonitoring
        name:
          type:
          - string
          - 'null'
        namespace:
          type:
          - string
          - 'null'
    SortOrder:
      type: string
      description: |-
        The sort order. A leading `-` means descending, and the default is newest first. Only workloads
        can be sorted by importance, and repositories cannot be sorted by status.
      enum:
      - name
      - createdAt
      - updatedAt
      - status
      - importance
      - -name
      - -createdAt
      - -updatedAt
      - -status
      - -importance
    SourceFile:
      type: object
      description: A file of a catalog's version.
      required:
      - fileName
      - fileType
      - fileSize
      - fileChecksum
      properties:
        fileChecksum:
          type: string
          description: The file's SHA-256, in hexadecimal.
        fileName:
          $ref: '#/components/schemas/SourcePath'
        fileSize:
          type: integer
          format: int64
          minimum: 0
        fileType:
          $ref: '#/components/schemas/FileKind'
    SourceFilePage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/SourceFile'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    SourcePath:
      type: string
      description: A relative path that stays inside its tree. On input, `\` separates names as `/` does.
      examples:
      - src/app.py
      maxLength: 1024
      minLength: 1
    SourceStage:
      type: object
      description: A stage collects uploaded files for one new version.
      required:
      - catalogId
      - stageId
      properties:
        catalogId:
          $ref: '#/components/schemas/CatalogId'
        stageId:
          $ref: '#/components/schemas/TreeId'
    Spending:
      type: object
      description: What has been spent in a budget's present period.
      required:
      - periodStart
      - resetsAt
      - measuredAt
      - gpuHours
      - cost
      properties:
        cost:
          type: number
          format: double
        gpuHours:
          type: number
          format: double
        measuredAt:
          type: string
          format: date-time
        periodStart:
          type: string
          format: date-time
        resetsAt:
          type: string
          format: date-time
    SpendingBudget:
      type: object
      description: A budget, and how much of it is spent.
      required:
      - id
      - period
      - terms
      - spent
      - percentSpent
      - state
      properties:
        id:
          $ref: '#/components/schemas/BudgetId'
        organizationId:
          oneOf:
          - $ref: '#/components/schemas/OrganizationId'
          - type: 'null'
        organizationName:
          oneOf:
          - $ref: '#/components/schemas/Name'
          - type: 'null'
        percentSpent:
          type: number
          format: double
          description: The larger of the shares of `gpuHours` and of `cost` that are spent.
        period:
          $ref: '#/components/schemas/BudgetPeriod'
        queue:
          oneOf:
          - $ref: '#/components/schemas/QueueName'
          - type: 'null'
        spent:
          $ref: '#/components/schemas/Spending'
        state:
          $ref: '#/components/schemas/BudgetState'
        terms:
          $ref: '#/components/schemas/BudgetTerms'
    SpendingBudgetPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/SpendingBudget'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    StageApplication:
      type: object
      description: The stage whose files make a new version.
      required:
      - stageId
      properties:
        overwrite:
          oneOf:
          - $ref: '#/components/schemas/OverwritePolicy'
            description: |-
              What to do with files that already exist. It may also be given in the query. Defaults to
              `RENAME`.
          - type: 'null'
        stageId:
          $ref: '#/components/schemas/TreeId'
      examples:
      - stageId: 6b2e43a0c1d94f27a85e10b3
    StartedBuilds:
      type: object
      description: The builds that were started.
      required:
      - buildIds
      properties:
        buildIds:
          type: array
          items:
            $ref: '#/components/schemas/BuildId'
          description: Always has one id, because only the primary container is built.
    Statistics:
      type: object
      description: A workload's requests in one period.
      required:
      - period
      - metrics
      properties:
        metrics:
          $ref: '#/components/schemas/RequestMetrics'
        period:
          $ref: '#/components/schemas/Period'
    StatusDetails:
      type: object
      description: A proton's status, replica by replica.
      required:
      - overallStatus
      - replicas
      properties:
        overallStatus:
          $ref: '#/components/schemas/OverallStatus'
        replicas:
          type: array
          items:
            $ref: '#/components/schemas/Replica'
    StatusFilter:
      type: string
      description: A workload's status, or `initializing` for both `provisioning` and `launching`.
      enum:
      - unknown
      - submitted
      - provisioning
      - launching
      - running
      - errored
      - suspended
      - interrupted
      - stopping
      - stopped
      - terminated
      - succeeded
      - failed
      - initializing
    StatusSummary:
      type: object
      description: Why a workload or proton has its status.
      required:
      - reason
      - summary
      - logTail
      properties:
        logTail:
          type: array
          items:
            type: string
          description: The last lines that a failing container wrote.
        reason:
          type: string
          examples:
          - CrashLoopBackOff
        summary:
          type: string
    StopPolicy:
      type: string
      description: '`Hold` admits nothing. `HoldAndDrain` also evicts what was admitted.'
      enum:
      - None
      - Hold
      - HoldAndDrain
    Tag:
      type: object
      description: A tag, as shown on the resource that it labels.
      required:
      - id
      - name
      - value
      properties:
        id:
          $ref: '#/components/schemas/TagId'
        name:
          $ref: '#/components/schemas/Name'
        value:
          $ref: '#/components/schemas/Description'
    TagId:
      type: string
      description: Identifies a tag.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    TagInput:
      type: object
      description: A tag for a new workload.
      required:
      - name
      properties:
        name:
          $ref: '#/components/schemas/Name'
        value:
          $ref: '#/components/schemas/Description'
    TaskCounts:
      type: object
      description: How many of an array's tasks are in each state.
      required:
      - notStarted
      - waiting
      - running
      - succeeded
      - failed
      - stopped
      properties:
        failed:
          type: integer
          format: int32
          minimum: 0
        notStarted:
          type: integer
          format: int32
          description: These have not asked for quota yet.
          minimum: 0
        running:
          type: integer
          format: int32
          description: These have quota, and are starting, running or ending.
          minimum: 0
        stopped:
          type: integer
          format: int32
          minimum: 0
        succeeded:
          type: integer
          format: int32
          minimum: 0
        waiting:
          type: integer
          format: int32
          description: These wait for quota.
          minimum: 0
    Telemetry:
      type: object
      description: Berth collects no traces from workloads, so this is always empty.
      required:
      - count
      - data
      properties:
        count:
          type: integer
          minimum: 0
        data:
          type: array
          items:
            type: object
        next:
          type:
          - string
          - 'null'
        previous:
          type:
          - string
          - 'null'
    TopologyRequest:
      type: object
      description: |-
        How close to each other a workload's pods must be. Each level is a `nodeLabel` of a Topology. At most
        one of `required`, `preferred` and `unconstrained` may be set.
      properties:
        preferred:
          oneOf:
          - $ref: '#/components/schemas/LevelName'
            description: All pods share one domain of this level if possible, and otherwise as few domains as possible.
          - type: 'null'
          default: null
        required:
          oneOf:
          - $ref: '#/components/schemas/LevelName'
            description: All pods share one domain of this level, or the workload waits.
          - type: 'null'
          default: null
        sliceLevel:
          oneOf:
          - $ref: '#/components/schemas/LevelName'
            description: Each run of `sliceSize` pods shares one domain of this level.
          - type: 'null'
          default: null
        sliceSize:
          type:
          - integer
          - 'null'
          format: int32
          description: The number of pods in a slice. It must divide the replica count.
          default: null
          minimum: 1
        unconstrained:
          type: boolean
          description: The pods go wherever there is room.
          default: false
    TreeId:
      type: string
      description: Identifies a version of a catalog, or a stage.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    UnknownObject:
      type: object
      description: The objects that one workload, build or organization has in one cluster, although the database does not know it.
      required:
      - id
      - kind
      - cluster
      - namespace
      - podCount
      - requests
      - firstSeenAt
      - deleting
      properties:
        cluster:
          $ref: '#/components/schemas/ClusterName'
        deleting:
          type: boolean
          description: Whether the objects are being deleted. The entry disappears when they are gone.
        firstSeenAt:
          type: string
          format: date-time
        id:
          $ref: '#/components/schemas/OwnerId'
        kind:
          $ref: '#/components/schemas/OwnerKind'
        namespace:
          type: string
        podCount:
          type: integer
          description: The number of the workload's pods that hold resources.
          minimum: 0
        requests:
          type: object
          description: The total requests of those pods, in Kubernetes' notation.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        volumeClaims:
          type:
          - array
          - 'null'
          items:
            type: string
          description: The claims that would be deleted with an organization's namespace. Null if they could not be listed.
    UnknownObjectPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/UnknownObject'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    UploadForm:
      type: object
      description: The multipart form of an upload.
      required:
      - file
      properties:
        file:
          type: string
          format: binary
          description: Unless it is unpacked, its file name is its path in the tree.
        overwrite:
          oneOf:
          - $ref: '#/components/schemas/OverwritePolicy'
          - type: 'null'
        useArchiveContents:
          type:
          - boolean
          - 'null'
    UploadStatus:
      type: object
      description: The state of an upload.
      required:
      - statusId
      - status
      - message
      properties:
        message:
          type: string
        status:
          type: string
          description: Always `COMPLETED`, because a failed upload is refused at once and gets no status.
        statusId:
          $ref: '#/components/schemas/TreeId'
    UploadedVersion:
      allOf:
      - $ref: '#/components/schemas/NewVersion'
      - type: object
        required:
        - statusId
        properties:
          statusId:
            $ref: '#/components/schemas/TreeId'
            description: |-
              An id for clients that poll the upload's status. The version is already complete when this
              response is sent.
      description: The version that an upload made.
    Usage:
      type: object
      description: A report of the resources that were reserved in a period.
      required:
      - startTime
      - endTime
      - data
      properties:
        data:
          type: array
          items:
            $ref: '#/components/schemas/UsageRow'
        endTime:
          type: string
          format: date-time
        startTime:
          type: string
          format: date-time
    UsageRow:
      type: object
      description: |-
        The usage of one group. Fields that the report is not grouped by are null. While a queue uses
        more than its own quota, the same fraction of each of its reservations counts as borrowed. Usage
        without a queue counts as owned.
      required:
      - gpuHours
      - gpuHoursOwned
      - gpuHoursBorrowed
      - cpuHours
      - cpuHoursOwned
      - cpuHoursBorrowed
      - memoryGibHours
      - memoryGibHoursOwned
      - memoryGibHoursBorrowed
      properties:
        cost:
          type: number
          format: double
          description: The hours at the prices that their flavors had at the time. Usage without a flavor costs nothing.
        cpuHours:
          type: number
          format: double
        cpuHoursBorrowed:
          type: number
          format: double
        cpuHoursOwned:
          type: number
          format: double
        flavor:
          type:
          - string
          - 'null'
        gpuHours:
          type: number
          format: double
        gpuHoursBorrowed:
          type: number
          format: double
        gpuHoursOwned:
          type: number
          format: double
        memoryGibHours:
          type: number
          format: double
        memoryGibHoursBorrowed:
          type: number
          format: double
        memoryGibHoursOwned:
          type: number
          format: double
        month:
          type:
          - string
          - 'null'
          description: The month in UTC.
          examples:
          - 2026-12
        organizationId:
          type:
          - string
          - 'null'
        organizationName:
          type:
          - string
          - 'null'
        queue:
          type:
          - string
          - 'null'
        tag:
          type:
          - string
          - 'null'
          description: The value of the tag `tagKey`, as the workload has it now or had it when it was deleted.
        userId:
          type:
          - string
          - 'null'
          description: The user who created the workload.
        username:
          type:
          - string
          - 'null'
        workloadId:
          type:
          - string
          - 'null'
          description: The workload, or the array that a task belongs to.
        workloadName:
          type:
          - string
          - 'null'
    User:
      type: object
      description: A member or an admin of an organization.
      required:
      - id
      - organizationId
      - username
      - role
      - platformAdmin
      - createdAt
      properties:
        createdAt:
          type: string
          format: date-time
        id:
          $ref: '#/components/schemas/UserId'
        organizationId:
          $ref: '#/components/schemas/OrganizationId'
        platformAdmin:
          type: boolean
          description: Whether the user may call the `/admin` routes.
        role:
          $ref: '#/components/schemas/UserRole'
        username:
          $ref: '#/components/schemas/Name'
    UserId:
      type: string
      description: Identifies a user.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    UserInput:
      type: object
      description: A user to add.
      required:
      - username
      properties:
        role:
          $ref: '#/components/schemas/UserRole'
        username:
          $ref: '#/components/schemas/Name'
          description: The username, which must be unique in the organization.
      examples:
      - role: member
        username: rae
    UserPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/User'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    UserRole:
      type: string
      description: |-
        A user's role. Members can read and call all of their organization's workloads, and manage their
        own. Admins can manage all of them.
      enum:
      - member
      - admin
    UserSummary:
      type: object
      description: A summary of a user, as shown on the resources that they created.
      required:
      - id
      - username
      properties:
        id:
          $ref: '#/components/schemas/UserId'
        username:
          $ref: '#/components/schemas/Name'
    VariableSource:
      type: string
      description: |-
        Where a variable's value comes from. `api-key` gives the workload its own API key, which can
        read and call workloads.
      enum:
      - string
      - dr-credential
      - api-key
    VersionRef:
      type: object
      description: A version of a catalog.
      required:
      - catalogId
      - catalogVersionId
      properties:
        catalogId:
          $ref: '#/components/schemas/CatalogId'
        catalogVersionId:
          $ref: '#/components/schemas/TreeId'
    Volume:
      type: object
      description: A volume to mount in every container of the group.
      required:
      - claimName
      - mountPath
      properties:
        claimName:
          $ref: '#/components/schemas/ClaimName'
          description: One of the organization's `volumeClaims`.
        mountPath:
          type: string
          examples:
          - /models
        readOnly:
          type:
          - boolean
          - 'null'
          description: Whether the mount is read-only. Defaults to the grant's `readOnly`.
        subPath:
          type:
          - string
          - 'null'
          description: A folder within the volume to mount instead of its root.
    VolumeId:
      type: string
      description: Identifies a volume.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    VolumeInput:
      type: object
      description: A new volume. It gets its cluster's default StorageClass.
      required:
      - name
      - size
      properties:
        cluster:
          $ref: '#/components/schemas/ClusterName'
          description: The workloads that mount it run in this cluster. The default is `default`.
        name:
          $ref: '#/components/schemas/ClaimName'
          description: Workloads give this as a volume's `claimName`.
        shared:
          type: boolean
          description: Whether pods on several nodes can mount it at once. The StorageClass must support `ReadWriteMany`.
        size:
          $ref: '#/components/schemas/Memory'
      examples:
      - name: results
        size: 10737418240
    VolumeStatus:
      type: string
      description: Workloads can mount a volume while it is `ready`.
      enum:
      - creating
      - ready
      - deleting
    WaitReason:
      type: object
      description: Why a workload waits for admission.
      required:
      - code
      - message
      properties:
        cluster:
          oneOf:
          - $ref: '#/components/schemas/ClusterName'
            description: |-
              The cluster that the reason applies to. Set if the cluster itself is the cause, or if the
              queue has flavors in several clusters.
          - type: 'null'
        code:
          $ref: '#/components/schemas/WaitReasonCode'
        message:
          type: string
        networkPolicies:
          oneOf:
          - $ref: '#/components/schemas/PolicyEnforcement'
            description: |-
              Set when `code` is `ClusterUnavailable` because the cluster may not isolate this
              organization from another one.
          - type: 'null'
        shortfall:
          oneOf:
          - $ref: '#/components/schemas/QuotaShortfall'
            description: Set when `code` is `ExceedsNamespaceQuota`.
          - type: 'null'
    WaitReasonCode:
      type: string
      description: |-
        Identifies why a workload waits. Several reasons are listed in the order of their codes here.
        Later releases may add codes.
      enum:
      - Preempted
      - Disrupted
      - QueueDrained
      - ClusterDrained
      - ClusterLost
      - NotReadyInTime
      - ProvisioningFailed
      - AwaitingScheduler
      - ClusterUnavailable
      - BackingOff
      - NoQueue
      - NamespaceMissing
      - NamespaceNotSelected
      - QueueHeld
      - BudgetExhausted
      - QueueFull
      - WaitingForVictims
      - WaitingForMoves
      - WaitingForRelease
      - RequiresBorrowing
      - RequiresPreemption
      - BehindEarlierWorkload
      - VictimsProtected
      - InsufficientQuota
      - NoRoomOnNodes
      - ClusterCordoned
      - ExceedsMaximumQuota
      - ExceedsNamespaceQuota
      - RefusedByNamespace
      - NoNodeFits
      - ResourceNotCovered
      - FlavorMismatch
      - RequestsInFlight
      - LongAnswers
      - PodsTerminating
    Webhook:
      type: object
      description: An address that Berth tells of failures, rollbacks, preemptions and budgets.
      required:
      - id
      - name
      - origin
      - topics
      - allOrganizations
      - createdAt
      properties:
        allOrganizations:
          type: boolean
        createdAt:
          type: string
          format: date-time
        failure:
          type:
          - string
          - 'null'
          description: Why the last attempt at its newest delivery failed, if it did.
        id:
          $ref: '#/components/schemas/WebhookId'
        name:
          $ref: '#/components/schemas/Name'
        origin:
          type: string
          description: The scheme, host and port of its address. The rest is never shown, because it is often a secret.
        secret:
          type:
          - string
          - 'null'
          description: The secret that its messages are signed with. Only the response to its creation has it.
        topics:
          type: array
          items:
            $ref: '#/components/schemas/WebhookTopic'
          description: What it is told of. An empty list means everything.
    WebhookDelivery:
      type: object
      description: One message to a webhook.
      required:
      - id
      - topic
      - status
      - attempts
      - createdAt
      properties:
        attempts:
          type: integer
          format: int32
          minimum: 0
        createdAt:
          type: string
          format: date-time
        failure:
          type:
          - string
          - 'null'
          description: Why the last attempt failed, if it did.
        id:
          $ref: '#/components/schemas/DeliveryId'
          description: The message's `webhook-id` header.
        nextAttemptAt:
          type:
          - string
          - 'null'
          format: date-time
        status:
          $ref: '#/components/schemas/DeliveryStatus'
        topic:
          $ref: '#/components/schemas/WebhookTopic'
    WebhookDeliveryPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/WebhookDelivery'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    WebhookId:
      type: string
      description: Identifies a webhook.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    WebhookInput:
      type: object
      description: A new webhook.
      required:
      - name
      - url
      properties:
        allOrganizations:
          type: boolean
          description: Whether it is told of every organization, and not only the caller's. Only a platform admin can set this.
        name:
          $ref: '#/components/schemas/Name'
        topics:
          type: array
          items:
            $ref: '#/components/schemas/WebhookTopic'
          description: What it is told of. By default it is told of everything.
          maxItems: 8
        url:
          type: string
          description: The address that gets a POST. A platform admin must have allowed it.
          examples:
          - https://hooks.example.com/berth/team
      examples:
      - name: on-call
        topics:
        - workload.failed
        url: https://hooks.example.com/berth/research
    WebhookPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Webhook'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    WebhookPolicy:
      type: object
      description: The addresses that webhooks may call. By default there are none.
      properties:
        allowedAddresses:
          type: array
          items:
            type: string
            examples:
            - https://hooks.example.com/berth
          description: Each allows its own scheme, host and port, and its path with everything below that.
          default: []
          maxItems: 100
      examples:
      - allowedAddresses:
        - https://hooks.example.com/berth
    WebhookTopic:
      type: string
      description: What a webhook can be told of.
      enum:
      - workload.failed
      - workload.rolledBack
      - workload.preempted
      - workload.idle
      - workload.stopped
      - budget.warning
      - budget.exhausted
      - ping
    Workload:
      type: object
      description: A workload. Its artifact, runtime and status are those of its active proton.
      required:
      - id
      - name
      - description
      - type
      - importance
      - status
      - statusDetails
      - scheduling
      - presets
      - artifactId
      - artifact
      - protonId
      - runtime
      - readyReplicaCount
      - owners
      - permissions
      - tags
      - createdAt
      - updatedAt
      properties:
        admission:
          oneOf:
          - $ref: '#/components/schemas/Admission'
            description: The workload's admission state. Null while it is stopped, and after a job has ended.
          - type: 'null'
        artifact:
          $ref: '#/components/schemas/ArtifactSummary'
        artifactId:
          $ref: '#/components/schemas/ArtifactId'
        createdAt:
          type: string
          format: date-time
        creator:
          oneOf:
          - $ref: '#/components/schemas/UserSummary'
          - type: 'null'
        description:
          $ref: '#/components/schemas/Description'
        desiredReplicaCount:
          type:
          - integer
          - 'null'
          format: int32
          description: How many replicas autoscaling wants now. Null for a fixed count.
          minimum: 0
        endpoint:
          type:
          - string
          - 'null'
          description: |-
            The workload's address. Requests to it or below it, with an API key, reach a ready replica.
            Null for a job.
        expiresAt:
          type:
          - string
          - 'null'
          format: date-time
          description: A job's deadline, or when a workload that runs a draft expires, if the install limits that.
        id:
          $ref: '#/components/schemas/WorkloadId'
        importance:
          $ref: '#/components/schemas/Importance'
        job:
          oneOf:
          - $ref: '#/components/schemas/JobProgress'
            description: A job's progress. Null for a service.
          - type: 'null'
        lastResponse:
          type:
          - string
          - 'null'
          format: date-time
        name:
          $ref: '#/components/schemas/Name'
        owners:
          type: array
          items:
            $ref: '#/components/schemas/UserSummary'
        permissions:
          type: array
          items:
            $ref: '#/components/schemas/Permission'
        presets:
          type: array
          items:
            $ref: '#/components/schemas/PresetName'
          description: |-
            The presets that the workload was created with. Their values are already in `runtime` and
            `scheduling`.
        protonId:
          $ref: '#/components/schemas/ProtonId'
        readyReplicaCount:
          type: integer
          format: int32
          description: How many replicas are ready. While a rollout splits the traffic, those of both versions count.
          minimum: 0
        replacement:
          oneOf:
          - $ref: '#/components/schemas/ReplacementSummary'
            description: The replacement that is in progress or has just completed, or the last one if it failed.
          - type: 'null'
        requestStats:
          oneOf:
          - $ref: '#/components/schemas/RequestStats'
            description: Included when a single workload is read, and in lists with `serviceStats=true`.
          - type: 'null'
        runtime:
          $ref: '#/components/schemas/Runtime'
        scheduling:
          $ref: '#/components/schemas/Scheduling'
        setAsideReplicas:
          type: array
          items:
            type: string
          description: The ready replicas that a gateway avoids, because they hang or keep failing.
        status:
          $ref: '#/components/schemas/WorkloadStatus'
        statusDetails:
          $ref: '#/components/schemas/StatusSummary'
        tags:
          type: array
          items:
            $ref: '#/components/schemas/Tag'
        type:
          $ref: '#/components/schemas/ArtifactType'
        updatedAt:
          type: string
          format: date-time
        url:
          type:
          - string
          - 'null'
          description: |-
            The service's own address, where it is served from `/`. It never changes. Null for a job, and if the
            install has no `workloadDomain`.
    WorkloadCounts:
      type: object
      description: How many workloads there are.
      required:
      - total
      - active
      properties:
        active:
          type: integer
          format: int64
          description: The number of workloads that are neither stopped nor finished.
        total:
          type: integer
          format: int64
    WorkloadId:
      type: string
      description: Identifies a workload.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    WorkloadInput:
      type: object
      description: A new workload. Give either `artifact` or `artifactId`.
      required:
      - name
      properties:
        artifact:
          oneOf:
          - $ref: '#/components/schemas/ArtifactInput'
          - type: 'null'
        artifactId:
          oneOf:
          - $ref: '#/components/schemas/ArtifactId'
          - type: 'null'
        description:
          $ref: '#/components/schemas/Description'
        importance:
          $ref: '#/components/schemas/Importance'
        name:
          $ref: '#/components/schemas/Name'
        presets:
          type: array
          items:
            $ref: '#/components/schemas/PresetName'
          description: Presets to apply to `runtime` and `scheduling`, in order.
          maxItems: 16
        runtime:
          $ref: '#/components/schemas/Runtime'
        scheduling:
          $ref: '#/components/schemas/Scheduling'
        tags:
          type: array
          items:
            $ref: '#/components/schemas/TagInput'
          maxItems: 200
        useCaseId:
          type:
          - string
          - 'null'
          description: Accepted and ignored, because Berth has no use cases.
      examples:
      - artifact:
          name: hello
          spec:
            containerGroups:
            - containers:
              - imageUri: registry.example/hello:1
                port: 8080
                primary: true
        name: hello
        runtime:
          containerGroups:
          - replicaCount: 2
            resourceBundles:
            - cpu.small
    WorkloadOverview:
      type: object
      description: A workload's name, owners, size and use.
      required:
      - id
      - name
      - type
      - organizationId
      - organizationName
      - owners
      - status
      - reason
      - nodes
      - requested
      - held
      - recentRequests
      - recentServerErrors
      - createdAt
      properties:
        cluster:
          type:
          - string
          - 'null'
        createdAt:
          type: string
          format: date-time
        held:
          $ref: '#/components/schemas/HeldResources'
          description: What it holds now. An array holds what its tasks do.
        id:
          $ref: '#/components/schemas/WorkloadId'
        idleSince:
          type:
          - string
          - 'null'
          format: date-time
          description: Since when it has held GPUs without using them. Null unless that was at least `idleMinutes` ago.
        idleStopAt:
          type:
          - string
          - 'null'
          format: date-time
          description: When the idle policy will stop it.
        measured:
          oneOf:
          - $ref: '#/components/schemas/ResourceSample'
            description: What it used in the last few minutes, if that was measured.
          - type: 'null'
        name:
          $ref: '#/components/schemas/Name'
        nodes:
          type: array
          items:
            type: string
        organizationId:
          $ref: '#/components/schemas/OrganizationId'
        organizationName:
          $ref: '#/components/schemas/Name'
        owners:
          type: array
          items:
            type: string
          description: The usernames of its owners. With none, the organization's admins own it.
        queue:
          type:
          - string
          - 'null'
          description: The queue that it is in, or else the one that it names.
        reason:
          type: string
          description: One word for why it has that status. The sentence is left out, because it can quote a container.
        recentRequests:
          type: integer
          format: int64
          description: Its requests in the last five minutes.
          minimum: 0
        recentServerErrors:
          type: integer
          format: int64
          description: How many of those got a status of 500 or above.
          minimum: 0
        requested:
          $ref: '#/components/schemas/HeldResources'
          description: What it asks for. An array shows what one task asks for.
        status:
          $ref: '#/components/schemas/WorkloadStatus'
        type:
          $ref: '#/components/schemas/ArtifactType'
    WorkloadOverviewPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/WorkloadOverview'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    WorkloadPage:
      type: object
      description: One page of a list.
      required:
      - count
      - totalCount
      - data
      properties:
        count:
          type: integer
          description: How many items this page has.
          minimum: 0
        data:
          type: array
          items:
            $ref: '#/components/schemas/Workload'
        next:
          type:
          - string
          - 'null'
          description: The next page's address, with the same filters.
        previous:
          type:
          - string
          - 'null'
          description: The previous page's address, with the same filters.
        totalCount:
          type: integer
          format: int64
          description: How many items the whole list has.
          minimum: 0
    WorkloadPatch:
      type: object
      description: A change to a workload. Omitted fields are unchanged, and nothing restarts.
      properties:
        description:
          oneOf:
          - $ref: '#/components/schemas/Description'
          - type: 'null'
        importance:
          oneOf:
          - $ref: '#/components/schemas/Importance'
          - type: 'null'
        name:
          oneOf:
          - $ref: '#/components/schemas/Name'
          - type: 'null'
        scheduling:
          oneOf:
          - $ref: '#/components/schemas/Scheduling'
            description: |-
              Replaces the whole block. The priority applies at once, and the other fields from the next
              admission.
          - type: 'null'
      examples:
      - description: Greets callers
        importance: high
    WorkloadPreview:
      allOf:
      - $ref: '#/components/schemas/AdmissionForecast'
      - type: object
        required:
        - runtime
        - scheduling
        - objects
        properties:
          objects:
            type: array
            items:
              type: object
            description: |-
              The Kubernetes objects that would be created. Their ids will differ, and Secrets are shown
              without data.
          runtime:
            $ref: '#/components/schemas/Runtime'
            description: The runtime, with presets applied and resources resolved.
          scheduling:
            $ref: '#/components/schemas/Scheduling'
      description: A workload as it would be created now.
    WorkloadSettings:
      type: object
      description: A workload's runtime, and any replacement in progress.
      required:
      - runtime
      properties:
        replacement:
          oneOf:
          - $ref: '#/components/schemas/ReplacementSummary'
          - type: 'null'
        runtime:
          $ref: '#/components/schemas/Runtime'
    WorkloadStatus:
      type: string
      description: |-
        A workload goes `submitted`, `provisioning`, `launching`, `running`, `stopping`, `stopped`.
        One that is `errored` keeps trying and may recover. One that is `interrupted` (preempted) or
        `suspended` (its queue is held) returns by itself. Only jobs end `succeeded` or `failed`.
      enum:
      - unknown
      - submitted
      - provisioning
      - launching
      - running
      - errored
      - suspended
      - interrupted
      - stopping
      - stopped
      - terminated
      - succeeded
      - failed
    WorkloadsOverview:
      type: object
      description: |-
        Totals for many workloads over the last seven days. Each `trend` is the change from the previous
        seven days as a fraction, or 0 if there is nothing to compare with.
      required:
      - workloads
      - requests
      - errorRate
      - responseTime
      - concurrentRequests
      properties:
        concurrentRequests:
          $ref: '#/components/schemas/ConcurrencyTrend'
        errorRate:
          $ref: '#/components/schemas/ErrorRateTrend'
        requests:
          $ref: '#/components/schemas/RequestCounts'
        responseTime:
          $ref: '#/components/schemas/ResponseTimeTrend'
        workloads:
          $ref: '#/components/schemas/WorkloadCounts'
  securitySchemes:
    apiKey:
      type: http
      scheme: bearer
security:
- apiKey: []
tags:
- name: Workloads
  description: Run, find, stop and delete containers.
- name: Replacements
  description: Change what a workload runs, without downtime.
- name: Queues
  description: Quota, waiting workloads, usage and budgets.
- name: Observability
  description: Events, logs, statistics and the audit trail.
- name: Webhooks
  description: Signed messages about failures, rollbacks, preemptions and budgets.
- name: Credentials
  description: Secrets for containers and their images.
- name: Sharing
  description: Roles and tags.
- name: Artifacts
  description: What to run.
- name: Files
  description: Source to build images from.
- name: Builds
  description: Build images from source.
- name: Bundles
  description: The sizes that workloads can use.
- name: Presets
  description: Named runtime settings to apply when creating a workload.
- name: Account
  description: The server and the caller.
- name: Administration
  description: For platform admins.
- name: Health
  description: For probes. No key is needed.
