//! Calling Berth as a user does, and the bodies to send.

mod builds;
mod client;
mod queues;
mod records;
mod replacements;
mod scaling;
mod specs;
mod streams;
mod terminal;
mod uploads;

pub use self::{
    builds::*, client::*, queues::*, replacements::*, scaling::*, specs::*, streams::*,
    terminal::*, uploads::*,
};
