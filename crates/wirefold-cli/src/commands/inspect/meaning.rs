//! What a frame, or a run of like frames, does to the message.

use std::io;

use wirefold::{Attachment, Delta, Field, Kind, Metadata, Stop, Usage};

use super::frame::{Frame, Framing};
use super::page::{BAD, FAINT, GOOD, KIND, ODD, PLAIN, Page, count};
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
    has_token: bool,
}

#[derive(PartialEq)]
pub enum Fact {
    Grows(Growth),
    Says(String),
    Finishes(String, Stop),
    Dropped(String),
    Bad(String),
    /// What SSE's rules make of it, and its text.
    Ignored(&'static str, String),
}

#[derive(PartialEq)]
pub struct Growth {
    target: (u64, usize, Field),
    start: String,
    chars: u64,
}

impl From<Fact> for Meaning {
    fn from(fact: Fact) -> Self {
        Self { facts: vec![fact], ..Self::default() }
    }
}

impl Meaning {
    pub fn take(&mut self, delta: Delta<'_>) {
        self.has_token |= delta.is_token();
        let short = |text| clip(text, MAX_CHARS);
        match delta {
            Delta::Start { choice, kind: Kind::ToolCall, name, id, .. } => {
                let name = name.filter(|name| !name.is_empty()).unwrap_or("with no name");
                self.add(Fact::Says(of(choice, &format!("call {}", short(name)))));
                id.into_iter().for_each(|id| self.aside(format!("id {}", short(id))));
            }
            Delta::Start { choice, kind: Kind::Other, name: Some(name), .. } => {
                self.add(Fact::Says(of(choice, &short(name))));
            }
            Delta::Start { choice, block, kind, .. } => {
                self.aside(of(choice, &format!("block {block} opens: {}", kind_name(kind))));
            }
            Delta::End { choice, block } => self.aside(of(choice, &format!("block {block} ends"))),
            Delta::Append { field: Field::Raw, .. } => {}
            Delta::Append { choice, block, field, text } => {
                let (start, chars) = (text.chars().take(MAX_CHARS).collect(), text.chars().count());
                let target = (choice, block, field);
                self.add(Fact::Grows(Growth { target, start, chars: chars as u64 }));
            }
            Delta::Replace { choice, field, text, .. } => {
                let change = format!("{} becomes \"{}\"", field_name(field), short(text));
                self.add(Fact::Says(of(choice, &change)));
            }
            Delta::Attach { attachment, .. } => match attachment {
                Attachment::Signature(_) => self.add(Fact::Says("signature".into())),
                Attachment::Citation(_) => self.add(Fact::Says("citation".into())),
                Attachment::Logprobs(_) => self.aside("log probabilities".into()),
                _ => {}
            },
            Delta::Finish { choice, reason, stop } => {
                self.add(Fact::Finishes(of(choice, &format!("finish: {}", short(reason))), stop));
            }
            Delta::Usage(usage) => {
                self.asides.retain(|aside| !aside.starts_with("usage"));
                self.aside(format!("usage {}", tokens(usage)));
            }
            Delta::Metadata(Metadata::Model(model)) => {
                self.aside(format!("model {}", short(model)))
            }
            Delta::Error(error) => self.add(Fact::Bad(short(&format!("error: {error}")))),
            Delta::Dropped { reason, .. } => self.add(Fact::Dropped(short(reason))),
            _ => {}
        }
    }

