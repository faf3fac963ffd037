-- Transactions lock rows in this order, so that they cannot deadlock:
-- organization, workload, artifact, proton, reservation, wakeup, install.

CREATE TYPE user_role AS ENUM ('member', 'admin');
CREATE TYPE artifact_type AS ENUM ('service', 'nim', 'agent', 'mcp');
CREATE TYPE artifact_status AS ENUM ('draft', 'locked');
CREATE TYPE importance AS ENUM ('low', 'moderate', 'high', 'critical');
CREATE TYPE admission_state AS ENUM ('pending', 'admitted', 'releasing');
CREATE TYPE workload_status AS ENUM (
    'unknown', 'submitted', 'provisioning', 'launching', 'running', 'errored',
    'suspended', 'interrupted', 'stopping', 'stopped', 'terminated'
);
CREATE TYPE event_type AS ENUM (
    'created', 'updated', 'start_requested', 'stop_requested', 'deleted',
    'waiting', 'admitted', 'running', 'not_ready', 'errored', 'stopped', 'release_forced'
);
CREATE TYPE wakeup_kind AS ENUM ('proton', 'namespace');

-- Its id labels every Kubernetes object, so a new or foreign database owns nothing in a cluster.
CREATE TABLE install (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    id text NOT NULL,
    route_version bigint NOT NULL DEFAULT 0
);
INSERT INTO install (id) VALUES (
    lpad(to_hex(extract(epoch FROM now())::bigint), 8, '0')
    || right(replace(gen_random_uuid()::text, '-', ''), 16)
);

CREATE TABLE clusters (
    name text PRIMARY KEY,
    state jsonb -- null until a worker has looked
);
INSERT INTO clusters (name) VALUES ('default');

-- Tenants

CREATE TABLE organizations (
    id text COLLATE "C" PRIMARY KEY,
    name text NOT NULL,
    tenant_id uuid NOT NULL DEFAULT gen_random_uuid(),
    max_concurrent_workloads integer CHECK (max_concurrent_workloads > 0),
    max_workload_replicas integer CHECK (max_workload_replicas > 0),
    allow_root_images boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    deleted_at timestamptz -- the row stays until its namespace is gone
);
-- A name may be longer than a B-tree entry.
CREATE UNIQUE INDEX organizations_name ON organizations (md5(name)) WHERE deleted_at IS NULL;

CREATE TABLE namespaces (
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations ON DELETE CASCADE,
    cluster text NOT NULL DEFAULT 'default' REFERENCES clusters,
    name text NOT NULL,
    PRIMARY KEY (organization_id, cluster),
    UNIQUE (cluster, name)
);

