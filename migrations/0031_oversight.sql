ALTER TYPE event_type ADD VALUE 'idle';
ALTER TYPE audit_subject ADD VALUE 'policy';

-- Letting go sooner than deadlock_timeout keeps this migration out of a deadlock with running processes.
DO $$ BEGIN
    SET LOCAL lock_timeout = '100ms';
    LOOP BEGIN
        LOCK workloads;
        EXIT;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
        PERFORM pg_sleep(0.1);
    END; END LOOP;
    SET LOCAL lock_timeout = DEFAULT;
END $$;

ALTER TABLE workloads ADD forced_stop jsonb; -- why someone other than its users stopped it, until it starts again

-- The policies that platform admins set for the whole install.
CREATE TABLE policies (
    name text PRIMARY KEY,
    spec jsonb NOT NULL DEFAULT '{}'
);
INSERT INTO policies (name) VALUES ('idle'), ('webhooks');

-- What all of a workload's containers used at one moment of each minute. A figure is null if nothing measured it.
CREATE TABLE resource_samples (
    workload_id text COLLATE "C" NOT NULL REFERENCES workloads ON DELETE CASCADE,
    minute timestamptz NOT NULL,
    cpu float8,
    memory_bytes float8,
    gpu_percent float8,
    PRIMARY KEY (workload_id, minute)
);
CREATE INDEX resource_samples_age ON resource_samples (minute);

-- Signs of work, other than finished requests, in workloads that hold GPUs.
CREATE TABLE workload_activity (
    workload_id text COLLATE "C" PRIMARY KEY REFERENCES workloads ON DELETE CASCADE,
    active_at timestamptz NOT NULL,
    gpus_measured_at timestamptz -- when the GPUs of all its pods were last measured
);

CREATE TABLE idle_warnings (
    workload_id text COLLATE "C" PRIMARY KEY REFERENCES workloads ON DELETE CASCADE,
    warned_at timestamptz NOT NULL,
    stop_at timestamptz,
    message text NOT NULL
);

-- The nodes on which each workload has a pod, or has been placed. The tasks of an array count for the array.
CREATE VIEW workload_nodes AS
SELECT coalesce(w.parent_id, w.id) AS workload_id, found.node FROM (
    SELECT (own ->> 'workload') COLLATE "C", node FROM node_use, jsonb_array_elements(pods -> 'own') AS own
    UNION SELECT p.workload_id, slot ->> 'node'
    FROM reservations r JOIN protons p ON p.id = r.proton_id, jsonb_array_elements(r.slots) AS slot
    WHERE r.slots <> '[]' AND r.state <> 'pending' AND slot ->> 'node' IS NOT NULL
) AS found (id, node) JOIN workloads w USING (id);
