//! Parses the markup in a text while it arrives, and passes on the blocks that it stands for.

mod blocks;
mod harmony;
mod turn;

use markup_lexer::Options;
use stream_collapse::{Delta, Field, Kind, Scope, Stop};

use self::turn::Turn;
use crate::encode::Live;

/// Which markup is parsed.
#[derive(Debug)]
pub(super) struct Parsers {
    pub harmony: bool,
    /// For the other families, if they are.
    pub options: Option<Options>,
}

/// One turn for each choice, of which a collapser allows only so many.
#[derive(Debug, Default)]
pub(super) struct LiveMarkup(Vec<Turn>);

impl LiveMarkup {
    #[inline(never)]
    pub fn take(&mut self, mut delta: Delta<'_>, parsers: &Parsers, out: &mut Live) {
        match &mut delta {
            Delta::Append { choice, field: Field::Text, text, .. } => {
                return self.turn(*choice, parsers).push(text, parsers, out);
            }
            Delta::Start { choice, kind: Kind::Text, .. } => {
                return self.turn(*choice, parsers).blocks.skip();
            }
            Delta::Start { choice, block, kind, .. } => {
                let turn = self.turn(*choice, parsers);
                if *kind == Kind::ToolCall {
                    turn.stop_reading_calls(parsers, out);
                }
                *block = turn.blocks.pass(out);
            }
            Delta::End { choice, block } => match self.turn(*choice, parsers).blocks.ending(*block)
            {
                Some(ours) => *block = ours,
                None => return,
            },
            Delta::Append { choice, block, field, text } => {
                let turn = self.turn(*choice, parsers);
                if *field == Field::Reasoning && parsers.options.is_some() {
                    turn.note_reasoning(text);
                }
                *block = turn.blocks.ours(*block, out);
            }
            Delta::Replace { choice, block, .. }
            | Delta::Attach { to: Scope::Block { choice, block }, .. } => {
                *block = self.turn(*choice, parsers).blocks.ours(*block, out);
            }
            Delta::Finish { choice, stop, .. } => {
                self.turn(*choice, parsers).stop = Some::<Stop>(*stop)
            }
            _ => {}
        }
        out.take(delta);
    }

    /// The block that a token goes to as it is, if no parser needs to see it.
    #[inline(always)]
    pub fn plain_block(&self, choice: u64, field: Field, text: &[u8]) -> Option<usize> {
        let turn =
            self.0.first().filter(|it| it.blocks.choice == choice && field == Field::Text)?;
        turn.blocks.open_text().filter(|_| turn.passes(text))
    }

    /// Ends the parsing of each choice. Any later text passes as it is.
    pub fn finish(&mut self, is_complete: bool, parsers: &Parsers, out: &mut Live) {
        self.0.iter_mut().for_each(|turn| turn.finish(is_complete, parsers, out));
    }

    #[inline(always)]
    fn turn(&mut self, choice: u64, parsers: &Parsers) -> &mut Turn {
        if self.0.first().is_some_and(|first| first.blocks.choice == choice) {
            return &mut self.0[0];
        }
        self.find_turn(choice, parsers)
    }

    #[inline(never)]
    fn find_turn(&mut self, choice: u64, parsers: &Parsers) -> &mut Turn {
        let position = self.0.iter().position(|turn| turn.blocks.choice == choice);
        let position = position.unwrap_or_else(|| {
            self.0.push(Turn::new(choice, parsers));
            self.0.len() - 1
        });
        &mut self.0[position]
    }
}
