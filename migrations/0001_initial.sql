-- Transactions lock rows in this order, so that they cannot deadlock: organization, scheduler,
-- workloads by id, what belongs to those, wakeups by kind and subject, install.

CREATE TYPE user_role AS ENUM ('member', 'admin');
CREATE TYPE artifact_type AS ENUM ('service', 'nim', 'agent', 'mcp', 'job');
CREATE TYPE artifact_status AS ENUM ('draft', 'locked');
CREATE TYPE importance AS ENUM ('low', 'moderate', 'high', 'critical');
CREATE TYPE admission_state AS ENUM ('pending', 'admitted', 'releasing');
CREATE TYPE workload_status AS ENUM (
    'unknown', 'submitted', 'provisioning', 'launching', 'running', 'errored',
    'suspended', 'interrupted', 'stopping', 'stopped', 'terminated', 'succeeded', 'failed'
);
CREATE TYPE event_type AS ENUM (
    'created', 'updated', 'start_requested', 'stop_requested', 'deleted',
    'waiting', 'admitted', 'refused', 'running', 'not_ready', 'errored', 'stopped', 'release_forced',
    'promoted', 'expired', 'replacement_started', 'replacement_capped', 'replacement_completed',
    'replacement_failed', 'replacement_cancelled', 'preempted', 'requeued', 'retried', 'succeeded', 'failed',
    'scaled', 'scale_up_held', 'metric_missing'
);
CREATE TYPE replacement_kind AS ENUM ('replacement', 'settings', 'promotion');
CREATE TYPE replacement_strategy AS ENUM ('rolling', 'recreate');
CREATE TYPE replacement_status AS ENUM (
    'submitted', 'initializing', 'staged', 'promoting', 'finalizing', 'canceling', 'completed', 'failed'
);
CREATE TYPE credential_type AS ENUM (
    'api_token', 'basic', 'bearer', 'oauth', 's3', 'gcp', 'azure', 'azure_service_principal',
    'databricks_access_token_account', 'snowflake_key_pair_user_account', 'container_registry'
);
CREATE TYPE entity_type AS ENUM ('workload', 'artifact', 'artifact_repository');
CREATE TYPE audit_action AS ENUM (
    'create', 'update', 'delete', 'start', 'stop', 'replace', 'cancel_replacement', 'promote', 'share',
    'reset_statistics', 'force_release', 'cancel_build'
);
CREATE TYPE audit_subject AS ENUM (
    'organization', 'user', 'api_key', 'bundle', 'workload', 'artifact', 'artifact_repository',
    'credential', 'tag', 'encryption_key', 'config_document', 'catalog', 'build', 'execution_environment',
    'cluster'
);
CREATE TYPE document_kind AS ENUM (
    'Configuration', 'Bundle', 'WorkloadPriorityClass', 'Cluster', 'ResourceFlavor', 'Cohort', 'ClusterQueue',
    'LocalQueue', 'ResourceQuota', 'LimitRange', 'Preset'
);
CREATE TYPE wakeup_kind AS ENUM ('workload', 'namespace', 'build');
CREATE TYPE cluster_mode AS ENUM ('active', 'cordoned', 'draining');
CREATE TYPE file_kind AS ENUM ('file', 'executable', 'link');
CREATE TYPE build_status AS ENUM ('pending', 'in_progress', 'built', 'completed', 'failed', 'cancelled');

CREATE FUNCTION new_id() RETURNS text LANGUAGE sql
    RETURN lpad(to_hex(extract(epoch FROM now())::bigint), 8, '0') || right(replace(gen_random_uuid()::text, '-', ''), 16);

-- Its id labels every Kubernetes object, so a new or foreign database owns nothing in a cluster.
CREATE TABLE install (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    id text NOT NULL,
    has_had_admin boolean NOT NULL DEFAULT false,
    route_version bigint NOT NULL DEFAULT 0
);
INSERT INTO install (id) VALUES (new_id());

-- All but the default one also have a document.
CREATE TABLE clusters (
    name text PRIMARY KEY,
    sealed bytea, -- its kubeconfig
    identity text UNIQUE, -- the uid of its kube-system
    mode cluster_mode NOT NULL DEFAULT 'active',
    state jsonb, -- null until a worker has looked
    unreachable_since timestamptz,
    is_lost boolean NOT NULL DEFAULT false
);
INSERT INTO clusters (name) VALUES ('default');

-- What a workload left in a cluster when it moved. No foreign key to it, since it may be deleted meanwhile.
CREATE TABLE stale_copies (
    cluster text NOT NULL REFERENCES clusters ON DELETE CASCADE,
    workload_id text COLLATE "C" NOT NULL,
    namespace text NOT NULL,
    deployment text NOT NULL,
    may_have_pods boolean NOT NULL, -- on quota that was given back, so the cluster takes no new work
    PRIMARY KEY (cluster, deployment)
);

