//! Maps a token's claims to a person, their organization and their role.

use std::collections::BTreeMap;

use berth_model::{
    identity::{
        Role,
        sign_in::{MembershipClaims, SignIn},
    },
    primitives::text::Name,
};
use chrono::{DateTime, Utc};
use serde_json::Value;

use crate::Membership;

/// Marks a logout token in OpenID Connect Back-Channel Logout.
const LOGOUT_EVENT: &str = "http://schemas.openid.net/event/backchannel-logout";

#[derive(Clone, Debug)]
pub struct ClaimMapping {
    pub username: String,
    pub organization: String,
    /// Maps a value of the organization claim to an organization and a role. If this map has entries, only
    /// their keys name an organization.
    pub organization_map: BTreeMap<String, Membership>,
    pub roles: String,
    /// The value among `roles` that makes an organization's admin, alone or as `ORGANIZATION:value`.
    pub admin_role: String,
    /// The role that makes a platform admin. Without one, no token makes a platform admin.
    pub platform_admin_role: Option<String>,
}

impl ClaimMapping {
    /// The error completes "The token is refused: ".
    pub(crate) fn read(&self, claims: &Value, now: DateTime<Utc>) -> Result<SignIn, String> {
        // A provider signs logout tokens with the same keys, and for the same audience.
        let is_logout = claims["events"].get(LOGOUT_EVENT).is_some();
        if is_logout || matches!(claims["typ"].as_str(), Some("Refresh" | "Offline" | "Logout")) {
            return Err("it is neither an access token nor an ID token".into());
        }
        let name = |claim: &str| -> Option<Name> {
            let storable = texts(claims, claim).into_iter().filter(|text| !text.contains('\0'));
            storable.rev().find_map(|text| text.to_owned().try_into().ok())
        };
        let subject = name("sub").ok_or_else(|| lacks("sub"))?;
        let time = |claim| DateTime::from_timestamp(claims.get(claim)?.as_f64()? as i64, 0);
        // A token without `iat` counts as issued now. Rounding to minutes saves a database write on each call.
        let this_minute = || DateTime::from_timestamp(now.timestamp() / 60 * 60, 0);
        Ok(SignIn {
            issuer: name("iss").ok_or_else(|| lacks("iss"))?,
            username: name(&self.username).unwrap_or_else(|| subject.clone()),
            subject,
            claims: self.membership(claims)?,
            issued_at: time("iat").or_else(this_minute).unwrap_or(now),
            expires_at: time("exp").ok_or_else(|| lacks("exp"))?,
        })
    }

    fn membership(&self, claims: &Value) -> Result<MembershipClaims, String> {
        for claim in [&self.organization, &self.roles] {
            refuse_overage(claims, claim)?;
        }
        let is_mapped = !self.organization_map.is_empty();
        let claim = find(claims, &self.organization);
        let values = claim.map_or_else(Vec::new, |claim| organization_values(claim, is_mapped));
        if values.is_empty() {
            return Err(lacks(&self.organization));
        }
        let mapped = || values.iter().filter_map(|value| self.organization_map.get(value));
        let organizations = match is_mapped {
            true => mapped().map(|each| each.organization.as_str().into()).collect(),
            false => values.iter().flat_map(|value| names_in(value)).map(Into::into).collect(),
        };

        let roles = texts(claims, &self.roles);
        let has = |role: &String| roles.contains(&role.as_str());
        let admin_by_role =
            roles.iter().filter_map(|role| role.strip_suffix(&self.admin_role)?.strip_suffix(':'));
        let admin_by_map =
            mapped().filter(|each| each.role == Role::Admin).map(|each| each.organization.as_str());
        Ok(MembershipClaims {
            organizations,
            is_mapped,
            chosen: None,
            is_admin: has(&self.admin_role),
            admin_of: admin_by_role.chain(admin_by_map).map(Into::into).collect(),
            is_platform_admin: self.platform_admin_role.as_ref().is_some_and(has),
        })
    }
}

/// Entra ID replaces a list of groups that is too long with a marker, its "overage claim".
fn refuse_overage(claims: &Value, claim: &str) -> Result<(), String> {
    let is_marked = claims["_claim_names"].get(claim).is_some()
        || (claim == "groups" && claims.get("hasgroups").is_some());
    match is_marked && find(claims, claim).is_none() {
        true => Err(format!(
            "the provider left out the claim {claim}, because it would be too long (a group overage). Have the provider send only the groups that are assigned to this application"
        )),
        false => Ok(()),
    }
}

/// Lists the values of the organization claim. Keycloak sends an object keyed by alias when it is set to add
/// organizations' ids, attributes or groups. For a map, each of those groups is the value `ALIAS/PATH`.
fn organization_values(claim: &Value, with_groups: bool) -> Vec<String> {
    let of_organization = |(alias, details): (&String, &Value)| {
        let groups = texts(details, "groups").into_iter();
        let paths = groups.filter(|path| with_groups && path.starts_with('/'));
        [""].into_iter().chain(paths).map(|path| format!("{alias}{path}")).collect::<Vec<_>>()
    };
    match claim {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => {
            items.iter().flat_map(|item| organization_values(item, with_groups)).collect()
        }
        Value::Object(by_alias) => by_alias.iter().flat_map(of_organization).collect(),
        _ => Vec::new(),
    }
}

