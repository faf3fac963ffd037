ALTER TYPE document_kind ADD VALUE 'Namespace' BEFORE 'Bundle';
ALTER TYPE document_kind ADD VALUE 'PriorityClass' BEFORE 'WorkloadPriorityClass';

-- The last sample of the usage records, for each LocalQueue of a queue that is ordered by usage. The scheduler's
-- leader rewrites all rows together, and could compute them again from the records.
CREATE TABLE local_queue_usage (
    queue text NOT NULL,
    organization_id text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    averages jsonb NOT NULL, -- by resource, in cores, bytes and devices
    score float8 NOT NULL,
    half_life_seconds float8 NOT NULL,
    taken_at timestamptz NOT NULL,
    PRIMARY KEY (queue, organization_id, name)
);
CREATE INDEX local_queue_usage_taken_at ON local_queue_usage (taken_at);

-- The waiting reservations of a queue that is ordered by usage. For any other queue, it reads and returns none.
CREATE FUNCTION line_by_usage(of_queue text) RETURNS TABLE (proton_id text, reasons jsonb, "position" bigint)
LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT r.proton_id, r.reasons, row_number() OVER (ORDER BY u.score, -r.priority::bigint, r.queued_at, r.id)
    FROM reservations r JOIN protons p ON p.id = r.proton_id JOIN workloads w ON w.id = p.workload_id
    LEFT JOIN LATERAL (
        SELECT score FROM local_queue_usage WHERE queue = of_queue AND organization_id = w.organization_id
        ORDER BY name = coalesce(r.scheduling ->> 'queue', 'default') DESC, name LIMIT 1
    ) AS u ON true
    WHERE r.state = 'pending' AND r.queue = of_queue AND EXISTS (SELECT FROM local_queue_usage WHERE queue = of_queue);
END;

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
           statement_timestamp(), NULL, shape -> 'extraResources', NEW.scheduling ->> 'queue'
    FROM protons p
    JOIN workloads w ON w.id = p.workload_id
    JOIN organizations o ON o.id = w.organization_id
    LEFT JOIN users u ON u.id = w.creator_id
    CROSS JOIN LATERAL (SELECT p.spec -> 'sizes' -> NEW.size -> 'shape') AS chosen (shape)
    WHERE p.id = NEW.proton_id;
    RETURN NULL;
END $$;

ALTER TABLE usage_records ADD named_queue text; -- the workload's scheduling.queue
