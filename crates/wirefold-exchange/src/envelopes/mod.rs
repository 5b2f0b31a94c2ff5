//! Takes the server's signatures and encrypted reasoning out of its answer, and puts them in envelopes
//! where the client will send them back.

mod turn;

use json_shape::quoted;
use wirefold::{Attachment, Delta, Dialect, Field, Kind, Onward, Scope};
use wirefold_request::{SealedKind, Target};

use self::turn::Turn;

pub(crate) struct Envelopes {
    turn: Turn,
    issuer: Target,
    client: Dialect,
    seed: u64,
    /// The reasoning that stays open until its envelope is known.
    reasoning: Option<usize>,
    /// A block with no content that stands before the latest call, in case that gets a signature.
    before_call: Option<usize>,
    /// The id of the latest text, once there is one.
    latest_text: Option<Option<String>>,
    has_finished: bool,
    /// Our own blocks are numbered from the top down.
    own_blocks: usize,
}

impl Envelopes {
    pub fn new(issuer: Target, client: Dialect, seed: u64) -> Self {
        // Gemini's clients drop thoughts, and a summary means nothing without its item's id.
        let turn = Turn::new(issuer, client == Dialect::Gemini || issuer == Target::Responses);
        let (reasoning, before_call, latest_text) = Default::default();
        Self {
            turn,
            issuer,
            client,
            seed,
            reasoning,
            before_call,
            latest_text,
            has_finished: false,
            own_blocks: 0,
        }
    }

    /// Only the first choice can be part of a next turn.
    pub fn take(&mut self, delta: Delta<'_>, onward: &mut Onward<'_>) {
        match delta {
            Delta::Start { choice: 0, block, kind, id, name } => {
                return self.start(block, kind, id, name, onward);
            }
            Delta::Append { choice: 0, block, field, text }
            | Delta::Replace { choice: 0, block, field, text } => {
                self.note(block, field, text, matches!(delta, Delta::Replace { .. }))
            }
            Delta::Attach { to: Scope::Block { choice: 0, block }, attachment } => match attachment
            {
                Attachment::Signature(piece) => return self.sign(block, piece, onward),
                Attachment::Extra { key, json } => {
                    self.turn.get(block).into_iter().for_each(|it| it.extra.set(key, json))
                }
                _ => {}
            },
            Delta::End { choice: 0, block }
                if self.reasoning == Some(block) && !self.has_finished =>
            {
                return;
            }
            Delta::End { choice: 0, .. } if self.has_finished => self.flush(onward),
            Delta::Finish { choice: 0, .. } => {
                self.has_finished = true;
                self.flush(onward);
            }
            // A client would take these for its own provider's.
            Delta::Start { kind: Kind::RedactedReasoning, .. }
            | Delta::Attach { attachment: Attachment::Signature(_), .. } => return,
            _ => {}
        }
        match delta {
            // A Responses client's reasoning has an id of ours.
            Delta::Replace { choice: 0, block, field: Field::Id, .. }
                if self.reasoning == Some(block) => {}
            _ => onward.send(delta),
        }
    }

    fn start(
        &mut self,
        block: usize,
        kind: Kind,
        id: Option<&str>,
        name: Option<&str>,
        onward: &mut Onward<'_>,
    ) {
        let is_first_text = kind == Kind::Text && self.latest_text.is_none();
        if kind == Kind::Text {
            let is_parted = self.issuer == Target::Responses && self.client != Dialect::Anthropic;
            let earlier = self.latest_text.replace(id.map(str::to_owned));
            // The writer puts a blank line between two messages that become one string.
            self.turn.text_bytes += 2 * usize::from(
                is_parted && earlier.is_some_and(|it| id.is_none() || it.as_deref() != id),
            );
        }
        // Encrypted reasoning goes into the envelope of the reasoning before it.
        if kind == Kind::RedactedReasoning {
            return self.turn.start(block, kind, id);
        } else if self.client != Dialect::Gemini {
            self.flush(onward);
        }
        if kind == Kind::ToolCall && self.client != Dialect::Gemini {
            self.before_call = Some(self.start_carrier(None, onward));
        }
        let own_id = (kind == Kind::Reasoning && self.client == Dialect::OpenAiResponses)
            .then(|| self.item_id(block));
        onward.send(Delta::Start { choice: 0, block, kind, id: own_id.as_deref().or(id), name });
        self.reasoning =
            (kind == Kind::Reasoning && self.client != Dialect::Gemini).then_some(block);

        // Gemini's clients keep the signature of a turn's first call, or else of its first text.
        let is_first = is_first_text || kind == Kind::ToolCall && self.turn.calls == 0;
        let news = (self.client == Dialect::Gemini && kind != Kind::Reasoning)
            .then(|| self.turn.seal_news())
            .flatten();
        let envelope = if is_first { self.turn.seal_all() } else { news };
        let is_needed = self.client == Dialect::Gemini && is_first && kind == Kind::ToolCall;
        self.turn.start(block, kind, id);
        if let Some(envelope) = envelope.or_else(|| is_needed.then(|| self.turn.empty_envelope())) {
            self.put_on(block, &envelope, onward);
        }
    }

