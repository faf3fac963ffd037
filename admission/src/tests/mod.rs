mod cases;
mod examples;
mod extensions;
mod nodes;
mod properties;
mod random;
mod rollouts;
mod world;
