//! `Idempotency-Key`: a create that is sent again gives what the first one made.

use std::str::FromStr;

use berth_model::primitives::id::RawId;
use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::{Error, Result, Transaction, access::caller::Caller, new_id};

#[derive(Clone, Debug)]
pub struct Idempotency {
    key: String,
    fingerprint: [u8; 32],
}

impl Idempotency {
    /// `authorization` is hashed in because Berth does not keep it: a body may hold a weak password,
    /// which a plain hash would let a reader of the database guess.
    pub fn new(key: String, authorization: &[u8], path: &str, body: &[u8]) -> Self {
        let parts = [authorization, b"\n", path.as_bytes(), b"\n", body];
        Self {
            key,
            fingerprint: parts
                .into_iter()
                .fold(Sha256::new(), Digest::chain_update)
                .finalize()
                .into(),
        }
    }
}

pub(crate) enum Claim<Id> {
    /// The request is new, and the resource must be created with this id.
    New(Id),
    Replayed(Id),
}

/// The key is used up only if the transaction commits. A concurrent request with the same key waits
/// until then.
pub(crate) async fn claim<Id: From<RawId> + FromStr + ToString>(
    tx: &mut Transaction,
    caller: &Caller,
) -> Result<Claim<Id>> {
    let id: Id = new_id();
    let Some(Idempotency { key, fingerprint }) = &caller.idempotency else {
        return Ok(Claim::New(id));
    };
    let first = sqlx::query!(
        "INSERT INTO idempotency_keys (holder_id, key, fingerprint, created_id) VALUES ($1, $2, $3, $4)
         ON CONFLICT (holder_id, key) DO UPDATE SET key = excluded.key
         RETURNING fingerprint, created_id",
        caller.holder(),
        key,
        fingerprint.as_slice(),
        id.to_string(),
    )
    .fetch_one(&mut **tx)
    .await?;
    match first.created_id.parse() {
        _ if first.created_id == id.to_string() => Ok(Claim::New(id)),
        Ok(earlier) if first.fingerprint == fingerprint => Ok(Claim::Replayed(earlier)),
        _ => Err(Error::Unprocessable(
            "This Idempotency-Key was used for a different request.".into(),
        )),
    }
}

/// Makes a retry answer with `id`, for a call that has turned out to create nothing new.
pub(crate) async fn point_to(tx: &mut Transaction, caller: &Caller, id: &str) -> Result<()> {
    if let Some(Idempotency { key, .. }) = &caller.idempotency {
        sqlx::query!(
            "UPDATE idempotency_keys SET created_id = $3 WHERE holder_id = $1 AND key = $2",
            caller.holder(),
            key,
            id
        )
        .execute(&mut **tx)
        .await?;
    }
    Ok(())
}

/// Claims each caller's key for the id beside it, and gives the ids whose key was already used.
pub(crate) async fn claim_all<Id: Copy + ToString>(
    tx: &mut Transaction,
    wanted: &[(&Caller, Id)],
) -> Result<Vec<Id>> {
    let keyed = wanted.iter().filter_map(|&(caller, id)| {
        let Idempotency { key, fingerprint } = caller.idempotency.as_ref()?;
        Some((caller.holder(), key.as_str(), fingerprint.to_vec(), id))
    });
    let (holders, keys, fingerprints, mut ids): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
        keyed.multiunzip();
    if !ids.is_empty() {
        let claimed = sqlx::query_scalar!(
            "INSERT INTO idempotency_keys (holder_id, key, fingerprint, created_id)
             SELECT * FROM unnest((SELECT $1::text[]), $2::text[], $3::bytea[], $4::text[])
             ON CONFLICT DO NOTHING RETURNING created_id",
            &holders as &[&str],
            &keys as &[&str],
            &fingerprints,
            &ids.iter().map(Id::to_string).collect_vec(),
        );
        let claimed = claimed.fetch_all(&mut **tx).await?;
        ids.retain(|id| !claimed.contains(&id.to_string()));
    }
    Ok(ids)
}