/// Gives the organizations that a value may name without a map. Keycloak writes a group as its path.
fn names_in(value: &str) -> impl Iterator<Item = &str> {
    let top_group = value.strip_prefix('/').filter(|name| !name.contains('/'));
    [value].into_iter().chain(top_group).filter(|name| !name.contains('\0'))
}

fn lacks(claim: &str) -> String {
    format!("it lacks the claim {claim}")
}

/// A dotted name is a path into nested objects, unless a claim has exactly that name.
fn find<'a>(claims: &'a Value, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| name.split('.').try_fold(claims, |object, part| object.get(part)))
}

/// Returns a claim's text, or the texts in its list.
pub(crate) fn texts<'a>(claims: &'a Value, name: &str) -> Vec<&'a str> {
    match find(claims, name) {
        Some(Value::String(text)) => vec![text],
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_claim_is_found_by_its_name_or_its_path() {
        let claims = json!({
            "org": "a", "groups": ["a", 1, "b"], "realm": {"roles": ["c"]},
            "https://example.com/org": "d", "count": 3,
        });
        for (name, found) in [
            ("org", &["a"][..]),
            ("groups", &["a", "b"]),
            ("realm.roles", &["c"]),
            ("https://example.com/org", &["d"]),
            ("realm", &[]),
            ("count", &[]),
            ("org.name", &[]),
            ("", &[]),
        ] {
            assert_eq!(texts(&claims, name), found, "{name}");
        }
    }

    fn mapping() -> ClaimMapping {
        ClaimMapping {
            username: "email".into(),
            organization: "groups".into(),
            organization_map: BTreeMap::new(),
            roles: "roles".into(),
            admin_role: "admin".into(),
            platform_admin_role: None,
        }
    }

    fn read(mapping: &ClaimMapping, mut claims: Value) -> Result<SignIn, String> {
        (claims["iss"], claims["sub"], claims["exp"]) = (json!("i"), json!("s"), json!(1));
        mapping.read(&claims, DateTime::UNIX_EPOCH)
    }

    #[test]
    fn only_the_named_roles_give_more_than_a_member_has() {
        for (roles, platform_admin_role, expected) in [
            (json!(null), Some("root"), (false, "", false)),
            (json!(["administrator", "Admin", "sysadmin"]), Some("root"), (false, "", false)),
            (json!("admin"), Some("root"), (true, "", false)),
            (json!(["a:admin", "b:member", "c:root"]), Some("root"), (false, "a", false)),
            (json!(["root"]), Some("root"), (false, "", true)),
            (json!(["root", "admin", ""]), None, (true, "", false)),
        ] {
            let platform_admin_role = platform_admin_role.map(Into::into);
            let mapping = ClaimMapping { platform_admin_role, ..mapping() };
            let SignIn { claims, username, .. } =
                read(&mapping, json!({"groups": "o", "roles": roles})).unwrap();
            let admin_of = claims.admin_of.join(",");
            assert_eq!(
                (claims.is_admin, &*admin_of, claims.is_platform_admin),
                expected,
                "{roles}"
            );
            assert_eq!(username.as_str(), "s");
        }
    }

    #[test]
    fn organizations_are_read_from_each_providers_shape() {
        for (groups, expected) in [
            (json!("a"), &["a"][..]),
            (json!({"a": {"id": "1", "plan": ["b"], "groups": ["/c"]}}), &["a"]),
            (json!(["a", {"b": {"id": "1"}}]), &["a", "b"]),
            (json!(["/a", "/staff/b", "c\0"]), &["/a", "a", "/staff/b"]),
        ] {
            let person = read(&mapping(), json!({"groups": groups})).unwrap();
            assert_eq!(person.claims.organizations, expected);
        }
    }

    #[test]
    fn a_map_gives_each_value_an_organization_and_a_role() {
        let admin = |organization| json!({"organization": organization, "role": "admin"});
        let map = json!({"/staff/a": "a", "/staff/a/leads": admin("a"), "corp": {"organization": "b"}, "corp/leads": admin("b")});
        let mapping =
            ClaimMapping { organization_map: serde_json::from_value(map).unwrap(), ..mapping() };
        for (groups, organizations, admin_of) in [
            (json!(["/staff/a", "b"]), "a", ""),
            (json!(["/staff/a/leads", "corp"]), "a,b", "a"),
            (json!({"corp": {"groups": ["/leads"]}}), "b,b", "b"),
            (
                json!({"corp": {"groups": ["/other/leads"]}, "co": {"groups": ["rp/leads"]}}),
                "b",
                "",
            ),
            (json!({"other": {"groups": ["/staff/a/leads"]}}), "", ""),
        ] {
            let claims = read(&mapping, json!({"groups": groups})).unwrap().claims;
            let found = [claims.organizations.join(","), claims.admin_of.join(",")];
            assert_eq!(found, [organizations, admin_of], "{groups}");
        }
    }

    #[test]
    fn a_token_that_cannot_say_who_belongs_where_is_refused_with_the_cause() {
        for (claims, cause) in [
            (json!({"groups": {}}), "lacks the claim groups"),
            (json!({"_claim_names": {"groups": "src1"}}), "too long"),
            (json!({"hasgroups": true}), "too long"),
            (json!({"groups": "a", "_claim_names": {"roles": "src1"}}), "claim roles, because"),
            (json!({"groups": "a", "typ": "Refresh"}), "neither an access token"),
            (json!({"groups": "a", "events": {LOGOUT_EVENT: {}}}), "neither an access token"),
        ] {
            assert!(read(&mapping(), claims).unwrap_err().contains(cause), "{cause}");
        }
    }
}
