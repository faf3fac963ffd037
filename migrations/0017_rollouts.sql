ALTER TYPE replacement_strategy ADD VALUE 'canary';
ALTER TYPE replacement_kind ADD VALUE 'rollback';
ALTER TYPE audit_action ADD VALUE 'advance_replacement' AFTER 'cancel_replacement';

-- The most replicas that it may have while a rollout shares the work with another proton.
ALTER TABLE protons ADD replica_limit integer CHECK (replica_limit > 0);

-- How far the traffic and the replicas have moved.
ALTER TABLE replacements ADD rollout jsonb NOT NULL DEFAULT '{}';
