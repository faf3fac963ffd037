//! Decides which organization and which role an OIDC token gives.

use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    identity::Role,
    primitives::{
        id::OrganizationId,
        text::{Name, Quoted},
    },
};

/// The claims of a verified token.
#[derive(Debug)]
pub struct SignIn {
    pub issuer: Name,
    pub subject: Name,
    pub username: Name,
    pub claims: MembershipClaims,
    pub issued_at: DateTime<Utc>,
    pub expires_at: DateTime<Utc>,
}

/// A token's claims about organizations. Each organization is given by name or id, and the order of
/// the lists does not matter.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct MembershipClaims {
    pub organizations: Vec<String>,
    /// Whether `organizations` came from the `organizationMap` setting, and not directly from the
    /// token.
    pub is_mapped: bool,
    /// The organization that the caller chose by sending `NAME:TOKEN`.
    pub chosen: Option<String>,
    /// Whether the token has the admin role with no organization attached.
    pub is_admin: bool,
    pub admin_of: Vec<String>,
    pub is_platform_admin: bool,
}

/// An organization that exists, and that a token names.
#[derive(Debug)]
pub struct NamedOrganization {
    pub id: OrganizationId,
    pub name: Name,
    pub is_suspended: bool,
    /// Whether `berth bootstrap` created the organization.
    pub is_bootstrap: bool,
}

/// One of the organizations that a token names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct OrganizationChoice {
    pub id: OrganizationId,
    pub name: Name,
}

/// Why a token gives no membership. Each message follows "The token is refused: ".
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoMembership {
    #[error("it names no organization that is active here")]
    NoneActive,
    #[error(
        "it names the organizations {}. Choose one by sending NAME:TOKEN in place of the token",
        .0.iter().map(|choice| Quoted(choice.name.as_str())).join(", ")
    )]
    Ambiguous(Vec<OrganizationChoice>),
    #[error("it does not name the organization that was chosen")]
    ChoiceNotNamed,
}

impl NamedOrganization {
    fn is(&self, name_or_id: &str) -> bool {
        name_or_id == self.id.as_str() || name_or_id == self.name.as_str()
    }

    fn as_choice(&self) -> OrganizationChoice {
        OrganizationChoice { id: self.id, name: self.name.clone() }
    }
}

impl MembershipClaims {
    pub fn membership(
        &self,
        named: &[NamedOrganization],
    ) -> Result<(OrganizationId, Role), NoMembership> {
        let joinable: Vec<_> = named.iter().filter(|each| self.may_join(each)).collect();
        let is_wanted =
            |each: &&NamedOrganization| self.chosen.as_ref().is_none_or(|it| each.is(it));
        let wanted: Vec<_> = joinable.iter().copied().filter(is_wanted).collect();
        let organization = match wanted[..] {
            [] if !joinable.is_empty() => return Err(NoMembership::ChoiceNotNamed),
            [only] if !only.is_suspended => only,
            [] | [_] => return Err(NoMembership::NoneActive),
            _ => {
                let by_name = wanted.iter().sorted_by_key(|each| each.name.as_str());
                return Err(NoMembership::Ambiguous(by_name.map(|it| it.as_choice()).collect()));
            }
        };
        // With several organizations, a plain admin role does not say which one it is for.
        let is_admin = (self.is_admin && joinable.len() == 1)
            || self.admin_of.iter().any(|each| organization.is(each));
        Ok((organization.id, if is_admin { Role::Admin } else { Role::Member }))
    }

    /// Guards the bootstrap organization. Many identity providers have an unrelated group called
    /// `platform`, so a matching name alone is not enough to join it.
    fn may_join(&self, organization: &NamedOrganization) -> bool {
        !organization.is_bootstrap
            || self.is_mapped
            || self.is_platform_admin
            || self.organizations.iter().any(|each| each == organization.id.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::{NoMembership::*, Role::*, *};
    use crate::primitives::id::RawId;

    const NAMES: [&str; 4] = ["a", "b", "suspended", "platform"];

    fn organization(name: &str) -> NamedOrganization {
        let number = NAMES.iter().position(|each| *each == name).unwrap();
        NamedOrganization {
            id: RawId::new(0, number as u64).into(),
            name: name.to_owned().try_into().unwrap(),
            is_suspended: name == "suspended",
            is_bootstrap: name == "platform",
        }
    }

    #[test]
    fn the_outcome_is_the_same_in_either_order() {
        let ambiguous = |names: [&str; 2]| {
            Err(Ambiguous(names.map(|name| organization(name).as_choice()).into()))
        };
        // The organizations, the choice, whom `NAME:admin` is for, and the outcome. All have the role `admin`.
        let cases = [
            (&["a"][..], None, None, Ok(("a", Admin))),
            (&["a", "b"], None, Some("a"), ambiguous(["a", "b"])),
            (&["a", "b"], Some("a"), None, Ok(("a", Member))),
            (&["a", "b"], Some("a"), Some("a"), Ok(("a", Admin))),
            (&["a", "b"], Some("b"), Some("a"), Ok(("b", Member))),
            (&["a"], Some("b"), Some("b"), Err(ChoiceNotNamed)),
            (&["a", "suspended"], None, None, ambiguous(["a", "suspended"])),
            (&["a", "suspended"], Some("a"), None, Ok(("a", Member))),
            (&["suspended"], None, None, Err(NoneActive)),
            (&["platform"], Some("platform"), Some("platform"), Err(NoneActive)),
            (&["platform", "a"], None, None, Ok(("a", Admin))),
            (&[], None, None, Err(NoneActive)),
        ];
        for (names, chosen, admin_of, expected) in cases {
            let claims = MembershipClaims {
                organizations: names.iter().map(|name| (*name).into()).collect(),
                chosen: chosen.map(Into::into),
                is_admin: true,
                admin_of: admin_of.into_iter().map(Into::into).collect(),
                ..MembershipClaims::default()
            };
            let expected = expected.map(|(name, role)| (organization(name).id, role));
            let mut named: Vec<_> = names.iter().copied().map(organization).collect();
            assert_eq!(claims.membership(&named), expected, "{claims:?}");
            named.reverse();
            assert_eq!(claims.membership(&named), expected, "{claims:?}");
        }
    }
}