-- Tenants

CREATE TABLE organizations (
    id text COLLATE "C" PRIMARY KEY,
    name text NOT NULL,
    tenant_id uuid NOT NULL DEFAULT gen_random_uuid(),
    max_concurrent_workloads integer CHECK (max_concurrent_workloads > 0),
    max_workload_replicas integer CHECK (max_workload_replicas > 0),
    slots_at_most bigint NOT NULL DEFAULT 0, -- raised by each claim, and lowered only by counting
    outside_max_replicas integer, -- as the account service last gave it
    allow_root_images boolean NOT NULL DEFAULT false,
    priority_classes jsonb, -- those that it may use; null is all
    max_burst_factor jsonb, -- null is the install's, here and in the next
    allow_unbounded_burst boolean,
    volume_claims jsonb NOT NULL DEFAULT '[]',
    is_suspended boolean NOT NULL DEFAULT false,
    revision bigint NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    deleted_at timestamptz -- the row stays until its namespace is gone
);
-- A name may be longer than a B-tree entry.
CREATE UNIQUE INDEX organizations_name ON organizations (md5(name)) WHERE deleted_at IS NULL;

-- One in every cluster, with the same name.
CREATE TABLE namespaces (
    id text COLLATE "C" PRIMARY KEY DEFAULT new_id(),
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations ON DELETE CASCADE,
    cluster text NOT NULL REFERENCES clusters ON DELETE CASCADE,
    name text NOT NULL,
    is_bound boolean NOT NULL, -- Berth did not make it
    labels jsonb NOT NULL DEFAULT '{}', -- as last seen
    survey jsonb, -- others' policies and pods; null until a worker has looked at a bound one
    UNIQUE (organization_id, cluster),
    UNIQUE (name, cluster)
);

