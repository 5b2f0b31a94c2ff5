//! What the server will want back of the turn that it is writing.

use std::collections::{BTreeMap, BTreeSet};

use json_shape::Writer;
use wirefold::{Fields, Kind};
use wirefold_request::{Sealed, SealedKind, Target, seal};

pub(super) struct Turn {
    issuer: Target,
    blocks: BTreeMap<usize, Kept>,
    /// Those that no envelope has as they now are.
    unsealed: BTreeSet<usize>,
    /// The client will not send back the reasoning as it was, so the envelopes must.
    pub seals_text: bool,
    pub text_bytes: usize,
    pub calls: usize,
}

#[derive(Default)]
pub(super) struct Kept {
    pub kind: SealedKind,
    pub text: String,
    pub signature: String,
    pub id: Option<String>,
    pub extra: Fields,
    /// The length of an answer's text, which is not kept.
    pub len: usize,
    /// Where it stands in what the client gets.
    pub text_bytes: usize,
    calls: usize,
}

impl Turn {
    pub fn new(issuer: Target, seals_text: bool) -> Self {
        let (blocks, unsealed) = Default::default();
        Self { issuer, blocks, unsealed, seals_text, text_bytes: 0, calls: 0 }
    }

    pub fn start(&mut self, block: usize, kind: Kind, id: Option<&str>) {
        let kind = match kind {
            Kind::Reasoning => SealedKind::Reasoning,
            Kind::RedactedReasoning => SealedKind::Redacted,
            Kind::Text => SealedKind::Text,
            Kind::ToolCall => SealedKind::Call,
            _ => return,
        };
        self.calls += usize::from(kind == SealedKind::Call);
        let (id, text_bytes, calls) = (id.map(str::to_owned), self.text_bytes, self.calls);
        self.blocks.insert(block, Kept { kind, id, text_bytes, calls, ..Kept::default() });
        self.unsealed.insert(block);
    }

    pub fn get(&mut self, block: usize) -> Option<&mut Kept> {
        self.blocks.get_mut(&block)
    }

    /// Adds to a block's signature or encrypted data.
    pub fn sign(&mut self, block: usize, piece: &str) {
        let Some(kept) = self.blocks.get_mut(&block) else { return };
        kept.signature += piece;
        self.unsealed.insert(block);
        // A signature is for the exact text, and the text of a turn is sealed in full or not at all.
        if kept.kind == SealedKind::Reasoning && !std::mem::replace(&mut self.seals_text, true) {
            self.unsealed.extend(self.blocks.keys());
        }
    }

    pub fn forget(&mut self, block: usize) {
        self.blocks.remove(&block);
    }

    /// An envelope with what the earlier ones lack, if they lack anything.
    pub fn seal_news(&mut self) -> Option<String> {
        let news = std::mem::take(&mut self.unsealed);
        self.seal(news.iter().filter_map(|block| self.blocks.get_key_value(block)))
    }

    /// An envelope with all of the turn so far, if any of that is wanted back.
    pub fn seal_all(&self) -> Option<String> {
        self.seal(self.blocks.iter())
    }

    pub fn empty_envelope(&self) -> String {
        seal(self.issuer, &[])
    }

    fn seal<'a>(&self, blocks: impl Iterator<Item = (&'a usize, &'a Kept)>) -> Option<String> {
        let is_wanted = |it: &Kept| {
            !it.signature.is_empty() || self.seals_text && it.kind == SealedKind::Reasoning
        };
        let wanted: Vec<_> = blocks
            .filter(|it| is_wanted(it.1))
            .map(|(at, it)| (*at, it, json(&it.extra)))
            .collect();
        let sealed = wanted.iter().map(|(index, it, extra)| Sealed {
            kind: it.kind,
            index: *index,
            text_bytes: it.text_bytes,
            calls: it.calls,
            text: &it.text,
            signature: Some(&*it.signature).filter(|it| !it.is_empty()),
            id: it.id.as_deref(),
            extra: extra.as_deref(),
        });
        (!wanted.is_empty()).then(|| seal(self.issuer, &sealed.collect::<Vec<_>>()))
    }
}

fn json(fields: &Fields) -> Option<String> {
    let mut json = String::new();
    Writer::new(&mut json)
        .object(|out| fields.iter().for_each(|(key, it)| _ = out.key(key).raw(it.as_str())));
    (!fields.is_empty()).then_some(json)
}
