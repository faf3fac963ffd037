//! Exact amounts of CPU and memory. Both are integers, and bounded when they are read.

use std::{fmt, marker::PhantomData};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use utoipa::ToSchema;

use crate::{admission::queueing::Amount, primitives::text::Quoted};

/// CPU cores, with a precision of 0.001. On input it may also be a string, such as `"500m"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, ToSchema)]
#[schema(value_type = f64, minimum = 0, examples(0.5))]
pub struct Cpu(u64);

/// A number of bytes. On input it may also be a string with a unit, such as `"512MB"` (powers of
/// 1,000) or `"512Mi"` (powers of 1,024).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[schema(examples(512_000_000))]
pub struct Memory(u64);

/// The ratio of a container's limit to its request, from 1 to 1,000 with a precision of 0.001.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ToSchema)]
#[schema(value_type = f64, examples(1.5))]
pub struct BurstFactor(u64);

impl BurstFactor {
    pub fn of(self, request: Amount) -> Amount {
        request.times(Amount::from_units(self.0))
    }
}

impl Cpu {
    pub const fn from_millicores(millicores: u64) -> Self {
        Self(millicores)
    }

    pub const fn millicores(self) -> u64 {
        self.0
    }
}

impl Memory {
    pub const fn from_bytes(bytes: u64) -> Self {
        Self(bytes)
    }

    pub const fn from_mebibytes(mebibytes: u32) -> Self {
        Self((mebibytes as u64) << 20)
    }

    pub const fn bytes(self) -> u64 {
        self.0
    }
}

/// An amount that is a whole number of some smallest unit.
pub trait Quantity: Sized {
    /// How many of the smallest unit make up an amount of `1`.
    const SCALE: u128;
    /// The largest accepted value. It is far above any real node, and low enough that Berth's sums
    /// and products cannot overflow.
    const MAX: u64;
    const EXPECTED: &str;
    /// What a value above `MAX` is read as. By default it is refused.
    const ABOVE_MAX: Option<Self> = None;

    fn from_units(units: u64) -> Self;

    /// Reads a Kubernetes quantity, rounding up as Kubernetes does. `B`, `KB`, `MiB`... work too.
    fn parse(text: &str) -> Result<Self, String> {
        let refuse = |cause: &str| format!("is {}; {cause}", Quoted(text));
        let (numerator, denominator) =
            ratio(text.trim()).ok_or_else(|| refuse(&format!("it must be {}", Self::EXPECTED)))?;
        numerator
            .checked_mul(Self::SCALE)
            .and_then(|scaled| u64::try_from(scaled.div_ceil(denominator)).ok())
            .filter(|units| *units <= Self::MAX)
            .map(Self::from_units)
            .or(Self::ABOVE_MAX)
            .ok_or_else(|| {
                refuse(&format!("the maximum is {}", u128::from(Self::MAX) / Self::SCALE))
            })
    }
}

impl Quantity for Cpu {
    const SCALE: u128 = 1_000;
    const MAX: u64 = 100_000_000;
    const EXPECTED: &str = r#"a number of cores that is not negative, such as 0.5 or "500m""#;

    fn from_units(units: u64) -> Self {
        Self(units)
    }
}

impl Quantity for Memory {
    const SCALE: u128 = 1;
    const MAX: u64 = 1 << 50;
    const EXPECTED: &str =
        r#"a number of bytes that is not negative, or text such as "512MB" or "2Gi""#;

    fn from_units(units: u64) -> Self {
        Self(units)
    }
}

impl Quantity for BurstFactor {
    const SCALE: u128 = 1_000;
    const MAX: u64 = 1_000_000;
    const EXPECTED: &str = "a number from 1 to 1000, such as 1.5";

    fn from_units(units: u64) -> Self {
        Self(units)
    }
}

/// Parses a decimal number with a unit into a numerator and a denominator. A numerator that is too
/// large saturates.
fn ratio(text: &str) -> Option<(u128, u128)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, unit) = text.split_at(end);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let tenths = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    let (multiplier, divisor) = unit_ratio(unit.trim_start())?;
    Some((digits.saturating_mul(multiplier), tenths.checked_mul(divisor)?))
}

fn unit_ratio(unit: &str) -> Option<(u128, u128)> {
    if unit == "m" {
        return Some((1, 1_000));
    }
    if let Some(exponent) = unit.strip_prefix(['e', 'E']).and_then(|power| power.parse::<i8>().ok())
    {
        let power = 10u128.checked_pow(exponent.unsigned_abs().into())?;
        return Some(if exponent < 0 { (1, power) } else { (power, 1) });
    }
    let unit = unit.to_ascii_uppercase();
    let unit = unit.strip_suffix('B').unwrap_or(&unit);
    let (prefix, base) = match unit.strip_suffix('I') {
        Some(prefix) if !prefix.is_empty() => (prefix, 1_024u128),
        _ => (unit, 1_000),
    };
    let power = (0..).zip(["", "K", "M", "G", "T", "P", "E"]).find(|(_, name)| *name == prefix)?.0;
    Some((base.pow(power), 1))
}

pub(crate) struct QuantityVisitor<Q>(pub PhantomData<Q>);

impl<Q: Quantity> de::Visitor<'_> for QuantityVisitor<Q> {
    type Value = Q;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(Q::EXPECTED)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Q, E> {
        self.visit_str(&number.to_string())
    }

    /// Rounds to six decimal places to drop floating-point noise, so `0.1 + 0.2` cores is 300m and
    /// not 301m.
    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Q, E> {
        self.visit_str(format!("{number:.6}").trim_end_matches('0').trim_end_matches('.'))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Q, E> {
        Q::parse(text).map_err(E::custom)
    }
}

