//! Parses the markup that a server left in a model's text into reasoning and tool calls.
//!
//! A [`Turn`] is pushed the text of one choice, and gives the [`Piece`]s that it stands for. A transcoder
//! passes those on as they come. A finished result takes them only if all of the text has parsed.

mod families;
mod finished;
mod harmony;
mod piece;
mod rules;
mod sighting;
mod turn;

pub(crate) use self::finished::parse_leaked_markup;
#[cfg(feature = "encode")]
pub(crate) use self::piece::{Piece, Setting};
pub(crate) use self::rules::Rules;
#[cfg(feature = "encode")]
pub(crate) use self::turn::Turn;
