//! The collapser, tested from outside.

mod allocations;
mod bodies;
mod calls;
mod corpus;
mod damage;
mod framing;
mod items;
mod limits;
mod rules;
mod support;
