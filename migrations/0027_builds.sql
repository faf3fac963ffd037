ALTER TABLE builds
    ADD COLUMN architecture text, -- of its node and its image; set at its start
    ADD COLUMN cache_slot smallint, -- which of its organization's layer caches it uses
    ADD COLUMN needs_own_node boolean NOT NULL DEFAULT false; -- its first node allowed no user namespace

ALTER TABLE artifacts ADD COLUMN is_temporary boolean NOT NULL DEFAULT false; -- it is deleted once nothing uses it
CREATE INDEX artifacts_temporary ON artifacts (organization_id) WHERE is_temporary;

-- What Berth has put in the registry, or may have. A row outlives its organization, until the image is deleted.
CREATE TABLE pushed_images (
    name text PRIMARY KEY, -- with a tag, or else a digest
    organization_id text COLLATE "C" NOT NULL,
    build_id text COLLATE "C",
    digest text, -- null for source, and until the build has completed
    used_at timestamptz NOT NULL DEFAULT now(), -- when something was last seen to refer to it
    checked_at timestamptz NOT NULL DEFAULT now(),
    delete_at timestamptz -- set once it is unwanted, to the time of the next attempt
);
CREATE INDEX pushed_images_kept ON pushed_images (organization_id, checked_at) WHERE delete_at IS NULL;
CREATE INDEX pushed_images_build ON pushed_images (build_id) WHERE digest IS NULL;

INSERT INTO pushed_images (name, organization_id, digest)
    SELECT image, organization_id, split_part(image, '@', 2) FROM built_images
    UNION SELECT image, organization_id, split_part(image, '@', 2) FROM builds WHERE image IS NOT NULL
    ON CONFLICT DO NOTHING;
