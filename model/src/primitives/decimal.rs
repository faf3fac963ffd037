//! Prices and budgets, which are exact to a millionth.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MILLION: f64 = 1e6;
/// Up to here, a float holds every millionth exactly enough to give it back.
const MAX: f64 = 1e9;

/// A number from 0 to a billion, with at most six decimals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "f64", into = "f64")]
#[schema(value_type = f64, minimum = 0, maximum = 1_000_000_000)]
pub struct Decimal(u64);

impl Decimal {
    pub fn is_zero(&self) -> bool {
        self.0 == 0
    }
}

impl TryFrom<f64> for Decimal {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let rounded = Self((number * MILLION).round() as u64);
        if !(0.0..=MAX).contains(&number) {
            Err(format!("is {number:?}; it must be 0 to {MAX}"))
        } else if f64::from(rounded) != number {
            Err(format!("is {number:?}; it must have at most six decimals"))
        } else {
            Ok(rounded)
        }
    }
}

impl From<Decimal> for f64 {
    fn from(decimal: Decimal) -> Self {
        decimal.0 as f64 / MILLION
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f64::from(*self).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::Decimal;

    #[test]
    fn a_number_is_kept_exactly_or_refused() {
        for text in ["0", "2.5", "0.004237", "0.000001", "999999999.999999", "1000000000"] {
            assert_eq!(serde_json::from_str::<Decimal>(text).unwrap().to_string(), text);
        }
        for number in [-1.0, 0.0000001, 1e9 + 1.0, f64::NAN, f64::INFINITY] {
            assert!(Decimal::try_from(number).is_err(), "{number}");
        }
    }
}
