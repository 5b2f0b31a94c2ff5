//! `collapse` and `inspect`, run as a user runs them.

mod collapse;
mod inspect;
mod readme;
mod saved;
mod support;
