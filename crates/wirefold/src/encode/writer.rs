//! What each dialect implements to write a stream, live or from a finished result.

use std::fmt::Debug;

use stream_collapse::{Block, Content, Json};

use super::adapted::Adapted;
use super::frames::{Frames, Quote};
use super::json::Text;
use super::template::Template;

/// Writes the events of one stream. All that it is given has been adapted to the dialect.
pub(crate) trait Writer: Debug + Send + Sync {
    /// Writes what comes before any content. In a live stream `head` has no blocks yet.
    fn start(&mut self, head: &Adapted, out: &mut Frames);

    /// Announces a choice of a live stream, unless that is done.
    fn choose(&mut self, _choice: u64, _out: &mut Frames) {}

    /// Starts a block. If its text can go out in pieces, gives the frame for each of them.
    fn open(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames) -> Option<Template>;

    /// Writes the first piece of a block's text, if that has more than the frame for the others.
    fn write_first(&mut self, _: Spot<'_>, _: &Block, _piece: &str, _: &mut Frames) -> bool {
        false
    }

    /// Takes back the open block with this number, if the dialect has a way to.
    fn withdraw(&mut self, _number: usize, _: &mut Frames) -> bool {
        false
    }

    /// Writes all of a block that was not in its pieces, and ends it.
    fn close(&mut self, spot: Spot<'_>, block: &Block, out: &mut Frames);

    /// Writes the ending or the error. A stream that is only an error has had no start.
    fn end(&mut self, adapted: &Adapted, out: &mut Frames);

    /// Writes a keep-alive.
    fn keep_alive(&mut self, out: &mut Frames) {
        out.filler();
    }

    /// Whether that frame is an event, which must not come before the start.
    fn keeps_alive_with_event(&self) -> bool {
        false
    }

    /// Whether its clients take an error that has no start before it.
    fn can_fail_unstarted(&self) -> bool {
        true
    }
}

/// Where a block is in the output.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot<'a> {
    pub choice: u64,
    /// Counts the blocks that the choice has opened before it.
    pub number: usize,
    /// Whether all of its text is there already.
    pub is_final: bool,
    /// Whether the stream broke off in this block, so that a client must not take it for complete.
    pub breaks_off: bool,
    /// The choice's log probabilities so far.
    pub logprobs: &'a [Json],
    /// Where its text is, if the block holds only a stand-in for that.
    pub quote: Option<&'a Quote>,
}

impl Spot<'_> {
    /// All the text of the block that went out in pieces, as JSON.
    pub fn whole_text(&self, block: &Block) -> Text {
        self.quote.map_or_else(|| Text::or_null(streamed(block)), Quote::to_text)
    }
}

/// Writes a finished result.
pub(crate) fn write_all(adapted: &Adapted, writer: &mut dyn Writer, out: &mut Frames) {
    if !adapted.never_started() {
        writer.start(adapted, out);
    }
    for choice in &adapted.choices {
        for (number, block) in choice.blocks.iter().enumerate() {
            let (breaks_off, logprobs) = (adapted.breaks_off_in(number), &choice.logprobs[..]);
            let spot = Spot {
                choice: choice.index,
                number,
                is_final: true,
                breaks_off,
                logprobs,
                quote: None,
            };
            write_block(spot, block, writer, out);
        }
    }
    writer.end(adapted, out);
    if adapted.ends_inside_frame() {
        out.cut();
    }
}

pub(super) fn write_block(
    spot: Spot<'_>,
    block: &Block,
    writer: &mut dyn Writer,
    out: &mut Frames,
) {
    if let Some(template) = writer.open(spot, block, out) {
        let mut pieces = out.pieces(streamed(block)).peekable();
        pieces.next_if(|first| writer.write_first(spot, block, first, out));
        pieces.for_each(|piece| out.fill(&template, piece.as_bytes()));
    }
    writer.close(spot, block, out);
}

/// The text of a block that goes out in pieces.
pub(crate) fn streamed(block: &Block) -> &str {
    match &block.content {
        Content::Text { text, .. } | Content::Reasoning { text } | Content::Refusal { text } => {
            text
        }
        Content::ToolCall { arguments, .. } => arguments,
        _ => "",
    }
}

pub(crate) fn citations(block: &Block) -> &[Json] {
    if let Content::Text { citations, .. } = &block.content { citations } else { &[] }
}
