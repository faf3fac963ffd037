//! What an admin maps a claim's value to.

use std::fmt;

use berth_model::{identity::Role, primitives::text::Name};
use serde::{
    Deserialize, Deserializer,
    de::{self, IntoDeserializer, MapAccess, value::MapAccessDeserializer},
};

/// An organization's name or id, and a role in it. A setting may give the organization alone, for a member.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Membership {
    pub organization: Name,
    pub role: Role,
}

// An untagged enum would not say what is wrong with a misspelt field or role.
impl<'de> Deserialize<'de> for Membership {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Visitor)
    }
}

struct Visitor;

impl<'de> de::Visitor<'de> for Visitor {
    type Value = Membership;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an organization's name, or an object with organization and role")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Membership, E> {
        let organization = Name::deserialize(IntoDeserializer::<E>::into_deserializer(text))?;
        Ok(Membership { organization, role: Role::Member })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Membership, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Fields {
            organization: Name,
            #[serde(default)]
            role: Role,
        }
        let Fields { organization, role } = Fields::deserialize(MapAccessDeserializer::new(map))?;
        Ok(Membership { organization, role })
    }
}
