//! An amount of any resource, for quota arithmetic.

use std::{
    fmt,
    iter::Sum,
    marker::PhantomData,
    ops::{Add, AddAssign, Mul, Neg, Sub},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::primitives::quantity::{Cpu, Memory, Quantity, QuantityVisitor};

/// An amount in thousandths of a core, byte or device. Inputs have at most 64 bits, so their sums
/// and their products with a pod count fit in 128 bits. A negative amount means that usage exceeds
/// quota.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Amount(i128);

impl Amount {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1_000);
    /// The largest amount that can be parsed back after it is stored.
    pub const MAX_VALUE: Self = Self(<Self as Quantity>::MAX as i128);

    /// Stands in for an unlimited quota in sums. No install can use this much: it is the memory of
    /// eight million pods of the largest size.
    const INEXHAUSTIBLE: Self = Self(Self::MAX_VALUE.0 << 20);

    pub const fn whole(units: u64) -> Self {
        Self(units as i128 * 1_000)
    }

    /// Returns how far the amount exceeds `limit`, or zero.
    pub fn above(self, limit: Self) -> Self {
        (self - limit).max(Self::ZERO)
    }

    pub fn is_whole(self) -> bool {
        self.0 % 1_000 == 0
    }

    /// Returns how many times `part` fits in the amount, or `None` if `part` is zero.
    pub fn holds(self, part: Self) -> Option<u32> {
        Some(self.0.max(0).checked_div(part.0)?.try_into().unwrap_or(u32::MAX))
    }

    /// Multiplies by `factor`, rounding down.
    pub fn times(self, factor: Self) -> Self {
        Self(self.0.saturating_mul(factor.0) / 1_000)
    }

    /// Converts to another quantity, rounding down and saturating at that quantity's maximum.
    pub fn to<Q: Quantity>(self) -> Q {
        let units = self.0.max(0).unsigned_abs().saturating_mul(Q::SCALE) / 1_000;
        Q::from_units(u64::try_from(units).unwrap_or(u64::MAX).min(Q::MAX))
    }

    pub fn thousandths(self) -> u128 {
        self.0.unsigned_abs()
    }

    /// Converts to a float for display. Decisions must use the exact amount.
    pub fn as_f64(self) -> f64 {
        self.0 as f64 / 1_000.0
    }
}

impl Quantity for Amount {
    const SCALE: u128 = 1_000;
    const MAX: u64 = (1 << 53) * 1_000;
    const EXPECTED: &str = r#"a quantity that is not negative, such as 8, "500m" or "64Gi""#;

    fn from_units(units: u64) -> Self {
        Self(units.into())
    }
}

impl From<Cpu> for Amount {
    fn from(cpu: Cpu) -> Self {
        Self(cpu.millicores().into())
    }
}

impl From<Memory> for Amount {
    fn from(memory: Memory) -> Self {
        Self::whole(memory.bytes())
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Neg for Amount {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Mul<u32> for Amount {
    type Output = Self;

    fn mul(self, pods: u32) -> Self {
        Self(self.0 * i128::from(pods))
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::ZERO, Add::add)
    }
}

/// Formats the exact amount in Kubernetes' notation. Amounts below a million get no unit, so that
/// 1,024 cores are not shown as `1Ki`.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (u64::try_from(self.0 / 1_000), self.0 % 1_000) {
            (Ok(whole @ 1_000_000..), 0) => Memory::from_bytes(whole).fmt(f),
            (_, 0) => (self.0 / 1_000).fmt(f),
            _ => write!(f, "{}m", self.0),
        }
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(QuantityVisitor(PhantomData))
    }
}

/// A quota, or a limit on one. Kueue has no word for "unlimited", so people write a huge number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum QuotaAmount {
    Limited(Amount),
    /// Any quantity from [`Amount::MAX_VALUE`] up.
    Unlimited,
}

impl QuotaAmount {
    pub fn limit(self) -> Option<Amount> {
        match self {
            Self::Limited(amount) => Some(amount),
            Self::Unlimited => None,
        }
    }

    /// Returns an amount that can be added up and lent.
    pub fn total(self) -> Amount {
        self.limit().unwrap_or(Amount::INEXHAUSTIBLE)
    }

    /// Returns the nearest amount that can be stored.
    pub fn capped(self) -> Amount {
        self.limit().unwrap_or(Amount::MAX_VALUE)
    }
}

impl Quantity for QuotaAmount {
    const SCALE: u128 = Amount::SCALE;
    const MAX: u64 = <Amount as Quantity>::MAX - 1;
    const EXPECTED: &str = Amount::EXPECTED;
    const ABOVE_MAX: Option<Self> = Some(Self::Unlimited);

    fn from_units(units: u64) -> Self {
        Self::Limited(Amount::from_units(units))
    }
}

impl fmt::Display for QuotaAmount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limited(amount) => amount.fmt(f),
            Self::Unlimited => f.write_str("unlimited"),
        }
    }
}

impl Serialize for QuotaAmount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Limited(amount) => amount.serialize(serializer),
            // This is `MAX_VALUE`, in the shortest form that Kueue also reads.
            Self::Unlimited => serializer.serialize_str("8Pi"),
        }
    }
}

impl<'de> Deserialize<'de> for QuotaAmount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(QuantityVisitor(PhantomData))
    }
}
