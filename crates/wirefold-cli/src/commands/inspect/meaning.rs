//! What a frame, or a run of like frames, does to the message.

use anstyle::Style;
use wirefold::{Attachment, Delta, Field, Kind, Metadata, Stop, Usage};

use super::frame::{Frame, Framing};
use super::page::{BAD, FAINT, GOOD, KIND, ODD, PLAIN, count};
use crate::terminal::clip;

/// More than a line can show.
const MAX_FACTS: usize = 12;
const MAX_CHARS: usize = 300;
const MIN_PREVIEW: usize = 12;

#[derive(Default)]
pub struct Meaning {
    facts: Vec<Fact>,
    /// Bookkeeping, shown only where no content grows.
    asides: Vec<String>,
    pub has_token: bool,
}

#[derive(Default, PartialEq)]
struct Fact {
    style: Style,
    title: String,
    /// What may differ within a run: the start of some content, or a reason.
    detail: String,
    /// If content grows: its choice, block and field, and by how many characters.
    target: Option<(u64, usize, Field)>,
    chars: usize,
}

impl Meaning {
    /// For bytes that are no frame.
    pub fn flaw(title: &str) -> Self {
        let fact = Fact { style: BAD, title: title.into(), ..Fact::default() };
        Self { facts: vec![fact], ..Self::default() }
    }

    pub fn take(&mut self, delta: Delta<'_>) {
        self.has_token |= delta.is_token();
        match delta {
            Delta::Start { choice, kind: Kind::ToolCall, name, id, .. } => {
                let name = name.filter(|name| !name.is_empty()).unwrap_or("with no name");
                self.say(KIND, &of(choice, &format!("call {name}")), "");
                id.into_iter().for_each(|id| self.aside(&format!("id {id}")));
            }
            Delta::Start { choice, kind: Kind::Other, name: Some(name), .. } => {
                self.say(KIND, &of(choice, name), "");
            }
            Delta::Start { choice, block, kind, .. } => {
                self.aside(&of(choice, &format!("block {block} opens: {}", in_words(kind))));
            }
            Delta::End { choice, block } => self.aside(&of(choice, &format!("block {block} ends"))),
            Delta::Append { choice, block, field, text } if field != Field::Raw => self.add(Fact {
                style: KIND,
                title: of(choice, &in_words(field)),
                detail: text.chars().take(MAX_CHARS).collect(),
                target: Some((choice, block, field)),
                chars: text.chars().count(),
            }),
            Delta::Replace { choice, field, text, .. } => {
                self.say(KIND, &of(choice, &format!("{} becomes \"{text}\"", in_words(field))), "");
            }
            Delta::Attach { attachment, .. } => match attachment {
                Attachment::Signature(_) => self.say(KIND, "signature", ""),
                Attachment::Citation(_) => self.say(KIND, "citation", ""),
                Attachment::Logprobs(_) => self.aside("log probabilities"),
                _ => {}
            },
            Delta::Finish { choice, reason, stop } => {
                let style = if matches!(stop, Stop::End | Stop::ToolCalls) { GOOD } else { ODD };
                self.say(style, &of(choice, &format!("finish: {reason}")), "");
            }
            Delta::Usage(usage) => {
                self.asides.retain(|aside| !aside.starts_with("usage"));
                self.aside(&format!("usage {}", tokens(usage)));
            }
            Delta::Metadata(Metadata::Model(model)) => self.aside(&format!("model {model}")),
            Delta::Error(error) => self.say(BAD, &format!("error: {error}"), ""),
            Delta::Dropped { reason, .. } => self.say(BAD, "dropped:", reason),
            _ => {}
        }
    }

    /// Describes a frame that changed nothing by what it is.
    pub fn describe(&mut self, frame: &Frame) {
        let raw = frame.raw.trim_ascii();
        if frame.payloads().any(|range| &frame.raw[range] == b"[DONE]") {
            self.say(KIND, "[DONE]", "");
        } else if frame.framing == Framing::Sse && frame.payloads().next().is_none() {
            let start = String::from_utf8_lossy(&raw[..raw.len().min(MAX_CHARS)]);
            let title = if raw.starts_with(b":") { "comment" } else { "no data" };
            self.say(FAINT, title, &format!("\"{start}\""));
        } else if frame.event().is_empty() {
            self.aside("no content");
        }
    }

