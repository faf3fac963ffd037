//! A reference to a credential is checked when it is sent, not when a container fails to start.

use berth_model::{
    api::fault::{Fault, Faults, Path},
    artifact::{ArtifactSpec, VariableSource},
    identity::credential::CredentialType,
    primitives::{id::CredentialId, text::Quoted},
};

use crate::{Result, Transaction, access::caller::Caller, credentials::Keyring};

/// `at` is the artifact's path in the request, for error messages.
pub(crate) async fn check_references(
    tx: &mut Transaction,
    keyring: &Keyring,
    caller: &Caller,
    (spec, pull): (&ArtifactSpec, &[CredentialId]),
    at: &Path,
) -> Result<()> {
    let variables: Vec<_> = spec
        .variables(at)
        .filter(|(_, variable)| variable.source != VariableSource::String)
        .collect();
    let of_variables =
        variables.iter().filter_map(|(at, variable)| Some((at.clone(), variable.credential()?)));
    let of_build = spec.build_config(at).into_iter().flat_map(|(at, config)| {
        let at = at.field("options").field("secrets");
        let secrets = config.options.secrets().iter().enumerate();
        secrets.map(move |(index, it)| (at.index(index), (it.dr_credential_id, it.key.as_str())))
    });
    let fields: Vec<_> = of_variables.chain(of_build).collect();
    if variables.is_empty() && fields.is_empty() && pull.is_empty() {
        return Ok(());
    }
    let ids = fields.iter().map(|(_, (id, _))| id).chain(pull);
    let known = sqlx::query!(
        "SELECT id, type AS kind, fields FROM credentials WHERE organization_id = $1 AND id = ANY($2)",
        caller.organization.as_str(),
        &ids.map(CredentialId::as_str).collect::<Vec<_>>() as &[&str],
    )
    .fetch_all(&mut **tx)
    .await?;

    let find = |id: CredentialId, at: Path| {
        known
            .iter()
            .find(|row| row.id == id)
            .ok_or_else(|| Fault::not_found(at, format!("there is no credential {id}")))
    };
    Faults::collect(|faults| {
        for &(ref at, (id, key)) in &fields {
            match find(id, at.field("drCredentialId")) {
                Ok(row) if row.fields.iter().any(|field| field == key) => {}
                Ok(row) => faults.invalid(
                    at.field("key"),
                    format!("is {}; the credential has {}", Quoted(key), row.fields.join(", ")),
                ),
                Err(fault) => faults.push(fault),
            }
        }
        for (index, id) in pull.iter().enumerate() {
            let at = at.field("imagePullCredentialIds").index(index);
            match find(*id, at.clone()) {
                Ok(row) if row.kind == CredentialType::ContainerRegistry => {}
                Ok(_) => faults.invalid(at, "must name a credential of type container_registry"),
                Err(fault) => faults.push(fault),
            }
        }
    })?;
    keyring.check()
}