CREATE TABLE users (
    id text COLLATE "C" PRIMARY KEY,
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations ON DELETE CASCADE,
    username text NOT NULL,
    role user_role NOT NULL,
    platform_admin boolean NOT NULL DEFAULT false,
    sign_in bytea, -- a hash of the issuer and subject, for one who came with a token
    vouched_at timestamptz, -- when their newest token was issued
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX users_username ON users (organization_id, md5(username));
CREATE UNIQUE INDEX users_sign_in ON users (sign_in, organization_id);

CREATE TABLE api_keys (
    id text COLLATE "C" PRIMARY KEY,
    user_id text COLLATE "C" NOT NULL REFERENCES users ON DELETE CASCADE,
    name text NOT NULL,
    sha256 bytea NOT NULL UNIQUE,
    -- Set on a workload's own key, which must be kept in order to be given to its pods.
    workload_id text COLLATE "C" UNIQUE,
    sealed bytea,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX api_keys_user ON api_keys (user_id);

-- A sealed value starts with the id of the key that encrypted it.
CREATE TABLE credentials (
    id text COLLATE "C" PRIMARY KEY,
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations ON DELETE CASCADE,
    creator_id text COLLATE "C" REFERENCES users ON DELETE SET NULL,
    name text NOT NULL,
    description text NOT NULL,
    type credential_type NOT NULL,
    fields text[] NOT NULL, -- the names of those that are sealed
    sealed bytea NOT NULL,
    revision bigint NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX credentials_name ON credentials (organization_id, md5(name));

-- What admins did to bundles through the API.
CREATE TABLE bundles (
    id text PRIMARY KEY,
    definition jsonb -- null: removed, which also hides a built-in bundle
);

-- Queues, budgets and presets. A Bundle document is kept in the table above.
CREATE TABLE documents (
    kind document_kind NOT NULL,
    organization_id text COLLATE "C" REFERENCES organizations ON DELETE CASCADE, -- null: the install's
    name text NOT NULL,
    spec jsonb NOT NULL
);
CREATE UNIQUE INDEX documents_key ON documents (kind, name, coalesce(organization_id, ''));
CREATE INDEX documents_organization ON documents (organization_id) WHERE organization_id IS NOT NULL;

-- Functions that are called for many rows return a set of one. Postgres then merges `(SELECT * FROM f(x))`
-- into the query, where it would start a scalar function's executor anew for each row.
CREATE FUNCTION policies_of(organization text) RETURNS SETOF jsonb LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT jsonb_build_object(
        'quotas', coalesce(jsonb_object_agg(name, spec) FILTER (WHERE kind = 'ResourceQuota'), '{}'),
        'ranges', coalesce(jsonb_object_agg(name, spec) FILTER (WHERE kind = 'LimitRange'), '{}'))
    FROM documents WHERE organization_id = organization COLLATE "C";
END;

-- Source

-- Not shared between organizations, or one could learn what another has.
CREATE TABLE blobs (
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations ON DELETE CASCADE,
    sha256 bytea NOT NULL,
    size bigint NOT NULL,
    PRIMARY KEY (organization_id, sha256)
);

CREATE TABLE blob_chunks (
    organization_id text COLLATE "C" NOT NULL,
    sha256 bytea NOT NULL,
    start bigint NOT NULL, -- of its first byte
    content bytea NOT NULL,
    PRIMARY KEY (organization_id, sha256, start),
    FOREIGN KEY (organization_id, sha256) REFERENCES blobs ON DELETE CASCADE
);

CREATE TABLE catalogs (
    id text COLLATE "C" PRIMARY KEY,
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations ON DELETE CASCADE,
    creator_id text COLLATE "C" REFERENCES users ON DELETE SET NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX catalogs_organization ON catalogs (organization_id);

-- A version, which never changes, or a stage.
CREATE TABLE source_trees (
    id text COLLATE "C" PRIMARY KEY,
    catalog_id text COLLATE "C" NOT NULL REFERENCES catalogs ON DELETE CASCADE,
    version integer, -- null: a stage
    files integer NOT NULL DEFAULT 0, -- of a version, as is the next
    size bigint NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (catalog_id, version)
);

CREATE TABLE source_files (
    tree_id text COLLATE "C" NOT NULL REFERENCES source_trees ON DELETE CASCADE,
    path text COLLATE "C" NOT NULL,
    kind file_kind NOT NULL,
    organization_id text COLLATE "C" NOT NULL,
    sha256 bytea NOT NULL,
    PRIMARY KEY (tree_id, path),
    FOREIGN KEY (organization_id, sha256) REFERENCES blobs
);
CREATE INDEX source_files_blob ON source_files (organization_id, sha256);

CREATE TABLE environments (
    id text COLLATE "C" PRIMARY KEY,
    name text NOT NULL,
    description text NOT NULL,
    language text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX environments_name ON environments (md5(name));

CREATE TABLE environment_versions (
    id text COLLATE "C" PRIMARY KEY,
    environment_id text COLLATE "C" NOT NULL REFERENCES environments ON DELETE CASCADE,
    image text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX environment_versions_environment ON environment_versions (environment_id, created_at);

-- What to run

CREATE TABLE artifact_repositories (
    id text COLLATE "C" PRIMARY KEY,
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations ON DELETE CASCADE,
    creator_id text COLLATE "C" REFERENCES users ON DELETE SET NULL,
    name text NOT NULL,
    type artifact_type NOT NULL,
    last_version integer NOT NULL DEFAULT 0,
    shares jsonb NOT NULL,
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
    pull_credentials jsonb NOT NULL,
    source_id text COLLATE "C" REFERENCES source_trees, -- the version that its spec names
    is_image_outdated boolean NOT NULL DEFAULT false, -- it was built from an earlier imageBuildConfig
    shares_source boolean NOT NULL DEFAULT false, -- its editors may add to that version's catalog
    shares jsonb NOT NULL,
    revision bigint NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (repository_id, version),
    CHECK ((status = 'locked') = (version IS NOT NULL))
);
CREATE INDEX artifacts_organization ON artifacts (organization_id, created_at);
CREATE INDEX artifacts_source ON artifacts (source_id) WHERE source_id IS NOT NULL;

CREATE TABLE builds (
    id text COLLATE "C" PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations ON DELETE CASCADE,
    artifact_id text COLLATE "C" REFERENCES artifacts ON DELETE SET NULL, -- null: the row stays until its pod is gone
    creator_id text COLLATE "C" REFERENCES users ON DELETE SET NULL,
    source_id text COLLATE "C" REFERENCES source_trees ON DELETE SET NULL,
    recipe jsonb NOT NULL,
    fingerprint bytea NOT NULL,
    may_reuse boolean NOT NULL,
    pull_credentials jsonb NOT NULL,
    status build_status NOT NULL DEFAULT 'pending',
    message text NOT NULL,
    namespace text, -- set from its turn until its pod is gone, which is while it counts against the cap
    source_image text, -- the copy of its context in the registry
    image text,
    is_applied boolean NOT NULL DEFAULT false,
    is_reused boolean NOT NULL DEFAULT false,
    log jsonb, -- null while its pod has it
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    started_at timestamptz,
    ended_at timestamptz,
    is_open boolean NOT NULL GENERATED ALWAYS AS (status IN ('pending', 'in_progress', 'built')) STORED
);
CREATE INDEX builds_artifact ON builds (artifact_id, position);
CREATE INDEX builds_source ON builds (source_id);
CREATE INDEX builds_active ON builds (organization_id, position) WHERE is_open OR namespace IS NOT NULL;

CREATE VIEW source_users AS
    SELECT source_id, id AS artifact_id FROM artifacts WHERE source_id IS NOT NULL
    UNION ALL SELECT source_id, artifact_id FROM builds WHERE is_open AND artifact_id IS NOT NULL;

CREATE FUNCTION is_abandoned(catalog text, days integer) RETURNS boolean LANGUAGE sql STABLE RETURN NOT EXISTS (
    SELECT FROM source_trees t WHERE catalog_id = catalog COLLATE "C"
        AND (created_at >= now() - make_interval(days => days) OR EXISTS (SELECT FROM source_users WHERE source_id = t.id))
);

CREATE TABLE built_images (
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations ON DELETE CASCADE,
    fingerprint bytea NOT NULL,
    bases text NOT NULL, -- a hash of the base images' ids
    image text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (organization_id, fingerprint, bases)
);

CREATE TABLE workloads (
    id text COLLATE "C" PRIMARY KEY,
    organization_id text COLLATE "C" NOT NULL REFERENCES organizations,
    creator_id text COLLATE "C" REFERENCES users ON DELETE SET NULL,
    name text NOT NULL,
    description text NOT NULL,
    importance importance NOT NULL,
    scheduling jsonb NOT NULL,
    presets jsonb NOT NULL,
    shares jsonb NOT NULL,
    revision bigint NOT NULL DEFAULT 1,
    generation bigint NOT NULL DEFAULT 1, -- grows with each change of its reservations
    proton_id text COLLATE "C" NOT NULL UNIQUE, -- the active one
    status workload_status NOT NULL DEFAULT 'submitted', -- that proton's, copied for filters and slots
    leaving_pods text[] NOT NULL DEFAULT '{}', -- chosen by a scale-down; they get no new request
    drain integer NOT NULL DEFAULT 0, -- grows with each change of those
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    deleted_at timestamptz, -- the row stays until its pods are gone
    holds_slot boolean NOT NULL
        GENERATED ALWAYS AS (deleted_at IS NULL AND status NOT IN ('stopped', 'terminated', 'succeeded', 'failed')) STORED
);
CREATE INDEX workloads_organization ON workloads (organization_id, created_at, id);
CREATE INDEX workloads_counts ON workloads (organization_id, deleted_at, status, importance);
CREATE INDEX workloads_slots ON workloads (organization_id) WHERE holds_slot;
ALTER TABLE api_keys ADD FOREIGN KEY (workload_id) REFERENCES workloads ON DELETE CASCADE;

CREATE TABLE protons (
    id text COLLATE "C" PRIMARY KEY,
    workload_id text COLLATE "C" NOT NULL REFERENCES workloads ON DELETE CASCADE,
    artifact_id text COLLATE "C" NOT NULL, -- a retired proton may outlive it
    creator_id text COLLATE "C" REFERENCES users ON DELETE SET NULL,

    -- What should run.
    spec jsonb NOT NULL,
    runtime jsonb NOT NULL, -- as clients read it back
    is_autoscaled boolean NOT NULL GENERATED ALWAYS AS (spec ? 'scaler') STORED,
    desired integer NOT NULL, -- replicas. At 0 it is asleep, and its reservation goes with its last pod.
    scaled_at timestamptz NOT NULL DEFAULT now(),
    credentials text[] NOT NULL,
    deployment text NOT NULL, -- shared by protons that differ only in their count
    cluster text REFERENCES clusters, -- of its latest admission
    template jsonb, -- rendered at admission, so that no upgrade of Berth changes a running pod
    expires_at timestamptz, -- a job's deadline; for a service it binds only while its artifact is a draft
    has_objects boolean NOT NULL DEFAULT false, -- from before the first write until they are seen gone

    -- What was last seen.
    status workload_status NOT NULL DEFAULT 'submitted',
    reason text NOT NULL DEFAULT '',
    summary text NOT NULL DEFAULT '',
    replicas jsonb, -- null until the first report
    log_tail text[] NOT NULL DEFAULT '{}',
    hindrance jsonb, -- the last verdict with a cause since it ran well; it outlives the pods
    hindered_since timestamptz,
    service_address text,
    reached_pod text, -- that answered the readiness gate after its job had moved on
    requeues integer NOT NULL DEFAULT 0, -- for not being ready, in a row
    retries integer NOT NULL DEFAULT 0, -- of a job
    exit_code integer, -- of a job
    running_since timestamptz,
    unready_since timestamptz, -- when the present wait for readiness began

    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX protons_workload ON protons (workload_id, created_at);
CREATE INDEX protons_awake ON protons (id) WHERE is_autoscaled AND has_objects AND desired > 0;
CREATE INDEX protons_artifact ON protons (artifact_id);
CREATE INDEX protons_deployment ON protons (deployment) WHERE has_objects;
ALTER TABLE workloads ADD FOREIGN KEY (proton_id) REFERENCES protons DEFERRABLE INITIALLY DEFERRED;

-- Capacity that a proton holds or waits for. The row goes when it is wanted no more and its pods are gone.
CREATE TABLE reservations (
    id text COLLATE "C" PRIMARY KEY,
    proton_id text COLLATE "C" NOT NULL UNIQUE REFERENCES protons,
    cluster text NOT NULL DEFAULT 'default' REFERENCES clusters ON DELETE SET DEFAULT,
    count integer NOT NULL CHECK (count >= 0), -- 0 while it runs on the pods of another
    state admission_state NOT NULL DEFAULT 'pending',
    state_since timestamptz NOT NULL DEFAULT now(),
    reasons jsonb NOT NULL,
    version integer NOT NULL DEFAULT 0, -- a ruling holds only for the version that the scheduler saw

    -- What it asks.
    scheduling jsonb NOT NULL,
    priority integer NOT NULL,
    queued_at timestamptz NOT NULL DEFAULT now(),
    not_before timestamptz,
    recreates boolean NOT NULL DEFAULT false,
    is_retry boolean NOT NULL DEFAULT false,

    -- What it is charged to, or has claimed. Of one that only waits, the queue alone is set.
    queue text,
    size integer NOT NULL DEFAULT 0,
    flavors jsonb NOT NULL DEFAULT '{}',
    claimed_count integer,

    -- Why it was evicted, until it is admitted again, and by whom.
    setback jsonb,
    displacers jsonb NOT NULL DEFAULT '{}',

    -- What follows its release. With neither, it is stopped.
    returns boolean NOT NULL DEFAULT false, -- it waits again
    outcome jsonb, -- its job has ended so
    CHECK (NOT returns OR (setback IS NOT NULL AND outcome IS NULL))
);
CREATE INDEX reservations_line ON reservations (queue, (-priority::bigint), queued_at, id) WHERE state = 'pending';

-- Replicas that an autoscaled proton desires beyond its reservation. Admitted, they are added to that.
CREATE TABLE scale_ups (
    id text COLLATE "C" PRIMARY KEY DEFAULT new_id(),
    reservation_id text COLLATE "C" NOT NULL UNIQUE REFERENCES reservations ON DELETE CASCADE,
    count integer NOT NULL CHECK (count > 0),
    claimed_count integer,
    reasons jsonb NOT NULL DEFAULT '[]',
    version integer NOT NULL DEFAULT 0,
    queued_at timestamptz NOT NULL DEFAULT now()
);

CREATE FUNCTION end_scale_up() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN DELETE FROM scale_ups WHERE reservation_id = OLD.id; RETURN NULL; END';
CREATE TRIGGER end_scale_up AFTER UPDATE ON reservations FOR EACH ROW
WHEN (OLD.state = 'admitted' AND NEW.state <> 'admitted') EXECUTE FUNCTION end_scale_up();

CREATE FUNCTION position_in_line(r reservations) RETURNS bigint LANGUAGE sql STABLE RETURN (
    SELECT nullif(count(*), 0) FROM reservations
    WHERE r.state = 'pending' AND state = 'pending' AND queue = r.queue
      AND (-priority::bigint, queued_at, id) <= (-r.priority::bigint, r.queued_at, r.id)
);

CREATE FUNCTION class_value(class text) RETURNS SETOF integer LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT (SELECT (spec ->> 'value')::integer FROM documents WHERE kind = 'WorkloadPriorityClass' AND name = class);
END;

-- A class that the organization may not use is passed over, that of an importance too.
CREATE FUNCTION priority_of(w workloads) RETURNS SETOF integer LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT coalesce(value, usual)
    FROM organizations o, (VALUES
        (1, w.scheduling ->> 'priorityClass', NULL),
        (2, 'importance-' || w.importance,
            CASE w.importance WHEN 'low' THEN 0 WHEN 'moderate' THEN 100 WHEN 'high' THEN 200 WHEN 'critical' THEN 300 END),
        (3, 'importance-low', 0)
    ) AS choices (rank, class, usual), class_value(class) AS value
    WHERE o.id = w.organization_id AND coalesce(value, usual) IS NOT NULL
      AND (rank = 3 OR coalesce(o.priority_classes ? class, true))
    ORDER BY rank LIMIT 1;
END;

CREATE TABLE replacements (
    id text COLLATE "C" PRIMARY KEY,
    workload_id text COLLATE "C" NOT NULL REFERENCES workloads ON DELETE CASCADE,
    kind replacement_kind NOT NULL,
    strategy replacement_strategy NOT NULL,
    user_id text COLLATE "C" NOT NULL, -- outlives the user
    candidate_id text COLLATE "C" NOT NULL REFERENCES protons ON DELETE CASCADE,
    previous_id text COLLATE "C" NOT NULL,
    was_stopped boolean NOT NULL, -- then the candidate is active from the start
    previous_grant jsonb, -- what a recreate took from the previous proton, for the way back
    config jsonb NOT NULL,
    status replacement_status NOT NULL,
    status_since timestamptz NOT NULL DEFAULT now(),
    message text NOT NULL,
    switched_at timestamptz,
    cleared_at timestamptz, -- from when it is only history; may be in the future
    created_at timestamptz NOT NULL DEFAULT now(),
    is_open boolean NOT NULL GENERATED ALWAYS AS (status NOT IN ('completed', 'failed')) STORED
);
CREATE INDEX replacements_workload ON replacements (workload_id, created_at);
CREATE INDEX replacements_candidate ON replacements (candidate_id);
CREATE UNIQUE INDEX replacements_open ON replacements (workload_id) WHERE is_open;

-- Those that a workload runs, is about to run, or could go back to.
CREATE VIEW current_protons AS
    SELECT id, workload_id, artifact_id, credentials FROM protons p
    WHERE p.id = (SELECT proton_id FROM workloads WHERE id = p.workload_id)
       OR (SELECT p.id IN (candidate_id, previous_id) FROM replacements WHERE workload_id = p.workload_id AND is_open);

CREATE FUNCTION admitted_replicas(workload text, of_deployment text) RETURNS SETOF integer LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT coalesce(sum((SELECT count FROM reservations WHERE proton_id = p.id AND state = 'admitted')), 0)::integer
    FROM protons p WHERE p.workload_id = workload COLLATE "C" AND p.deployment = of_deployment;
END;

CREATE FUNCTION shares_its_pods(own protons) RETURNS boolean LANGUAGE sql STABLE RETURN EXISTS (
    SELECT FROM protons p JOIN reservations r ON r.proton_id = p.id
    WHERE p.workload_id = own.workload_id AND p.deployment = own.deployment AND p.id <> own.id
);

-- Searching, sharing and tags

CREATE FUNCTION mentions(search text, id text, name text, description text) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN id = search OR strpos(lower(name), lower(search)) > 0 OR strpos(lower(description), lower(search)) > 0;

CREATE VIEW entities AS
    SELECT id, 'workload'::entity_type AS type, organization_id, shares FROM workloads WHERE deleted_at IS NULL
    UNION ALL SELECT id, 'artifact', organization_id, shares FROM artifacts
    UNION ALL SELECT id, 'artifact_repository', organization_id, shares FROM artifact_repositories;

CREATE TABLE tags (
    id text COLLATE "C" PRIMARY KEY,
    entity_id text COLLATE "C" NOT NULL,
    creator_id text COLLATE "C" NOT NULL, -- outlives the user
    name text NOT NULL,
    value text NOT NULL,
    description text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX tags_name ON tags (entity_id, md5(name));

-- In place of a foreign key, which cannot point at three tables.
CREATE FUNCTION delete_tags() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN DELETE FROM tags WHERE entity_id = OLD.id; RETURN NULL; END';
CREATE TRIGGER delete_tags AFTER DELETE ON workloads FOR EACH ROW EXECUTE FUNCTION delete_tags();
CREATE TRIGGER delete_tags AFTER DELETE ON artifacts FOR EACH ROW EXECUTE FUNCTION delete_tags();
CREATE TRIGGER delete_tags AFTER DELETE ON artifact_repositories FOR EACH ROW EXECUTE FUNCTION delete_tags();

CREATE FUNCTION tags_of(entity text) RETURNS SETOF jsonb LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT coalesce(jsonb_agg(jsonb_build_object('id', id, 'name', name, 'value', value) ORDER BY created_at), '[]')
    FROM tags WHERE entity_id = entity COLLATE "C";
END;

CREATE FUNCTION has_tag(entity text, names text[], vals text[]) RETURNS boolean LANGUAGE sql STABLE RETURN EXISTS (
    SELECT FROM tags WHERE entity_id = entity
        AND (cardinality(names) = 0 OR name = ANY(names)) AND (cardinality(vals) = 0 OR value = ANY(vals))
);

-- Records, each kept for its retention period

-- No foreign key, so that a stream can still tell of a workload's deletion.
CREATE TABLE events (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sequence bigint UNIQUE, -- given after the commit, so that none appears behind a reader's cursor
    id text COLLATE "C" NOT NULL,
    organization_id text COLLATE "C" NOT NULL,
    workload_id text COLLATE "C" NOT NULL,
    type event_type NOT NULL,
    actor_id text COLLATE "C", -- outlives the user
    details jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX events_workload ON events (workload_id, position);
CREATE INDEX events_unsequenced ON events (position) WHERE sequence IS NULL;
CREATE INDEX events_stream ON events (organization_id, sequence);
CREATE INDEX events_age ON events (created_at);

CREATE TABLE event_stream (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    head bigint NOT NULL DEFAULT 0, -- the last sequence given
    pruned bigint NOT NULL DEFAULT 0 -- the last one deleted
);
INSERT INTO event_stream DEFAULT VALUES;

-- The last lines of a container's run that has ended.
CREATE TABLE log_tails (
    workload_id text COLLATE "C" NOT NULL REFERENCES workloads ON DELETE CASCADE,
    deployment text NOT NULL,
    pod text NOT NULL,
    container text NOT NULL,
    run integer NOT NULL,
    lines jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workload_id, pod, container, run)
);

CREATE TABLE request_statistics (
    workload_id text COLLATE "C" NOT NULL REFERENCES workloads ON DELETE CASCADE,
    minute timestamptz NOT NULL,
    proton_id text COLLATE "C" NOT NULL,
    requests bigint NOT NULL,
    user_errors bigint NOT NULL,
    server_errors bigint NOT NULL,
    total_micros bigint NOT NULL,
    peak_concurrency bigint NOT NULL,
    histogram bigint[] NOT NULL,
    last_request_at timestamptz NOT NULL,
    PRIMARY KEY (workload_id, minute, proton_id)
);
CREATE INDEX request_statistics_age ON request_statistics (minute);

-- No foreign key: it outlives everything that it speaks of.
CREATE TABLE audit_entries (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text COLLATE "C" NOT NULL,
    organization_id text COLLATE "C",
    actor_id text COLLATE "C",
    actor_name text,
    action audit_action NOT NULL,
    subject_type audit_subject NOT NULL,
    subject_id text NOT NULL,
    details jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX audit_entries_organization ON audit_entries (organization_id, position);
CREATE INDEX audit_entries_age ON audit_entries (created_at);

CREATE TABLE idempotency_keys (
    holder_id text COLLATE "C" NOT NULL, -- an API key, or a user who came with a token
    key text NOT NULL,
    fingerprint bytea NOT NULL,
    created_id text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (holder_id, key)
);
CREATE INDEX idempotency_keys_age ON idempotency_keys (created_at);

-- Usage, which is kept for ever

-- A time during which a reservation held the same. No foreign key: it outlives all that it speaks of.
CREATE TABLE usage_records (
    reservation_id text COLLATE "C" NOT NULL,
    workload_id text COLLATE "C" NOT NULL,
    organization_id text COLLATE "C" NOT NULL,
    organization_name text NOT NULL,
    user_id text COLLATE "C",
    username text,
    cluster text NOT NULL,
    queue text,
    flavors jsonb NOT NULL,
    pods integer NOT NULL,
    requests jsonb NOT NULL, -- of one pod, by resource, in cores, bytes and devices
    started_at timestamptz NOT NULL,
    ended_at timestamptz
);
CREATE UNIQUE INDEX usage_records_open ON usage_records (reservation_id) WHERE ended_at IS NULL;
CREATE INDEX usage_records_period ON usage_records (coalesce(ended_at, 'infinity'));

CREATE VIEW usage_by_resource AS
SELECT u.*, resource, u.flavors ->> resource AS flavor, per_pod::numeric * u.pods AS amount
FROM usage_records u, jsonb_each(u.requests || '{"pods": 1}') AS request (resource, per_pod);

-- A trigger, so that no way of changing a reservation can forget its record.
CREATE FUNCTION record_usage() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF OLD.state <> 'pending' THEN
        UPDATE usage_records SET ended_at = statement_timestamp() WHERE reservation_id = OLD.id AND ended_at IS NULL;
    END IF;
    IF TG_OP = 'DELETE' OR NEW.state = 'pending' THEN RETURN NULL; END IF;
    INSERT INTO usage_records
    SELECT NEW.id, w.id, o.id, o.name, u.id, u.username, NEW.cluster, NEW.queue, NEW.flavors, NEW.count,
           (shape -> 'resources') - 'gpus' || CASE WHEN shape ->> 'gpuResource' IS NULL THEN '{}'
               ELSE jsonb_build_object(shape ->> 'gpuResource', shape -> 'resources' -> 'gpus') END,
           statement_timestamp()
    FROM protons p
    JOIN workloads w ON w.id = p.workload_id
    JOIN organizations o ON o.id = w.organization_id
    LEFT JOIN users u ON u.id = w.creator_id
    CROSS JOIN LATERAL (SELECT p.spec -> 'sizes' -> NEW.size -> 'shape') AS chosen (shape)
    WHERE p.id = NEW.proton_id;
    RETURN NULL;
END $$;
CREATE TRIGGER record_usage AFTER UPDATE ON reservations FOR EACH ROW
WHEN ((OLD.state = 'pending') <> (NEW.state = 'pending')
      OR (NEW.state <> 'pending' AND (OLD.count, OLD.queue, OLD.flavors) IS DISTINCT FROM (NEW.count, NEW.queue, NEW.flavors)))
EXECUTE FUNCTION record_usage();
CREATE TRIGGER end_usage AFTER DELETE ON reservations FOR EACH ROW WHEN (OLD.state <> 'pending')
EXECUTE FUNCTION record_usage();

-- Summed up to a time, these are a queue's nominal quota then, and so tell what was borrowed.
CREATE TABLE quota_changes (
    queue text NOT NULL,
    flavor text NOT NULL,
    resource text NOT NULL,
    change numeric NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT statement_timestamp()
);

-- Coordination

-- One worker schedules. Its rulings commit only while both numbers are those that it read.
CREATE TABLE scheduler (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    epoch bigint NOT NULL DEFAULT 0, -- grows with each new leader
    revision bigint NOT NULL DEFAULT 0, -- grows with each change of documents, nodes or namespaces
    lease_ends_at timestamptz NOT NULL DEFAULT '-infinity'
);
INSERT INTO scheduler DEFAULT VALUES;

-- The reservations that the leader has yet to read again.
CREATE TABLE reservation_changes (reservation_id text COLLATE "C" NOT NULL);

CREATE FUNCTION note_reservation_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO reservation_changes VALUES (coalesce(NEW.id, OLD.id));
    NOTIFY berth_admission;
    IF TG_OP = 'DELETE' THEN RETURN OLD; END IF;
    NEW.version := NEW.version + 1;
    RETURN NEW;
END $$;
CREATE TRIGGER note_change BEFORE INSERT OR DELETE ON reservations FOR EACH ROW
EXECUTE FUNCTION note_reservation_change();
CREATE TRIGGER note_update BEFORE UPDATE ON reservations FOR EACH ROW WHEN (OLD IS DISTINCT FROM NEW)
EXECUTE FUNCTION note_reservation_change();
CREATE TRIGGER note_change BEFORE INSERT OR DELETE ON scale_ups FOR EACH ROW
EXECUTE FUNCTION note_reservation_change();
CREATE TRIGGER note_update BEFORE UPDATE ON scale_ups FOR EACH ROW WHEN (OLD IS DISTINCT FROM NEW)
EXECUTE FUNCTION note_reservation_change();

-- Keeps one job queued or running per subject, however often it is woken.
CREATE TABLE wakeups (
    subject text COLLATE "C" PRIMARY KEY,
    kind wakeup_kind NOT NULL,
    cluster text, -- on whose queue its job is
    ticket bigint NOT NULL DEFAULT 0, -- only the job that carries it may run
    due_at timestamptz, -- when that job is queued for
    run bigint NOT NULL DEFAULT 0, -- only the run that took it may report
    started_at timestamptz, -- when that run began, until it ends
    is_woken boolean NOT NULL DEFAULT false, -- since that run began
    failures integer NOT NULL DEFAULT 0, -- in a row
    trace text, -- the traceparent of the last traced request that concerned it
    traced_at timestamptz
);

-- A workload may span two clusters while it is replaced. Its job then passes over one that is unreachable.
CREATE FUNCTION cluster_of(subject text) RETURNS SETOF text LANGUAGE sql STABLE BEGIN ATOMIC SELECT coalesce(
    (SELECT c.name FROM protons p JOIN clusters c ON c.name = p.cluster
     WHERE p.workload_id = subject COLLATE "C"
       -- Not EXISTS, for which Postgres may hash a whole table.
       AND (p.has_objects OR p.id = (SELECT proton_id FROM workloads WHERE id = p.workload_id)
            OR (SELECT state FROM reservations WHERE proton_id = p.id) <> 'pending')
     ORDER BY c.unreachable_since IS NOT NULL, p.created_at DESC LIMIT 1),
    (SELECT cluster FROM namespaces WHERE id = subject COLLATE "C"),
    'default'
);
END;

-- The ids whose cached routes gateways must forget. Versions have no gaps and commit in order.
CREATE TABLE route_changes (
    version bigint PRIMARY KEY,
    subject text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE gateway_leases (
    gateway uuid PRIMARY KEY,
    acknowledged_version bigint NOT NULL,
    in_flight jsonb NOT NULL, -- its requests, by workload and then by 'Deployment/drain'
    expires_at timestamptz NOT NULL
);

-- Of autoscaled workloads: each gateway's mean number of requests, over the last second in which it had any.
CREATE TABLE demand (
    workload_id text COLLATE "C" NOT NULL REFERENCES workloads ON DELETE CASCADE,
    gateway uuid NOT NULL,
    concurrency float8 NOT NULL,
    measured_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workload_id, gateway)
);

CREATE FUNCTION in_flight(workload text) RETURNS bigint LANGUAGE sql STABLE RETURN (
    SELECT coalesce(sum(requests::bigint), 0)
    FROM gateway_leases, jsonb_each_text(in_flight -> workload) AS deployments (name, requests)
    WHERE expires_at > now()
);
