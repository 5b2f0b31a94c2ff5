use crate::draft::Draft;
use crate::{
    Attachment, Choice, Delta, DroppedSample, Field, Fields, Json, Metadata, Response, Scope,
};

/// Folds [`Delta`]s into a [`Response`].
///
/// A delta for a block that was never started is counted as a dropped chunk.
#[derive(Debug, Default)]
pub struct Fold {
    /// Everything but the choices.
    response: Response,
    /// Sorted by index.
    choices: Vec<OpenChoice>,
    skips_content: bool,
}

#[derive(Debug)]
struct OpenChoice {
    /// Everything but the blocks.
    choice: Choice,
    blocks: Vec<Draft>,
}

impl Fold {
    /// A fold that keeps everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// A fold that keeps no content, so that its memory does not grow with the text.
    ///
    /// Its only blocks are tool calls, with empty arguments, and its only extras are scalars.
    pub fn metadata_only() -> Self {
        Self { skips_content: true, ..Self::default() }
    }

    /// Applies one delta.
    pub fn push(&mut self, delta: Delta<'_>) {
        if self.apply(delta).is_none() {
            self.drop_stray();
        }
    }

    /// The same as a [`Delta::Append`] of text, reasoning, a refusal or arguments, for a decoder that
    /// has checked that `text` is UTF-8 and so need not prove it again for every token.
    #[inline(always)]
    pub fn push_utf8(&mut self, choice: u64, block: usize, text: &[u8]) {
        if !self.skips_content {
            match self.block(choice, block) {
                Some(draft) => draft.body.extend_from_slice(text),
                None => self.drop_stray(),
            }
        }
    }

    /// The text, reasoning, refusal, arguments or raw JSON of a block so far, if content is kept.
    pub fn body(&self, choice: u64, block: usize) -> Option<&[u8]> {
        let draft = self.choices[self.position(choice).ok()?].blocks.get(block)?;
        (!self.skips_content).then(|| draft.body())
    }

    /// The extras so far of a response, choice or block.
    pub fn extra(&self, scope: Scope) -> Option<&Fields> {
        let open = |choice| Some(&self.choices[self.position(choice).ok()?]);
        match scope {
            Scope::Response => Some(&self.response.extra),
            Scope::Choice(choice) => Some(&open(choice)?.choice.extra),
            Scope::Block { choice, block } => Some(&open(choice)?.blocks.get(block)?.extra),
        }
    }

    /// Ends the fold.
    pub fn finish(self) -> Response {
        let Self { mut response, choices, skips_content } = self;
        let finish = |OpenChoice { mut choice, blocks }| {
            choice.blocks = blocks.into_iter().filter_map(|b| b.finish(!skips_content)).collect();
            let has_calls = choice.tool_calls().next().is_some();
            choice.stop = choice.stop.map(|stop| stop.given_calls(has_calls));
            choice
        };
        response.choices = choices.into_iter().map(finish).collect();
        if skips_content {
            let extras = response.choices.iter_mut().map(|choice| &mut choice.extra);
            for extra in extras.chain([&mut response.extra]) {
                extra.retain(|_, value| !value.as_sent().starts_with(['{', '[']));
            }
        }
        response
    }

    #[cold]
    fn drop_stray(&mut self) {
        self.push(Delta::Dropped {
            reason: "a delta names a block that is out of order",
            offset: 0,
            sample: "",
        });
    }

    /// Gives nothing if the delta has nowhere to go.
    fn apply(&mut self, delta: Delta<'_>) -> Option<()> {
        let (response, keeps_content) = (&mut self.response, !self.skips_content);
        match delta {
            Delta::Start { choice, block, kind, id, name } => {
                let blocks = &mut self.open(choice).blocks;
                (block == blocks.len()).then(|| blocks.push(Draft::new(kind, id, name)))?;
            }
            Delta::Append { choice, block, field, text } => {
                let draft = self.block(choice, block)?;
                if keeps_content {
                    draft.append(field, text);
                }
            }
            Delta::Replace { choice, block, field, text } => {
                let draft = self.block(choice, block)?;
                if keeps_content || matches!(field, Field::Name | Field::Id | Field::Kind) {
                    draft.replace(field, text);
                }
            }
            Delta::Attach { to, attachment } => self.attach(to, attachment)?,
            Delta::End { choice, block } => _ = self.block(choice, block)?,
            Delta::Finish { choice, reason, stop } => {
                let choice = &mut self.open(choice).choice;
                (choice.finish_reason, choice.stop) = (Some(reason.to_owned()), Some(stop));
            }
            Delta::Usage(usage) => response.usage = Some(usage.clone()),
            Delta::Metadata(Metadata::Id(id)) => _ = response.id.get_or_insert_with(|| id.into()),
            Delta::Metadata(Metadata::Model(model)) => {
                response.model.get_or_insert_with(|| model.into());
            }
            Delta::Metadata(Metadata::Choice(choice)) => _ = self.open(choice),
            Delta::Error(error) => _ = response.error.get_or_insert_with(|| error.clone()),
            Delta::Dropped { reason, offset, sample } => {
                let sample =
                    || DroppedSample { reason: reason.into(), offset, sample: sample.into() };
                response.integrity.dropped_chunks += 1;
                response.integrity.first_dropped_sample.get_or_insert_with(sample);
            }
            Delta::Truncated(truncation) => {
                response.integrity.truncation.get_or_insert_with(|| truncation.clone());
            }
            Delta::EndMarkerMissing => response.integrity.end_marker_missing = true,
        }
        Some(())
    }

    fn attach(&mut self, to: Scope, attachment: Attachment<'_>) -> Option<()> {
        match (to, attachment) {
            (_, Attachment::Extra { key, json }) => {
                let extra = match to {
                    Scope::Response => &mut self.response.extra,
                    Scope::Choice(choice) => &mut self.open(choice).choice.extra,
                    Scope::Block { choice, block } => &mut self.block(choice, block)?.extra,
                };
                extra.set(key, json);
            }
            _ if self.skips_content => {}
            (Scope::Choice(choice) | Scope::Block { choice, .. }, Attachment::Logprobs(json)) => {
                self.open(choice).choice.logprobs.push(Json::new(json));
            }
            (Scope::Block { choice, block }, Attachment::Signature(piece)) => {
                self.block(choice, block)?.signature.get_or_insert_default().push_str(piece);
            }
            (Scope::Block { choice, block }, Attachment::Citation(json)) => {
                self.block(choice, block)?.citations.push(Json::new(json));
            }
            _ => return None,
        }
        Some(())
    }

    fn open(&mut self, index: u64) -> &mut OpenChoice {
        let position = self.position(index).unwrap_or_else(|position| {
            let choice = Choice { index, ..Choice::default() };
            // Nearly every response has one choice.
            self.choices.reserve_exact(usize::from(self.choices.is_empty()));
            self.choices.insert(position, OpenChoice { choice, blocks: Vec::new() });
            position
        });
        &mut self.choices[position]
    }

    #[inline(always)]
    fn block(&mut self, choice: u64, block: usize) -> Option<&mut Draft> {
        let position = self.position(choice).ok()?;
        self.choices.get_mut(position)?.blocks.get_mut(block)
    }

    #[inline(always)]
    fn position(&self, index: u64) -> Result<usize, usize> {
        match self.choices.get(index as usize) {
            Some(open) if open.choice.index == index => Ok(index as usize),
            _ => self.search(index),
        }
    }

    #[cold]
    fn search(&self, index: u64) -> Result<usize, usize> {
        self.choices.binary_search_by_key(&index, |open| open.choice.index)
    }
}