    /// Describes a frame that changed nothing by what it is.
    pub fn or_else_of(mut self, frame: &Frame) -> Self {
        if self.is_empty() {
            let raw = frame.raw.trim_ascii();
            let mut payloads = frame.payloads().map(|range| &frame.raw[range]);
            if payloads.any(|payload| payload == b"[DONE]") {
                self.add(Fact::Says("[DONE]".into()));
            } else if frame.framing == Framing::Sse && frame.payloads().next().is_none() {
                let start = String::from_utf8_lossy(&raw[..raw.len().min(MAX_CHARS)]).into();
                self.add(Fact::Ignored(
                    if raw.starts_with(b":") { "comment" } else { "no data" },
                    start,
                ));
            } else if frame.event().is_empty() {
                self.aside("no content".into());
            }
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.facts.is_empty() && self.asides.is_empty()
    }

    pub fn has_substance(&self) -> bool {
        !self.facts.is_empty()
    }

    pub fn has_token(&self) -> bool {
        self.has_token
    }

    /// Whether `next` belongs on the same line. A frame with no content does not break a run.
    pub fn goes_on_with(&self, next: &Self) -> bool {
        let covers = |a: &Self, b: &Self| {
            b.facts.iter().all(|fact| a.facts.iter().any(|known| known.is_like(fact)))
        };
        match (self.has_substance(), next.has_substance()) {
            (false, false) => self.asides == next.asides,
            (true, false) => self.facts.iter().all(|fact| matches!(fact, Fact::Grows(_))),
            (_, true) => covers(self, next) && covers(next, self),
        }
    }

    /// Takes in the next frame of a run.
    pub fn absorb(&mut self, next: Self) {
        let growth = next.facts.into_iter().filter(|fact| matches!(fact, Fact::Grows(_)));
        growth.for_each(|fact| self.add(fact));
    }

    /// Writes what fits on the line, which the previews share.
    pub fn write(&self, page: &mut Page) -> io::Result<()> {
        let previews = self.facts.iter().filter(|fact| matches!(fact, Fact::Grows(_))).count();
        let fixed: usize = self.facts.iter().map(|fact| fact.fixed_width() + ", ".len()).sum();
        let share =
            ((page.room() + ", ".len()).saturating_sub(fixed) / previews.max(1)).max(MIN_PREVIEW);
        let mut separator = "";
        for fact in &self.facts {
            if page.room() > separator.len() {
                fact.write(page.put(FAINT, separator)?, share)?;
            }
            separator = ", ";
        }
        if previews == 0 && page.room() > MIN_PREVIEW && !self.asides.is_empty() {
            page.put(FAINT, separator)?.put_clipped(FAINT, &self.asides.join(", "))?;
        }
        Ok(())
    }

    fn add(&mut self, fact: Fact) {
        if let Fact::Grows(new) = &fact {
            for known in &mut self.facts {
                if let Fact::Grows(known) = known
                    && known.target == new.target
                {
                    let room = (MAX_CHARS as u64).saturating_sub(known.chars);
                    known.start.extend(new.start.chars().take(room as usize));
                    known.chars += new.chars;
                    return;
                }
            }
        }
        if self.facts.len() < MAX_FACTS && !self.facts.contains(&fact) {
            self.facts.push(fact);
        }
    }

    fn aside(&mut self, aside: String) {
        if self.asides.len() < MAX_FACTS && !self.asides.contains(&aside) {
            self.asides.push(aside);
        }
    }
}

impl Fact {
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Grows(a), Self::Grows(b)) => a.target.2 == b.target.2,
            (Self::Dropped(_), Self::Dropped(_)) => true,
            (Self::Ignored(a, _), Self::Ignored(b, _)) => a == b,
            _ => self == other,
        }
    }

    /// Its width without any preview.
    fn fixed_width(&self) -> usize {
        match self {
            Self::Grows(growth) => growth.name().len() + " \"\"".len(),
            Self::Says(text) | Self::Finishes(text, _) | Self::Dropped(text) | Self::Bad(text) => {
                text.len()
            }
            Self::Ignored(..) => 0,
        }
    }

    fn write<'p>(&self, page: &'p mut Page, preview_width: usize) -> io::Result<&'p mut Page> {
        match self {
            Self::Grows(growth) => {
                let preview = match growth.target.2 {
                    Field::Data => format!(" of {}", count(growth.chars, "character")),
                    Field::Arguments => format!(" {}", clip(&growth.start, preview_width + 2)),
                    _ => format!(" \"{}\"", clip(&growth.start, preview_width)),
                };
                page.put_clipped(KIND, &growth.name())?.put_clipped(PLAIN, &preview)
            }
            Self::Says(text) => page.put_clipped(KIND, text),
            Self::Finishes(text, Stop::End | Stop::ToolCalls) => page.put_clipped(GOOD, text),
            Self::Finishes(text, _) => page.put_clipped(ODD, text),
            Self::Dropped(reason) => page.put_clipped(BAD, &format!("dropped: {reason}")),
            Self::Bad(text) => page.put_clipped(BAD, text),
            Self::Ignored(what, text) => page.put_clipped(FAINT, &format!("{what} \"{text}\"")),
        }
    }
}

impl Growth {
    fn name(&self) -> String {
        of(self.target.0, field_name(self.target.2))
    }
}

/// As in "9 in, 40 out".
pub fn tokens(usage: &Usage) -> String {
    let counts = [(usage.total_input_tokens, "in"), (usage.total_output_tokens, "out")];
    let known = counts.iter().filter_map(|(tokens, side)| Some(format!("{} {side}", (*tokens)?)));
    known.reduce(|a, b| format!("{a}, {b}")).unwrap_or_else(|| "with no counts".into())
}

pub fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Text => "text",
        Kind::Reasoning => "reasoning",
        Kind::RedactedReasoning => "redacted",
        Kind::Refusal => "refusal",
        Kind::ToolCall => "tool call",
        Kind::WebSearch => "web search",
        Kind::Audio => "audio",
        Kind::Media => "media",
        _ => "other",
    }
}

fn field_name(field: Field) -> &'static str {
    match field {
        Field::Text => "text",
        Field::Reasoning => "reasoning",
        Field::Refusal => "refusal",
        Field::Arguments => "arguments",
        Field::Data => "data",
        Field::Transcript => "transcript",
        Field::Query => "query",
        Field::Name => "name",
        Field::Id => "id",
        Field::Citations => "citations",
        Field::Kind => "kind",
        _ => "content",
    }
}

/// Names the choice, unless it is the usual one.
fn of(choice: u64, what: &str) -> String {
    if choice == 0 { what.to_owned() } else { format!("choice {choice} {what}") }
}
