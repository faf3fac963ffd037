//! The validated values that everything else is built from: ids, quantities and text.

pub mod decimal;
pub mod id;
pub mod quantity;
pub mod text;