    pub fn is_empty(&self) -> bool {
        self.facts.is_empty() && self.asides.is_empty()
    }

    pub fn has_substance(&self) -> bool {
        !self.facts.is_empty()
    }

    /// Whether `next` belongs on the same line. A frame with no content does not break a run.
    pub fn goes_on_with(&self, next: &Self) -> bool {
        let is_like = |a: &Fact, b: &Fact| match a.target.zip(b.target) {
            Some(((.., a), (.., b))) => a == b,
            None => a.title == b.title,
        };
        let covers = |a: &[Fact], b: &[Fact]| b.iter().all(|b| a.iter().any(|a| is_like(a, b)));
        match (self.has_substance(), next.has_substance()) {
            (false, false) => self.asides == next.asides,
            (true, false) => self.facts.iter().all(|fact| fact.target.is_some()),
            (_, true) => covers(&self.facts, &next.facts) && covers(&next.facts, &self.facts),
        }
    }

    /// Takes in the next frame of a run.
    pub fn absorb(&mut self, next: Self) {
        next.facts.into_iter().filter(|fact| fact.target.is_some()).for_each(|fact| self.add(fact));
    }

    /// The rest of a row, in which the facts share `room` columns.
    pub fn into_parts(self, room: usize) -> Vec<(Style, String)> {
        let (share, mut parts) = (room / self.facts.len().max(1), Vec::new());
        let separator = |parts: &[_]| if parts.is_empty() { "  " } else { ", " };
        let has_growth = self.facts.iter().any(|fact| fact.target.is_some());
        for Fact { style, title, detail, target, chars } in self.facts {
            let width = share.saturating_sub(title.len() + ",  \"\"".len()).max(MIN_PREVIEW);
            let detail = match target {
                None if detail.is_empty() => detail,
                Some((.., Field::Data)) => format!(" of {}", count(chars as u64, "character")),
                None | Some((.., Field::Arguments)) => format!(" {}", clip(&detail, width)),
                Some(_) => format!(" \"{}\"", clip(&detail, width)),
            };
            parts.extend([(FAINT, separator(&parts).into()), (style, title), (PLAIN, detail)]);
        }
        if !has_growth && !self.asides.is_empty() {
            parts.push((FAINT, separator(&parts).to_owned() + &self.asides.join(", ")));
        }
        parts
    }

    fn say(&mut self, style: Style, title: &str, detail: &str) {
        let [title, detail] = [title, detail].map(|text| clip(text, MAX_CHARS));
        self.add(Fact { style, title, detail, ..Fact::default() });
    }

    fn add(&mut self, fact: Fact) {
        let is_same = |known: &&mut Fact| fact.target.is_some() && known.target == fact.target;
        if let Some(known) = self.facts.iter_mut().find(is_same) {
            known.detail.extend(fact.detail.chars().take(MAX_CHARS.saturating_sub(known.chars)));
            known.chars += fact.chars;
        } else if self.facts.len() < MAX_FACTS && !self.facts.contains(&fact) {
            self.facts.push(fact);
        }
    }

    fn aside(&mut self, aside: &str) {
        let aside = clip(aside, MAX_CHARS);
        if self.asides.len() < MAX_FACTS && !self.asides.contains(&aside) {
            self.asides.push(aside);
        }
    }
}

/// As in "9 in, 40 out".
pub fn tokens(usage: &Usage) -> String {
    let counts = [(usage.total_input_tokens, "in"), (usage.total_output_tokens, "out")];
    let known = counts.iter().filter_map(|(tokens, side)| Some(format!("{} {side}", (*tokens)?)));
    known.reduce(|a, b| format!("{a}, {b}")).unwrap_or_else(|| "with no counts".into())
}

/// A kind of block or a field, as in "tool call".
pub fn in_words(name: impl serde::Serialize) -> String {
    serde_json::json!(name).as_str().unwrap_or_default().replace('_', " ")
}

/// Names the choice, unless it is the usual one.
fn of(choice: u64, what: &str) -> String {
    if choice == 0 { what.to_owned() } else { format!("choice {choice} {what}") }
}
