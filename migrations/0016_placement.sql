ALTER TYPE document_kind ADD VALUE 'Topology' BEFORE 'ResourceFlavor';
ALTER TYPE document_kind ADD VALUE 'ProvisioningRequestConfig' BEFORE 'Cohort';
ALTER TYPE document_kind ADD VALUE 'AdmissionCheck' BEFORE 'Cohort';

-- Taking all locks at once, and letting go sooner than deadlock_timeout, keeps this migration out of a
-- deadlock with the transactions of running processes.
DO $$ BEGIN
    SET LOCAL lock_timeout = '100ms';
    LOOP BEGIN
        LOCK clusters, reservations, scale_ups, usage_records;
        EXIT;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
        PERFORM pg_sleep(0.1);
    END; END LOOP;
    SET LOCAL lock_timeout = DEFAULT;
END $$;

ALTER TABLE reservations
    ADD failed_starts jsonb, -- the nodes and flavors that have failed it since it last ran
    ADD provisioning jsonb; -- the ProvisioningRequest for its nodes, until its pods are ready
ALTER TABLE scale_ups ADD claimed_nodes jsonb NOT NULL DEFAULT '[]';
CREATE INDEX reservations_placed ON reservations (cluster) WHERE slots <> '[]';

-- This replaces `state`, whose nodes have neither a condition nor all of their resources. Processes of the
-- release before this one still use `state` during an upgrade, so it is the next release that drops it.
ALTER TABLE clusters ADD observed jsonb;
UPDATE clusters SET observed = CASE WHEN state ? 'available' THEN jsonb_build_object('available', jsonb_build_object('nodes', (
    SELECT coalesce(jsonb_agg(jsonb_build_object(
        'name', node -> 'name', 'labels', node -> 'labels', 'taints', node -> 'taints', 'condition', 'ready',
        'allocatable', (node -> 'devices') || jsonb_build_object(
            'cpu', node -> 'cpu', 'memory', node -> 'memory', 'ephemeral-storage', coalesce(node -> 'storage', '0'), 'pods', 110)
    )), '[]') FROM jsonb_array_elements(state -> 'available' -> 'nodes') AS node
))) ELSE state END;

-- The pods on each node, as the scheduler's leader sees them. A node without pods has no row.
CREATE TABLE node_use (
    cluster text NOT NULL REFERENCES clusters ON DELETE CASCADE,
    node text COLLATE "C" NOT NULL,
    pods jsonb NOT NULL,
    PRIMARY KEY (cluster, node)
);

CREATE TABLE node_use_versions (
    cluster text PRIMARY KEY REFERENCES clusters ON DELETE CASCADE,
    epoch bigint NOT NULL, -- of the leader that counted the pods. Another leader waits for its own count.
    version bigint NOT NULL DEFAULT 1
);

-- A bundle's further resources, for one pod. They are apart from `requests`, whose devices count as GPUs.
ALTER TABLE usage_records ADD extra_requests jsonb;

CREATE OR REPLACE FUNCTION record_usage() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF OLD.state <> 'pending' THEN
        UPDATE usage_records SET ended_at = statement_timestamp() WHERE reservation_id = OLD.id AND ended_at IS NULL;
    END IF;
    IF TG_OP = 'DELETE' OR NEW.state = 'pending' THEN RETURN NULL; END IF;
    INSERT INTO usage_records
    SELECT NEW.id, w.id, o.id, o.name, u.id, u.username, NEW.cluster, NEW.queue, NEW.flavors, NEW.count,
           (shape -> 'resources') - 'gpus' || CASE WHEN shape ->> 'gpuResource' IS NULL THEN '{}'
               ELSE jsonb_build_object(shape ->> 'gpuResource', shape -> 'resources' -> 'gpus') END,
           statement_timestamp(), NULL, shape -> 'extraResources'
    FROM protons p
    JOIN workloads w ON w.id = p.workload_id
    JOIN organizations o ON o.id = w.organization_id
    LEFT JOIN users u ON u.id = w.creator_id
    CROSS JOIN LATERAL (SELECT p.spec -> 'sizes' -> NEW.size -> 'shape') AS chosen (shape)
    WHERE p.id = NEW.proton_id;
    RETURN NULL;
END $$;