CREATE TABLE users (
    id text COLLATE "C" PRIMARY KEY,
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations ON DELETE CASCADE,
    username text NOT NULL,
    role user_role NOT NULL,
    platform_admin boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX users_username ON users (organization_id, md5(username));

CREATE TABLE api_keys (
    id text COLLATE "C" PRIMARY KEY,
    user_id text COLLATE "C" NOT NULL REFERENCES users ON DELETE CASCADE,
    name text NOT NULL,
    sha256 bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX api_keys_user ON api_keys (user_id);

-- What admins did to bundles through the API.
CREATE TABLE bundles (
    id text PRIMARY KEY,
    definition jsonb -- null: removed, which also hides a built-in bundle
);

-- What to run

CREATE TABLE artifact_repositories (
    id text COLLATE "C" PRIMARY KEY,
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations ON DELETE CASCADE,
    creator_id text COLLATE "C" REFERENCES users ON DELETE SET NULL,
    name text NOT NULL,
    type artifact_type NOT NULL,
    last_version integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX artifact_repositories_organization ON artifact_repositories (organization_id, created_at);

CREATE TABLE artifacts (
    id text COLLATE "C" PRIMARY KEY,
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations ON DELETE CASCADE,
    repository_id text COLLATE "C" NOT NULL REFERENCES artifact_repositories ON DELETE CASCADE,
    creator_id text COLLATE "C" REFERENCES users ON DELETE SET NULL,
    name text NOT NULL,
    description text NOT NULL,
    type artifact_type NOT NULL,
    status artifact_status NOT NULL,
    version integer,
    spec jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (repository_id, version),
    CHECK ((status = 'locked') = (version IS NOT NULL))
);
CREATE INDEX artifacts_organization ON artifacts (organization_id, created_at);

CREATE TABLE workloads (
    id text COLLATE "C" PRIMARY KEY,
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations,
    creator_id text COLLATE "C" REFERENCES users ON DELETE SET NULL,
    name text NOT NULL,
    description text NOT NULL,
    importance importance NOT NULL,
    proton_id text COLLATE "C" NOT NULL UNIQUE, -- the active one
    status workload_status NOT NULL DEFAULT 'submitted', -- that proton's, copied for filters and slots
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    deleted_at timestamptz, -- the row stays until its pods are gone
    holds_slot boolean NOT NULL
        GENERATED ALWAYS AS (deleted_at IS NULL AND status NOT IN ('stopped', 'terminated')) STORED
);
CREATE INDEX workloads_organization ON workloads (organization_id, created_at, id);
CREATE INDEX workloads_slots ON workloads (organization_id) WHERE holds_slot;

CREATE TABLE protons (
    id text COLLATE "C" PRIMARY KEY,
    workload_id text COLLATE "C" NOT NULL REFERENCES workloads ON DELETE CASCADE,
    artifact_id text COLLATE "C" NOT NULL REFERENCES artifacts,
    creator_id text COLLATE "C" REFERENCES users ON DELETE SET NULL,

    -- What should run.
    spec jsonb NOT NULL,
    runtime jsonb NOT NULL, -- as clients read it back
    deployment text NOT NULL,
    template jsonb, -- rendered at admission, so that no upgrade of Berth changes a running pod
    generation bigint NOT NULL DEFAULT 1, -- grows with each change of its reservation

    -- What was last seen.
    status workload_status NOT NULL DEFAULT 'submitted',
    reason text NOT NULL DEFAULT '',
    summary text NOT NULL DEFAULT '',
    replicas jsonb, -- null until the first report
    log_tail text[] NOT NULL DEFAULT '{}',
    service_address text,
    running_since timestamptz,
    unready_since timestamptz, -- when the present wait for readiness began

    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX protons_workload ON protons (workload_id, created_at);
CREATE INDEX protons_artifact ON protons (artifact_id);
ALTER TABLE workloads ADD FOREIGN KEY (proton_id) REFERENCES protons DEFERRABLE INITIALLY DEFERRED;

-- Capacity that a proton holds or waits for. Releasing it deletes the row.
CREATE TABLE reservations (
    id text COLLATE "C" PRIMARY KEY,
    proton_id text COLLATE "C" NOT NULL UNIQUE REFERENCES protons,
    cluster text NOT NULL DEFAULT 'default' REFERENCES clusters,
    count integer NOT NULL CHECK (count > 0),
    state admission_state NOT NULL DEFAULT 'pending',
    reasons jsonb NOT NULL,
    is_dispatched boolean NOT NULL DEFAULT false, -- pods may exist
    created_at timestamptz NOT NULL DEFAULT now(),
    state_since timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX reservations_pending ON reservations (created_at) WHERE state = 'pending';

CREATE TABLE events (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text COLLATE "C" NOT NULL,
    workload_id text COLLATE "C" NOT NULL REFERENCES workloads ON DELETE CASCADE,
    type event_type NOT NULL,
    actor_id text COLLATE "C", -- outlives the user
    details jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX events_workload ON events (workload_id, position);

-- Coordination

-- Keeps one job queued or running per subject, however often it is woken.
CREATE TABLE wakeups (
    subject text COLLATE "C" PRIMARY KEY,
    kind wakeup_kind NOT NULL,
    ticket bigint NOT NULL DEFAULT 0, -- only the job that carries it may run
    due_at timestamptz, -- when that job is queued for
    run bigint NOT NULL DEFAULT 0, -- only the run that took it may report
    started_at timestamptz, -- when that run began, until it ends
    is_woken boolean NOT NULL DEFAULT false, -- since that run began
    failures integer NOT NULL DEFAULT 0 -- in a row
);

-- The ids whose cached routes gateways must forget. Versions have no gaps and commit in order.
CREATE TABLE route_changes (
    version bigint PRIMARY KEY,
    subject text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE gateway_leases (
    gateway uuid PRIMARY KEY,
    acknowledged_version bigint NOT NULL,
    expires_at timestamptz NOT NULL
);
