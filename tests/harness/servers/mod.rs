//! Starting Berth, and the servers that it talks to.

mod browsers;
mod database;
mod install;
mod minio;
mod mock_server;
mod oidc;
mod postgres;
mod private_ca;
mod process;
mod relay;
mod token_registry;

pub use self::{
    browsers::*, database::*, install::*, minio::*, mock_server::*, oidc::*, postgres::*,
    private_ca::*, process::*, relay::*, token_registry::*,
};
