//! Real Cargo builds of new crates outside the checkout.

mod cache;
mod corpus;
mod dependency;
mod environments;
mod errors;
mod examples;
mod hlsl;
mod hot_reload;
mod libraries;
mod limits;
mod packages;
mod project;
mod rebuilds;
mod settings;
mod sharing;
mod targets;
mod text;
mod variants;
