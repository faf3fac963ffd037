//! The calls that begin, cancel and read replacements. The reconciler takes the steps in between.

mod begin;
mod candidate;
mod promote;
mod read;
mod rollback;

pub use self::begin::ReplacementRequest;
use crate::Error;

const NOT_FOUND: Error = Error::NotFound("active replacement");
