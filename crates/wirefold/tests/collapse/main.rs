//! The collapser, tested from outside.

mod allocations;
mod bodies;
mod by_turns;
mod calls;
mod corpus;
mod damage;
mod damaged;
mod endings;
mod evidence;
mod frames;
mod framing;
mod items;
mod limits;
mod mutations;
mod oracle;
mod rules;
mod runs;
mod sharing;
mod support;
