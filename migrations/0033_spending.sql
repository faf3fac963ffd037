ALTER TYPE audit_subject ADD VALUE 'budget';

-- What a flavor has cost per hour, and when. A change of a price leaves earlier usage at the earlier price.
CREATE TABLE flavor_prices (
    flavor text NOT NULL,
    prices jsonb NOT NULL,
    since timestamptz NOT NULL DEFAULT now(),
    until timestamptz NOT NULL DEFAULT 'infinity'
);
CREATE INDEX flavor_prices_flavor ON flavor_prices (flavor, until);

-- What one core, byte or GPU of a flavor cost between two times.
CREATE FUNCTION unit_cost(of_flavor text, resource text, start timestamptz, stop timestamptz) RETURNS SETOF numeric
LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT coalesce(sum(extract(epoch FROM least(until, stop) - greatest(since, start)) * CASE
        WHEN resource LIKE '%/%' THEN (prices -> 'gpu')::numeric
        WHEN resource = 'cpu' THEN (prices -> 'cpu')::numeric
        WHEN resource = 'memory' THEN (prices -> 'memoryGib')::numeric(50, 30) / (1 << 30)
    END) / 3600, 0)
    FROM flavor_prices WHERE flavor = of_flavor AND until > start AND since < stop;
END;

-- Usage records outlive their workloads, so a report by workload or by tag needs these too.
CREATE TABLE deleted_workloads (
    id text COLLATE "C" PRIMARY KEY,
    parent_id text COLLATE "C",
    name text NOT NULL,
    tags jsonb,
    deleted_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX deleted_workloads_age ON deleted_workloads (deleted_at);

CREATE FUNCTION remember_workload() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO deleted_workloads (id, parent_id, name, tags)
    SELECT OLD.id, OLD.parent_id, OLD.name, jsonb_object_agg(name, value) FROM tags WHERE entity_id = OLD.id
    ON CONFLICT DO NOTHING;
    RETURN OLD;
END $$;
CREATE TRIGGER remember_workload BEFORE DELETE ON workloads FOR EACH ROW EXECUTE FUNCTION remember_workload();

CREATE VIEW workload_labels AS
    SELECT id, parent_id, name, (SELECT jsonb_object_agg(name, value) FROM tags WHERE entity_id = w.id) AS tags FROM workloads w
    UNION ALL SELECT id, parent_id, name, tags FROM deleted_workloads;

CREATE TYPE budget_period AS ENUM ('day', 'week', 'month', 'quarter', 'year');
CREATE TYPE budget_state AS ENUM ('ok', 'warning', 'exhausted');

CREATE TABLE budgets (
    id text COLLATE "C" PRIMARY KEY,
    organization_id text COLLATE "C" REFERENCES organizations ON DELETE CASCADE,
    queue text,
    period budget_period NOT NULL,
    terms jsonb NOT NULL,
    revision bigint NOT NULL DEFAULT 1,
    spending jsonb NOT NULL, -- as it was last measured
    announced budget_state NOT NULL DEFAULT 'ok', -- the highest that webhooks were told of, in that measurement's period
    CHECK ((organization_id IS NULL) <> (queue IS NULL)),
    UNIQUE (organization_id, period),
    UNIQUE (queue, period)
);
