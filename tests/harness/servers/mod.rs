//! Starting Berth, and the servers that it talks to.

mod browsers;
mod database;
mod install;
mod mock_server;
mod oidc;
mod postgres;
mod process;
mod relay;
mod token_registry;

pub use self::{
    browsers::*, database::*, install::*, mock_server::*, oidc::*, postgres::*, process::*,
    relay::*, token_registry::*,
};
