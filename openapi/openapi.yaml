openapi: 3.1.0
info:
  title: Berth
  description: |-
    Runs containers for many tenants on Kubernetes.

    Every path works with and without a trailing slash. Each workload also has an `endpoint`, `/api/v2/endpoints/workloads/{workloadId}/`, below which any method and path goes to one of its ready replicas.
  version: 0.1.0
servers:
- url: /
paths:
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
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the account service is unavailable.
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
        description: How many items to give; 10 by default, but all bundles.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 100
          minimum: 1
      responses:
        '200':
          description: All bundles, unless `limit` is given.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Bundle'
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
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
        '503':
          description: The database or the account service is unavailable.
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
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    put:
      tags:
      - Administration
      summary: Create or replace a bundle
      description: It holds at once for new workloads, on every replica. Existing workloads keep their size.
      operationId: putBundleDefinition
      parameters:
      - name: bundleId
        in: path
        description: The bundle's id, such as `cpu.small`.
        required: true
        schema:
          type: string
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
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin, or an environment variable sets the bundle.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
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
      responses:
        '204':
          description: It is removed.
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin, or an environment variable sets the bundle.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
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
        description: How many items to give; 10 by default, but all bundles.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 100
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Organization'
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Administration
      summary: Create an organization
      operationId: createOrganization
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
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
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
        '503':
          description: The database or the account service is unavailable.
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
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Administration
      summary: Delete an organization
      description: Its users, their keys and its namespace go with it.
      operationId: deleteOrganization
      parameters:
      - name: organizationId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/OrganizationId'
      - name: cascade
        in: query
        description: Also delete all that it has.
        required: false
        schema:
          type: boolean
      responses:
        '204':
          description: It is deleted.
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: It is not empty, or it is the caller's own.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    patch:
      tags:
      - Administration
      summary: Change an organization
      description: A new limit holds from the next request. Lowering one stops nothing that runs.
      operationId: updateOrganization
      parameters:
      - name: organizationId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/OrganizationId'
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
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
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
        description: How many items to give; 10 by default, but all bundles.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 100
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_User'
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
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
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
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
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Administration
      summary: Delete a user
      description: Their keys end at once. Their workloads keep running, and pass to the organization's admins.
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
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: It is the caller.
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
        '503':
          description: The database or the account service is unavailable.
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
        description: How many items to give; 10 by default, but all bundles.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 100
          minimum: 1
      responses:
        '200':
          description: One page, newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_ApiKey'
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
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
          description: The key, with its secret for the only time.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/IssuedApiKey'
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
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
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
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
          description: Neither the API nor the gateway accepts it any more.
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller is no platform admin.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/artifacts:
    post:
      tags:
      - Artifacts
      summary: Create an artifact
      operationId: createArtifact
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
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The repository is someone else's.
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
        '503':
          description: The database or the account service is unavailable.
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
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/mlops/compute/bundles:
    get:
      tags:
      - Bundles
      summary: List bundles
      description: Smallest first.
      operationId: listBundles
      parameters:
      - name: useCases
        in: query
        description: Only bundles with one of these use cases. Those that run workloads have `workload`.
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
        description: How many items to give; 10 by default, but all bundles.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 100
          minimum: 1
      responses:
        '200':
          description: All bundles, unless `limit` is given.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_ResourceBundle'
        '401':
          description: The key is missing, unknown or revoked.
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
        '503':
          description: The database or the account service is unavailable.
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
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/version:
    get:
      tags:
      - Account
      summary: Read the API's version
      description: It needs a key, so clients also use it to test one.
      operationId: getVersion
      responses:
        '200':
          description: The version.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Version'
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: The database or the account service is unavailable.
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
        description: Part of the name or the description, in any case, or the whole id.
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
      - name: status
        in: query
        required: false
        schema:
          type: array
          items:
            $ref: '#/components/schemas/WorkloadStatus'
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
      - name: tagKeys
        in: query
        description: Matches nothing, since workloads have no tags.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: tagValues
        in: query
        description: Matches nothing, since workloads have no tags.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: enclave
        in: query
        description: Matches nothing, since Berth has no enclaves.
        required: false
        schema:
          type: string
      - name: serviceStats
        in: query
        description: 'Accepted and dropped: Berth keeps no request statistics.'
        required: false
        schema:
          type: boolean
      - name: orderBy
        in: query
        required: false
        schema:
          type: string
          description: A leading `-` descends. The default is newest first.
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
        description: How many items to give; 10 by default, but all bundles.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 100
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Workload'
        '401':
          description: The key is missing, unknown or revoked.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - Workloads
      summary: Create and start a workload
      description: It is `submitted` at first. Poll it until it is `running`, then call its `endpoint`.
      operationId: createWorkload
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
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: It would exceed one of the organization's limits.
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
          description: The draft artifact already backs an active workload.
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
        '503':
          description: The database or the account service is unavailable.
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
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - Workloads
      summary: Delete a workload
      description: It may be running. It is gone at once, and its pods follow. Its artifact stays.
      operationId: deleteWorkload
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      responses:
        '204':
          description: It is deleted.
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller may only read it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
    patch:
      tags:
      - Workloads
      summary: Change a workload's name, description or importance
      operationId: updateWorkload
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
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller may only read it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/events:
    get:
      tags:
      - Workloads
      summary: List a workload's events
      description: Newest first.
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
        description: How many items to give; 10 by default, but all bundles.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 100
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Event'
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/protons:
    get:
      tags:
      - Workloads
      summary: List a workload's protons
      description: 'A proton is one generation of a workload: an artifact and a runtime. Newest first.'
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
        description: How many items to give; 10 by default, but all bundles.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 100
          minimum: 1
      responses:
        '200':
          description: One page.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page_Proton'
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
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
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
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
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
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
      responses:
        '200':
          description: It was already starting or running.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Acknowledgement'
        '202':
          description: It is starting.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Acknowledgement'
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The organization is at its limit, or the caller may only read it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: It must stop first, or its draft artifact backs another workload.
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
        '503':
          description: The database or the account service is unavailable.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
  /api/v2/workloads/{workloadId}/stop:
    post:
      tags:
      - Workloads
      summary: Stop a workload
      description: It gets no new request, and its containers have 30 seconds from SIGTERM to finish those they have.
      operationId: stopWorkload
      parameters:
      - name: workloadId
        in: path
        required: true
        schema:
          $ref: '#/components/schemas/WorkloadId'
      responses:
        '200':
          description: It was already stopping or stopped.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Acknowledgement'
        '202':
          description: It is stopping.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Acknowledgement'
        '401':
          description: The key is missing, unknown or revoked.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The caller may only read it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: It does not exist, or the caller may not see it.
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
        '503':
          description: The database or the account service is unavailable.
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
          description: It is.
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
      summary: Check that the API can serve
      description: It can while the database answers. It does not need Kubernetes or a worker.
      operationId: getReadiness
      responses:
        '200':
          description: It can.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '503':
          description: The database or the account service is unavailable.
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
      - tenantId
      - permissions
      - limits
      properties:
        email:
          $ref: '#/components/schemas/Name'
          description: The username; Berth keeps no other address.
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
        permissions:
          type: object
          description: '`PLATFORM_ADMIN` and `ORGANIZATION_ADMIN`.'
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
    Acknowledgement:
      type: object
      description: The answer to a start or a stop.
      required:
      - status
      - workloadId
      - trackVia
      properties:
        status:
          type: string
          description: What happened, in words.
        trackVia:
          type: string
          description: The address to poll.
        workloadId:
          $ref: '#/components/schemas/WorkloadId'
    Admission:
      type: object
      description: Where a workload stands with admission.
      required:
      - state
      - reasons
      properties:
        reasons:
          type: array
          items:
            $ref: '#/components/schemas/Reason'
          description: Why it waits, to be admitted or to be released.
        state:
          $ref: '#/components/schemas/AdmissionState'
    AdmissionState:
      type: string
      description: The state of a reservation. One that is `releasing` stays charged until its pods are gone.
      enum:
      - pending
      - admitted
      - releasing
    ApiKey:
      type: object
      required:
      - id
      - userId
      - name
      - createdAt
      properties:
        createdAt:
          type: string
          format: date-time
        id:
          $ref: '#/components/schemas/ApiKeyId'
        name:
          $ref: '#/components/schemas/Name'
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
      required:
      - name
      properties:
        name:
          $ref: '#/components/schemas/Name'
    Artifact:
      type: object
      required:
      - id
      - name
      - description
      - type
      - status
      - artifactRepositoryId
      - spec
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
          description: Counts from 1 within the repository. Null for a draft.
    ArtifactId:
      type: string
      description: Identifies an artifact.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    ArtifactInput:
      type: object
      required:
      - name
      - spec
      properties:
        artifactRepositoryId:
          oneOf:
          - $ref: '#/components/schemas/RepositoryId'
            description: Omit it to start a new repository.
          - type: 'null'
        description:
          $ref: '#/components/schemas/Description'
        name:
          $ref: '#/components/schemas/Name'
        spec:
          $ref: '#/components/schemas/ArtifactSpec'
        status:
          $ref: '#/components/schemas/ArtifactStatus'
        type:
          $ref: '#/components/schemas/ArtifactType'
    ArtifactSpec:
      type: object
      required:
      - containerGroups
      properties:
        a2aEnabled:
          type:
          - boolean
          - 'null'
          description: For `agent` artifacts. Stored for clients; it changes nothing that runs.
        containerGroups:
          type: array
          items:
            $ref: '#/components/schemas/ContainerGroup'
          description: Exactly one.
        templateId:
          oneOf:
          - $ref: '#/components/schemas/Name'
            description: For `nim` artifacts. Stored for clients; it changes nothing that runs.
          - type: 'null'
        type:
          $ref: '#/components/schemas/ArtifactType'
          description: A copy of the artifact's type. Ignored on input.
    ArtifactStatus:
      type: string
      description: A draft backs one active workload at a time. A locked artifact has a version and backs any number.
      enum:
      - draft
      - locked
    ArtifactSummary:
      type: object
      description: An artifact, as named on a workload.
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
      enum:
      - service
      - nim
      - agent
      - mcp
    Autoscaling:
      type: object
      properties:
        enabled:
          type: boolean
          default: true
        maxReplicaCount:
          type: integer
          format: int32
          default: 1
          minimum: 0
        minReplicaCount:
          type: integer
          format: int32
          default: 0
          minimum: 0
        policies:
          type: array
          items:
            $ref: '#/components/schemas/ScalingPolicy'
          default: []
    Bundle:
      type: object
      description: A bundle in the configuration format, as admins write it.
      required:
      - name
      - cpu_count
      - memory_mb
      - use_cases
      properties:
        cpu_count:
          $ref: '#/components/schemas/Cpu'
        description:
          oneOf:
          - $ref: '#/components/schemas/Description'
          - type: 'null'
        gpu_count:
          type:
          - integer
          - 'null'
          format: int32
          description: 1 by default for a bundle that says anything else about GPUs, otherwise 0.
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
          description: In units of 2^20 bytes.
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
          description: Chooses the nodes, through the `nodeGroups` setting.
        id:
          type: string
          description: May be omitted where the path gives it.
          examples:
          - gpu.l4
        is_default:
          type: boolean
          description: Sizes workloads that name neither a bundle nor an allocation.
        memory_mb:
          type: integer
          format: int32
          description: In units of 2^20 bytes.
          minimum: 1
        name:
          $ref: '#/components/schemas/Name'
        source:
          $ref: '#/components/schemas/BundleSource'
        use_cases:
          type: array
          items:
            type: string
          description: Only a bundle with `workload` here can run workloads.
    BundleSelectionPolicy:
      type: string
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
    Capabilities:
      type: object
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
    Container:
      type: object
      properties:
        description:
          $ref: '#/components/schemas/Description'
          default: ''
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
        imageUri:
          type: string
          description: Required.
          default: ''
          examples:
          - nginxinc/nginx-unprivileged:stable-alpine
        livenessProbe:
          oneOf:
          - $ref: '#/components/schemas/Probe'
            description: Restarts the container when it fails, once the container has answered for the first time.
          - type: 'null'
          default: null
        name:
          oneOf:
          - $ref: '#/components/schemas/Name'
            description: How the runtime refers to this container.
          - type: 'null'
          default: null
        port:
          type:
          - integer
          - 'null'
          format: int32
          description: Where the primary container listens. Required on it, and forbidden on the others.
          default: null
          maximum: 65535
          minimum: 1
        primary:
          type: boolean
          description: The one container of the group that receives traffic.
          default: false
        readinessProbe:
          oneOf:
          - $ref: '#/components/schemas/Probe'
            description: Decides whether a replica gets traffic. Without it, the primary's port must accept connections.
          - type: 'null'
          default: null
        securityContext:
          oneOf:
          - $ref: '#/components/schemas/SecurityContext'
          - type: 'null'
          default: null
        startupProbe:
          oneOf:
          - $ref: '#/components/schemas/Probe'
            description: Holds off the other two probes until it passes.
          - type: 'null'
          default: null
    ContainerExit:
      type: object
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
      enum:
      - running
      - waiting
      - terminated
      - unknown
    ContainerReport:
      type: object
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
            description: How its previous run ended.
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
      description: CPU cores, to a thousandth. On input also text, such as `"500m"`.
      examples:
      - 0.5
      minimum: 0
    CredentialId:
      type: string
      description: Identifies a credential.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    Description:
      type: string
      description: Any text of up to 10,000 characters.
      maxLength: 10000
    EnvironmentVariable:
      type: object
      properties:
        drCredentialId:
          oneOf:
          - $ref: '#/components/schemas/CredentialId'
            description: For `dr-credential`.
          - type: 'null'
        key:
          type:
          - string
          - 'null'
          description: 'For `dr-credential`: which of its secret fields.'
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
          description: For `string`. It reaches the container as written; `$(OTHER)` is not expanded.
    Event:
      type: object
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
            description: Who did it. Null where Berth acted by itself.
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
      required:
      - message
      - protonId
      properties:
        message:
          type: string
        protonId:
          $ref: '#/components/schemas/ProtonId'
        reason:
          type:
          - string
          - 'null'
    EventId:
      type: string
      description: Identifies an event.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    EventType:
      type: string
      enum:
      - Workload Created
      - Workload Updated
      - Workload Start Requested
      - Workload Stop Requested
      - Workload Deleted
      - Proton Waiting
      - Proton Admitted
      - Proton Running
      - Proton Not Ready
      - Proton Errored
      - Proton Stopped
      - Proton Release Forced
    FaultCode:
      type: string
      description: The kind of a fault in a request.
      enum:
      - missing
      - invalid
      - not_found
      - extra_forbidden
    FieldProblem:
      type: object
      description: 'One fault, in both spellings that clients expect: `path`, `message`, `code` and `loc`, `msg`, `type`.'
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
            $ref: '#/components/schemas/Step'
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
    GroupRuntime:
      type: object
      properties:
        autoscaling:
          oneOf:
          - $ref: '#/components/schemas/Autoscaling'
            description: 'Accepted only with `enabled: false`.'
          - type: 'null'
          default: null
        bundleSelectionPolicy:
          $ref: '#/components/schemas/BundleSelectionPolicy'
          default: availability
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
          default: null
          maximum: 1000
          minimum: 1
        resolvedBundle:
          oneOf:
          - $ref: '#/components/schemas/ResolvedBundle'
            description: The bundle that was named or, failing that, the smallest that holds the pod. Ignored on input.
          - type: 'null'
          default: null
        resourceBundles:
          type: array
          items:
            type: string
          description: Bundle ids. The first one sizes the pod.
          default: []
    Health:
      type: object
      required:
      - status
      properties:
        status:
          type: string
          examples:
          - ok
    Importance:
      type: string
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
            description: The secret. It is shown this once; Berth keeps only its hash.
      description: A new key. It has no `Debug`, so that the secret cannot reach a log.
    Limit:
      type: integer
      format: int32
      description: A ceiling of at least 1. Having none means no limit.
      minimum: 1
    Limits:
      type: object
      description: An organization's entitlements. Null means no limit.
      properties:
        maxConcurrentWorkloads:
          oneOf:
          - $ref: '#/components/schemas/Limit'
            description: Workloads that are not stopped, across all of the organization's users.
          - type: 'null'
        maxWorkloadReplicas:
          oneOf:
          - $ref: '#/components/schemas/Limit'
            description: Replicas of one workload.
          - type: 'null'
    LimitsPatch:
      type: object
      description: A change of entitlements. An omitted limit stays as it is, and null removes it.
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
    Memory:
      type: integer
      format: int64
      description: 'Bytes. On input also text with a unit: `"512MB"` counts in thousands, `"512Mi"` in 1,024s.'
      examples:
      - 512000000
      minimum: 0
    Name:
      type: string
      description: Any text of 1 to 5,000 characters. It is never used as a Kubernetes name or label.
      maxLength: 5000
      minLength: 1
    Organization:
      type: object
      description: A tenant, with its own namespace and entitlements.
      required:
      - id
      - name
      - namespace
      - limits
      - allowRootImages
      - createdAt
      - updatedAt
      properties:
        allowRootImages:
          type: boolean
          description: Whether its containers run as their image's own user, even root.
        createdAt:
          type: string
          format: date-time
        id:
          $ref: '#/components/schemas/OrganizationId'
        limits:
          $ref: '#/components/schemas/Limits'
        name:
          $ref: '#/components/schemas/Name'
        namespace:
          type: string
          description: The Kubernetes namespace that its pods run in.
        updatedAt:
          type: string
          format: date-time
    OrganizationId:
      type: string
      description: Identifies an organization.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    OrganizationInput:
      type: object
      required:
      - name
      properties:
        allowRootImages:
          type: boolean
        limits:
          $ref: '#/components/schemas/Limits'
        name:
          $ref: '#/components/schemas/Name'
          description: Unique in the install.
    OrganizationPatch:
      type: object
      description: What is omitted stays as it is.
      properties:
        allowRootImages:
          type:
          - boolean
          - 'null'
          description: Applies to each workload from its next start.
        limits:
          oneOf:
          - $ref: '#/components/schemas/LimitsPatch'
          - type: 'null'
        name:
          oneOf:
          - $ref: '#/components/schemas/Name'
          - type: 'null'
    OverallStatus:
      type: object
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
    Page_ApiKey:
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
            type: object
            required:
            - id
            - userId
            - name
            - createdAt
            properties:
              createdAt:
                type: string
                format: date-time
              id:
                $ref: '#/components/schemas/ApiKeyId'
              name:
                $ref: '#/components/schemas/Name'
              userId:
                $ref: '#/components/schemas/UserId'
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
    Page_Bundle:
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
            type: object
            description: A bundle in the configuration format, as admins write it.
            required:
            - name
            - cpu_count
            - memory_mb
            - use_cases
            properties:
              cpu_count:
                $ref: '#/components/schemas/Cpu'
              description:
                oneOf:
                - $ref: '#/components/schemas/Description'
                - type: 'null'
              gpu_count:
                type:
                - integer
                - 'null'
                format: int32
                description: 1 by default for a bundle that says anything else about GPUs, otherwise 0.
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
                description: In units of 2^20 bytes.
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
                description: Chooses the nodes, through the `nodeGroups` setting.
              id:
                type: string
                description: May be omitted where the path gives it.
                examples:
                - gpu.l4
              is_default:
                type: boolean
                description: Sizes workloads that name neither a bundle nor an allocation.
              memory_mb:
                type: integer
                format: int32
                description: In units of 2^20 bytes.
                minimum: 1
              name:
                $ref: '#/components/schemas/Name'
              source:
                $ref: '#/components/schemas/BundleSource'
              use_cases:
                type: array
                items:
                  type: string
                description: Only a bundle with `workload` here can run workloads.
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
    Page_Event:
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
            type: object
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
                  description: Who did it. Null where Berth acted by itself.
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
    Page_Organization:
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
            type: object
            description: A tenant, with its own namespace and entitlements.
            required:
            - id
            - name
            - namespace
            - limits
            - allowRootImages
            - createdAt
            - updatedAt
            properties:
              allowRootImages:
                type: boolean
                description: Whether its containers run as their image's own user, even root.
              createdAt:
                type: string
                format: date-time
              id:
                $ref: '#/components/schemas/OrganizationId'
              limits:
                $ref: '#/components/schemas/Limits'
              name:
                $ref: '#/components/schemas/Name'
              namespace:
                type: string
                description: The Kubernetes namespace that its pods run in.
              updatedAt:
                type: string
                format: date-time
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
    Page_Proton:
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
            type: object
            required:
            - id
            - name
            - workloadId
            - artifactId
            - status
            - statusDetails
            - runtime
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
              endpoint:
                type:
                - string
                - 'null'
                description: The workload's endpoint, while this proton is the active one.
              id:
                $ref: '#/components/schemas/ProtonId'
              name:
                $ref: '#/components/schemas/Name'
                description: The workload's name.
              role:
                oneOf:
                - $ref: '#/components/schemas/ProtonRole'
                  description: Null once retired.
                - type: 'null'
              runningSince:
                type:
                - string
                - 'null'
                format: date-time
              runtime:
                $ref: '#/components/schemas/Runtime'
              status:
                $ref: '#/components/schemas/WorkloadStatus'
              statusDetails:
                $ref: '#/components/schemas/StatusSummary'
              updatedAt:
                type: string
                format: date-time
              workloadId:
                $ref: '#/components/schemas/WorkloadId'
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
    Page_ResourceBundle:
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
            type: object
            description: A bundle, as users see it.
            required:
            - id
            - name
            - cpuCount
            - memoryBytes
            - hasGpu
            - gpuCount
            - gpuMemoryBytes
            - useCases
            - isDefault
            - isDeleted
            properties:
              cpuCount:
                $ref: '#/components/schemas/Cpu'
              description:
                oneOf:
                - $ref: '#/components/schemas/Description'
                - type: 'null'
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
              name:
                $ref: '#/components/schemas/Name'
              useCases:
                type: array
                items:
                  type: string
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
    Page_User:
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
            type: object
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
                $ref: '#/components/schemas/Role'
              username:
                $ref: '#/components/schemas/Name'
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
    Page_Workload:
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
            type: object
            description: Its artifact, runtime and status are those of the active proton.
            required:
            - id
            - name
            - description
            - type
            - importance
            - status
            - statusDetails
            - artifactId
            - artifact
            - protonId
            - endpoint
            - runtime
            - owners
            - permissions
            - tags
            - createdAt
            - updatedAt
            properties:
              admission:
                oneOf:
                - $ref: '#/components/schemas/Admission'
                  description: Null while it is stopped.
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
              endpoint:
                type: string
                description: Requests to this address and below it, with an API key, reach a ready replica.
              id:
                $ref: '#/components/schemas/WorkloadId'
              importance:
                $ref: '#/components/schemas/Importance'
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
              protonId:
                $ref: '#/components/schemas/ProtonId'
              runtime:
                $ref: '#/components/schemas/Runtime'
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
    Permission:
      type: string
      description: What the caller may do with something. `*` is everything.
      enum:
      - '*'
      - CAN_VIEW
      - CAN_MAKE_PREDICTIONS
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
          description: A probe always goes to the pod, so only names for "this host", such as `localhost`, are accepted.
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
          description: It does not follow the container's port.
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
    ProbeScheme:
      type: string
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
    ProblemDetail:
      oneOf:
      - type: string
      - type: array
        items:
          $ref: '#/components/schemas/FieldProblem'
      description: The cause as text or, for a request that failed validation, one entry per fault.
    Proton:
      type: object
      required:
      - id
      - name
      - workloadId
      - artifactId
      - status
      - statusDetails
      - runtime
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
        endpoint:
          type:
          - string
          - 'null'
          description: The workload's endpoint, while this proton is the active one.
        id:
          $ref: '#/components/schemas/ProtonId'
        name:
          $ref: '#/components/schemas/Name'
          description: The workload's name.
        role:
          oneOf:
          - $ref: '#/components/schemas/ProtonRole'
            description: Null once retired.
          - type: 'null'
        runningSince:
          type:
          - string
          - 'null'
          format: date-time
        runtime:
          $ref: '#/components/schemas/Runtime'
        status:
          $ref: '#/components/schemas/WorkloadStatus'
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
    ProtonRole:
      type: string
      enum:
      - active
      - candidate
    Reason:
      type: object
      required:
      - code
      - message
      properties:
        code:
          $ref: '#/components/schemas/ReasonCode'
        message:
          type: string
    ReasonCode:
      type: string
      enum:
      - AwaitingScheduler
      - ClusterUnavailable
      - NoNodeFits
      - PodsTerminating
    Replica:
      type: object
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
          description: Empty until the pod has one.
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
          description: Empty until the pod is on a node.
        reason:
          type:
          - string
          - 'null'
          description: Why the node gave the pod up, such as `Evicted`.
        startedAt:
          type:
          - string
          - 'null'
          format: date-time
        status:
          $ref: '#/components/schemas/ReplicaPhase'
    ReplicaCondition:
      type: object
      description: '`met` and `since` repeat `value` and `lastTransitionTime`, since clients differ in which they read.'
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
    ResolvedBundle:
      type: object
      properties:
        cpuCount:
          $ref: '#/components/schemas/Cpu'
          default: 0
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
          default: 0
    ResourceAllocation:
      type: object
      description: What one container gets, as both its request and its limit. Zero counts as not given.
      properties:
        cpu:
          oneOf:
          - $ref: '#/components/schemas/Cpu'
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
    ResourceBundle:
      type: object
      description: A bundle, as users see it.
      required:
      - id
      - name
      - cpuCount
      - memoryBytes
      - hasGpu
      - gpuCount
      - gpuMemoryBytes
      - useCases
      - isDefault
      - isDeleted
      properties:
        cpuCount:
          $ref: '#/components/schemas/Cpu'
        description:
          oneOf:
          - $ref: '#/components/schemas/Description'
          - type: 'null'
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
        name:
          $ref: '#/components/schemas/Name'
        useCases:
          type: array
          items:
            type: string
    Role:
      type: string
      description: Members read and call their organization's workloads and manage their own. Admins manage all.
      enum:
      - member
      - admin
    Runtime:
      type: object
      properties:
        containerGroups:
          type: array
          items:
            $ref: '#/components/schemas/GroupRuntime'
          description: At most one, named as the artifact's group is.
          default: []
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
    ScalingPolicy:
      type: object
      required:
      - scalingMetric
      - target
      properties:
        scalingMetric:
          $ref: '#/components/schemas/Name'
        target:
          type: number
          format: double
    SeccompProfile:
      type: object
      required:
      - type
      properties:
        localhostProfile:
          type:
          - string
          - 'null'
          description: 'For `Localhost`: a path below the kubelet''s seccomp directory.'
        type:
          $ref: '#/components/schemas/SeccompType'
    SeccompType:
      type: string
      description: '`Unconfined` is refused.'
      enum:
      - RuntimeDefault
      - Unconfined
      - Localhost
    SecurityContext:
      type: object
      description: Whatever is asked here must stay within the Pod Security Standard `baseline`.
      properties:
        allowPrivilegeEscalation:
          type:
          - boolean
          - 'null'
          description: True needs a platform admin, or an organization with `allowRootImages`.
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
    Step:
      oneOf:
      - type: string
      - type: integer
        minimum: 0
      description: 'One step into a document: a field''s name or a list''s index.'
    Tag:
      type: object
      description: A label on a workload or an artifact.
      required:
      - id
      - name
      - value
      properties:
        id:
          type: string
        name:
          type: string
        value:
          type: string
    User:
      type: object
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
          $ref: '#/components/schemas/Role'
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
      required:
      - username
      properties:
        role:
          $ref: '#/components/schemas/Role'
        username:
          $ref: '#/components/schemas/Name'
          description: Unique in the organization.
    UserSummary:
      type: object
      description: A user, as named on the things that they made.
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
      description: Where a variable's value comes from. Only `string` can be used.
      enum:
      - string
      - dr-credential
      - api-key
    Version:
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
    Workload:
      type: object
      description: Its artifact, runtime and status are those of the active proton.
      required:
      - id
      - name
      - description
      - type
      - importance
      - status
      - statusDetails
      - artifactId
      - artifact
      - protonId
      - endpoint
      - runtime
      - owners
      - permissions
      - tags
      - createdAt
      - updatedAt
      properties:
        admission:
          oneOf:
          - $ref: '#/components/schemas/Admission'
            description: Null while it is stopped.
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
        endpoint:
          type: string
          description: Requests to this address and below it, with an API key, reach a ready replica.
        id:
          $ref: '#/components/schemas/WorkloadId'
        importance:
          $ref: '#/components/schemas/Importance'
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
        protonId:
          $ref: '#/components/schemas/ProtonId'
        runtime:
          $ref: '#/components/schemas/Runtime'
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
    WorkloadId:
      type: string
      description: Identifies a workload.
      examples:
      - 6b2e43a0c1d94f27a85e10b3
      pattern: ^[0-9a-f]{24}$
    WorkloadInput:
      type: object
      description: Give either `artifact` or `artifactId`.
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
        runtime:
          $ref: '#/components/schemas/Runtime'
        useCaseId:
          type:
          - string
          - 'null'
          description: 'Accepted and dropped: Berth has no use cases.'
    WorkloadPatch:
      type: object
      description: What is omitted stays as it is. Nothing restarts.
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
    WorkloadStatus:
      type: string
      description: |-
        A workload goes `submitted`, `provisioning`, `launching`, `running`, `stopping`, `stopped`.
        One that is `errored` keeps trying and may recover. Berth sets none of the other four.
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
  securitySchemes:
    apiKey:
      type: http
      scheme: bearer
security:
- apiKey: []
tags:
- name: Workloads
  description: Run, find, stop and delete containers.
- name: Artifacts
  description: What to run.
- name: Bundles
  description: The sizes on offer.
- name: Account
  description: The server and the caller.
- name: Administration
  description: For platform admins.
- name: Health
  description: For probes. No key is needed.