    fn note(&mut self, block: usize, field: Field, text: &str, replaces: bool) {
        let total = self.turn.text_bytes;
        let Some(kept) = self.turn.get(block) else { return };
        match field {
            Field::Text => {
                let growth =
                    if replaces { text.len().saturating_sub(kept.len) } else { text.len() };
                (kept.len, kept.text_bytes) = (kept.len + growth, total + growth);
                self.turn.text_bytes += growth;
            }
            Field::Reasoning if replaces => text.clone_into(&mut kept.text),
            Field::Reasoning => kept.text += text,
            Field::Id => kept.id = Some(text.to_owned()),
            Field::Data => {
                if replaces {
                    kept.signature.clear();
                }
                self.turn.sign(block, text);
            }
            Field::Kind => self.turn.forget(block),
            _ => {}
        }
    }

    fn sign(&mut self, block: usize, piece: &str, onward: &mut Onward<'_>) {
        self.turn.sign(block, piece);
        let is_call = self.turn.get(block).is_some_and(|it| it.kind == SealedKind::Call);
        if is_call && let Some(envelope) = self.turn.seal_news() {
            let is_first = self.turn.calls == 1;
            self.put_on(
                block,
                &self.turn.seal_all().filter(|_| is_first).unwrap_or(envelope.clone()),
                onward,
            );
            if self.client != Dialect::Gemini {
                let carrier =
                    self.before_call.take().unwrap_or_else(|| self.start_carrier(None, onward));
                self.fill_carrier(carrier, &envelope, onward);
            }
        } else if self.has_finished {
            self.flush(onward);
        }
    }

    /// Writes what no envelope has yet, with the open reasoning if there is any.
    fn flush(&mut self, onward: &mut Onward<'_>) {
        let reasoning = self.reasoning.take();
        // Some clients drop reasoning that has no signature.
        let is_needed = reasoning.is_some() && self.client != Dialect::OpenAiChat;
        let envelope =
            self.turn.seal_news().or_else(|| is_needed.then(|| self.turn.empty_envelope()));
        if let (Some(block), Some(envelope), Kind::Reasoning) =
            (reasoning, &envelope, self.carrier_kind())
        {
            return self.fill_carrier(block, envelope, onward);
        }
        reasoning.into_iter().for_each(|block| onward.send(Delta::End { choice: 0, block }));
        if let Some(envelope) = envelope {
            let carrier = self.start_carrier(reasoning, onward);
            self.fill_carrier(carrier, &envelope, onward);
        }
    }

    /// Puts an envelope on a call or a text, for the clients that have a place there.
    fn put_on(&mut self, block: usize, envelope: &str, onward: &mut Onward<'_>) {
        let is_call = self.turn.get(block).is_some_and(|it| it.kind == SealedKind::Call);
        if self.client == Dialect::Gemini {
            onward.send_own_member(0, block, "thoughtSignature", &quoted(envelope));
        } else if self.client == Dialect::OpenAiChat && is_call {
            let json = format!(r#"{{"google":{{"thought_signature":"{envelope}"}}}}"#);
            onward.send_own_member(0, block, "extra_content", &json);
        }
    }

    /// The kind of block that can hold nothing but an envelope.
    fn carrier_kind(&self) -> Kind {
        match self.client {
            Dialect::Anthropic => Kind::Reasoning,
            Dialect::Gemini => Kind::Text,
            _ => Kind::RedactedReasoning,
        }
    }

    /// With the id of some `reasoning`, it is part of the same item.
    fn start_carrier(&mut self, reasoning: Option<usize>, onward: &mut Onward<'_>) -> usize {
        self.own_blocks += 1;
        let block = usize::MAX - self.own_blocks;
        let id = reasoning
            .filter(|_| self.client == Dialect::OpenAiResponses)
            .map(|it| self.item_id(it));
        onward.send(Delta::Start {
            choice: 0,
            block,
            kind: self.carrier_kind(),
            id: id.as_deref(),
            name: None,
        });
        block
    }

    fn fill_carrier(&self, block: usize, envelope: &str, onward: &mut Onward<'_>) {
        onward.send(match self.carrier_kind() {
            Kind::RedactedReasoning => {
                Delta::Append { choice: 0, block, field: Field::Data, text: envelope }
            }
            _ => Delta::Attach {
                to: Scope::Block { choice: 0, block },
                attachment: Attachment::Signature(envelope),
            },
        });
        onward.send(Delta::End { choice: 0, block });
    }

    fn item_id(&self, block: usize) -> String {
        format!("rs_{:016x}{block:04}", self.seed)
    }
}
