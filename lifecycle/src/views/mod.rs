//! The state as others read it. Nothing here changes it.

mod notices;
mod reconciler;
mod routing;
mod scheduler;
mod service;

pub use self::{reconciler::*, routing::*, scheduler::*};
