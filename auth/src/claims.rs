//! From a token's claims to a person, their organization and their role.

use berth_model::{
    identity::{Role, SignIn},
    text::Name,
};
use chrono::DateTime;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct ClaimMapping {
    pub username: String,
    pub organization: String,
    pub roles: String,
    /// The value among `roles` that makes an organization's admin.
    pub admin_role: String,
    /// Without one, no token makes a platform admin.
    pub platform_admin_role: Option<String>,
}

impl ClaimMapping {
    /// The error completes "The token is refused: ".
    pub(crate) fn read(&self, claims: &Value) -> Result<SignIn, String> {
        let names = |claim: &str| -> Vec<Name> {
            let storable = texts(claims, claim).into_iter().filter(|text| !text.contains('\0'));
            storable.filter_map(|text| text.to_owned().try_into().ok()).collect()
        };
        let lacks = |claim: &str| format!("it lacks the claim {claim}");
        let subject = names("sub").pop().ok_or_else(|| lacks("sub"))?;
        let organizations = names(&self.organization);
        if organizations.is_empty() {
            return Err(lacks(&self.organization));
        }
        let roles = texts(claims, &self.roles);
        let has = |role: &String| roles.contains(&role.as_str());
        let time = |claim| DateTime::from_timestamp(claims.get(claim)?.as_f64()? as i64, 0);
        Ok(SignIn {
            issuer: names("iss").pop().ok_or_else(|| lacks("iss"))?,
            username: names(&self.username).pop().unwrap_or_else(|| subject.clone()),
            subject,
            organizations,
            role: if has(&self.admin_role) { Role::Admin } else { Role::Member },
            is_platform_admin: self.platform_admin_role.as_ref().is_some_and(has),
            issued_at: time("iat"),
            expires_at: time("exp").ok_or_else(|| lacks("exp"))?,
        })
    }
}

/// A claim's text, or the texts in its list. Dots lead into objects, unless a claim has that very name.
pub(crate) fn texts<'a>(claims: &'a Value, name: &str) -> Vec<&'a str> {
    let nested = || name.split('.').try_fold(claims, |object, part| object.get(part));
    match claims.get(name).or_else(nested) {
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

    #[test]
    fn only_the_named_roles_give_more_than_a_member_has() {
        for (roles, platform_admin_role, expected) in [
            (json!(null), Some("root"), (Role::Member, false)),
            (json!(["administrator", "Admin"]), Some("root"), (Role::Member, false)),
            (json!("admin"), Some("root"), (Role::Admin, false)),
            (json!(["root"]), Some("root"), (Role::Member, true)),
            (json!(["root", "admin", ""]), None, (Role::Admin, false)),
        ] {
            let mapping = ClaimMapping {
                username: "email".into(),
                organization: "org".into(),
                roles: "roles".into(),
                admin_role: "admin".into(),
                platform_admin_role: platform_admin_role.map(Into::into),
            };
            let claims = json!({"iss": "i", "sub": "s", "exp": 1, "org": "o", "roles": roles});
            let person = mapping.read(&claims).unwrap();
            assert_eq!((person.role, person.is_platform_admin), expected, "{roles}");
            assert_eq!(person.username.as_str(), "s");
        }
    }
}
