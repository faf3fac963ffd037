ALTER TYPE audit_subject ADD VALUE 'webhook';

CREATE TYPE webhook_topic AS ENUM (
    'workload_failed', 'workload_rolled_back', 'workload_preempted', 'workload_idle', 'workload_stopped',
    'budget_warning', 'budget_exhausted', 'ping'
);

CREATE TABLE webhooks (
    id text COLLATE "C" PRIMARY KEY,
    organization_id text COLLATE "C" REFERENCES organizations ON DELETE CASCADE, -- null: it hears of all organizations
    name text NOT NULL,
    origin text NOT NULL,
    sealed bytea NOT NULL, -- the signing secret, and the whole address, whose path is often a secret too
    topics webhook_topic[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX webhooks_organization ON webhooks (organization_id);

CREATE TABLE webhook_deliveries (
    id text COLLATE "C" PRIMARY KEY DEFAULT new_id(),
    webhook_id text COLLATE "C" NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    topic webhook_topic NOT NULL,
    body text NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    failure text, -- of the last attempt
    next_at timestamptz DEFAULT now(), -- null once it has been delivered or given up
    created_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX webhook_deliveries_history ON webhook_deliveries (webhook_id, created_at);
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (webhook_id, next_at) WHERE next_at IS NOT NULL;
CREATE INDEX webhook_deliveries_age ON webhook_deliveries (created_at);
