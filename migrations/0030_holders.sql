-- What each reservation holds now. The tasks of an array count for the array.
CREATE VIEW holdings AS
SELECT coalesce(w.parent_id, w.id) AS workload_id, w.id AS holder_id, u.organization_id, u.cluster, u.queue, u.pods, u.started_at,
       u.pods * (SELECT coalesce(sum(amount::numeric), 0) FROM jsonb_each(u.requests) AS request (resource, amount) WHERE resource LIKE '%/%') AS gpus,
       u.pods * (u.requests -> 'cpu')::numeric AS cpu,
       u.pods * (u.requests -> 'memory')::numeric AS memory
FROM usage_records u CROSS JOIN LATERAL (SELECT id, parent_id FROM workloads WHERE id = u.workload_id LIMIT 1) AS w
WHERE coalesce(u.ended_at, 'infinity') = 'infinity';

-- The requests that a running service's active proton has had in the last minutes, since it became ready.
CREATE FUNCTION recent_requests(workload text, minutes integer) RETURNS TABLE (requests bigint, server_errors bigint)
LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT coalesce(sum(s.requests), 0)::bigint, coalesce(sum(s.server_errors), 0)::bigint
    FROM workloads w JOIN protons p ON p.id = w.proton_id AND p.status = 'running'
    JOIN request_statistics s ON s.workload_id = w.id AND s.proton_id = p.id
    WHERE w.id = workload COLLATE "C" AND s.minute > now() - make_interval(mins => minutes) AND s.last_request_at >= p.running_since;
END;