impl<'de> Deserialize<'de> for Cpu {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(QuantityVisitor(PhantomData))
    }
}

impl<'de> Deserialize<'de> for Memory {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(QuantityVisitor(PhantomData))
    }
}

impl<'de> Deserialize<'de> for BurstFactor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.deserialize_any(QuantityVisitor(PhantomData))? {
            factor @ Self(..1_000) => {
                Err(de::Error::custom(format!("is {factor}; it must be {}", Self::EXPECTED)))
            }
            factor => Ok(factor),
        }
    }
}

fn serialize_thousandths<S: Serializer>(
    thousandths: u64,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match thousandths % 1_000 {
        0 => serializer.serialize_u64(thousandths / 1_000),
        _ => serializer.serialize_f64(thousandths as f64 / 1_000.0),
    }
}

impl Serialize for Cpu {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_thousandths(self.0, serializer)
    }
}

impl Serialize for BurstFactor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_thousandths(self.0, serializer)
    }
}

impl fmt::Display for BurstFactor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Formats the exact amount in Kubernetes' notation.
impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 % 1_000 {
            0 => write!(f, "{}", self.0 / 1_000),
            _ => write!(f, "{}m", self.0),
        }
    }
}

/// Formats the exact amount in Kubernetes' notation.
impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [
            (1 << 30, "Gi"),
            (1_000_000_000, "G"),
            (1 << 20, "Mi"),
            (1_000_000, "M"),
            (1 << 10, "Ki"),
        ];
        let fitting =
            units.into_iter().find(|(size, _)| self.0 > 0 && self.0.is_multiple_of(*size));
        let (size, unit) = fitting.unwrap_or((1, ""));
        write!(f, "{}{unit}", self.0 / size)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::{from_value, json, to_value};

    use super::*;

    #[test]
    fn memory_means_what_it_says() {
        let cases = [
            (json!("512MB"), 512_000_000),
            (json!("512 mb"), 512_000_000),
            (json!("512M"), 512_000_000),
            (json!("512Mi"), 512 << 20),
            (json!("512MiB"), 512 << 20),
            (json!("0.5Gi"), 512 << 20),
            (json!("1TB"), 1_000_000_000_000),
            (json!("100B"), 100),
            (json!("12e6"), 12_000_000),
            (json!(1_024), 1_024),
            (json!(5e8), 500_000_000),
        ];
        for (input, bytes) in cases {
            assert_eq!(from_value::<Memory>(input.clone()).unwrap(), Memory(bytes), "{input}");
        }
    }

    #[test]
    fn cpu_means_what_it_says() {
        let cases = [
            (json!(2), 2_000),
            (json!(10.0), 10_000),
            (json!(0.05), 50),
            (json!(0.1 + 0.2), 300),
            (json!(0.0001), 1),
            (json!(0.0), 0),
            (json!("500m"), 500),
            (json!("0.5"), 500),
        ];
        for (input, millicores) in cases {
            assert_eq!(from_value::<Cpu>(input.clone()).unwrap(), Cpu(millicores), "{input}");
        }
    }

    #[test]
    fn nonsense_negatives_and_overflow_are_refused() {
        let texts = ["", "Gi", "-1", "1.2.3", "1i", "1XB", "1E", "NaN", "1e100", &"9".repeat(60)];
        let inputs = texts.map(|text| json!(text)).into_iter();
        for input in
            inputs.chain([json!(-1), json!(-0.5), json!(1e300), json!(u64::MAX), json!(true)])
        {
            assert!(from_value::<Cpu>(input.clone()).is_err(), "cpu {input}");
            assert!(from_value::<Memory>(input.clone()).is_err(), "memory {input}");
        }
    }

    #[test]
    fn a_fuzzed_quantity_is_refused_or_reads_back_the_same() {
        fn is_read<Q: Serialize + serde::de::DeserializeOwned + PartialEq + fmt::Debug>(
            text: &str,
        ) -> bool {
            let read = from_value::<Q>(json!(text));
            read.is_ok_and(|read| {
                assert_eq!(from_value::<Q>(json!(read)).unwrap(), read);
                true
            })
        }
        berth_fuzz::fuzz(&["500m", "0.5Gi", "512 MB", "12e6", "1.5", "8Ti", "3e-2"], |bytes| {
            let text = &String::from_utf8_lossy(bytes);
            is_read::<Cpu>(text)
                | is_read::<Memory>(text)
                | is_read::<BurstFactor>(text)
                | is_read::<crate::admission::queueing::Amount>(text)
        });
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn amounts_survive_json_and_kubernetes(millicores in 0..=Cpu::MAX, kib in 0..=Memory::MAX >> 10, shift in 0..=10) {
            let (cpu, memory) = (Cpu(millicores), Memory(kib << shift));
            prop_assert_eq!(from_value::<Cpu>(to_value(cpu)?)?, cpu);
            prop_assert_eq!(Cpu::parse(&cpu.to_string()), Ok(cpu));
            prop_assert_eq!(Memory::parse(&memory.to_string()), Ok(memory));
        }

        #[test]
        fn any_text_is_refused_or_bounded(digits in prop::collection::vec(0..10u8, 0..45), tail in prop::collection::vec(prop::sample::select(vec!['.', 'e', '-', '9', 'G', 'i', 'B', 'm', 'é']), 0..5)) {
            let text: String = digits.iter().map(|digit| char::from(b'0' + digit)).chain(tail).collect();
            prop_assert!(Memory::parse(&text).ok().is_none_or(|memory| memory.0 <= Memory::MAX));
        }
    }
}
