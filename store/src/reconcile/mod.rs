mod goal;
mod report;

pub use self::{
    goal::{DeploymentState, Goal, ProtonState, Wanted},
    report::{Observation, Report},
};
