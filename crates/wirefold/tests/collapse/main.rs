//! The collapser, tested from outside.

mod allocations;
mod bodies;
mod calls;
mod corpus;
mod damage;
mod frames;
mod framing;
mod items;
mod limits;
mod mutations;
mod oracle;
mod rules;
mod sharing;
mod support;
