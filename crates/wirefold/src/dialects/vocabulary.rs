//! The vocabulary that dialects are written in. Each method does nothing for an absent value.

use json_shape::{Ref, Value};
use stream_collapse::{Kind, Stop};

use super::Step;
use crate::apply::{Key, Op, Owner, UsageNames, Word};

/// The operations of one payload, as a dialect writes them.
#[derive(Debug, Default)]
pub(crate) struct Ops {
    pub list: Vec<Step>,
    /// Whether the payload reports an error.
    pub failed: bool,
}

impl Ops {
    pub fn clear(&mut self) {
        self.list.clear();
        self.list.shrink_to(32);
        self.list.reserve(12);
        self.failed = false;
    }

    /// Whether the payload neither reports an error nor has anything dropped.
    pub fn is_ordinary(&self) -> bool {
        !self.failed && !self.list.iter().any(|step| matches!(step, Step::Common(Op::Drop(_))))
    }

    #[inline]
    pub fn push(&mut self, step: impl Into<Step>) {
        self.list.push(step.into());
    }

    #[inline]
    pub fn extend(&mut self, steps: impl IntoIterator<Item: Into<Step>>) {
        steps.into_iter().for_each(|step| self.push(step));
    }

    /// In a dialect without choices, any event but an error opens choice 0.
    #[inline]
    pub fn only_choice(&mut self) {
        if !self.failed {
            self.push(Op::Choice(0));
        }
    }

    /// Reads each of a list of choices, which are numbered by position if they have no `index`.
    #[inline]
    pub fn choices<'a>(&mut self, list: Value<'a>, mut read: impl FnMut(Value<'a>, &mut Self)) {
        for (position, choice) in self.objects(list).enumerate() {
            let index = choice.get("index");
            let index =
                if index.is_present() { index.raw().to_integer() } else { Some(position as i128) };
            let Some(index) = index.and_then(|index| u64::try_from(index).ok()) else {
                self.push(Op::Drop("a choice whose index is not a whole number"));
                continue;
            };
            self.push(Op::Choice(index));
            read(choice, self);
        }
    }

    /// The objects in a list. Anything else that is there is content with nowhere to go.
    #[inline]
    pub fn objects<'a>(&mut self, list: Value<'a>) -> impl Iterator<Item = Value<'a>> + use<'a> {
        let is_misplaced = |item: Value<'_>| item.is_present() && !item.is_object();
        if list.is_present() && (!list.is_array() || list.items().any(is_misplaced)) {
            self.push(Op::Drop("something else in place of a list of objects"));
        }
        list.items().filter(|item| item.is_object())
    }

    /// Forwards a string that is a piece of the content.
    #[inline]
    pub fn token(&mut self, text: Value<'_>) -> Option<Ref> {
        if text.is_present() && !text.is_string() {
            self.push(Op::Drop("something else in place of text"));
        }
        text.text()
    }

    /// Forwards a piece of a block. That of a call may be a string or the JSON itself.
    #[inline]
    pub fn piece(&mut self, kind: Kind, piece: Value<'_>) -> Option<Ref> {
        if kind == Kind::ToolCall && !piece.is_string() { piece.json() } else { self.token(piece) }
    }

    #[inline]
    pub fn append(&mut self, key: Key, kind: Kind, text: Value<'_>) {
        let text = self.piece(kind, text);
        self.extend(text.map(|text| Op::Append((key, kind), text)));
    }

    #[inline]
    pub fn sign(&mut self, key: Key, kind: Kind, signature: Value<'_>) {
        if let Some(signature) = signature.text() {
            self.push(Op::Sign((key, kind), signature));
        }
    }

    pub fn cite(&mut self, key: Key, citation: Value<'_>) {
        if let Some(citation) = citation.json() {
            self.push(Op::Cite(key, citation));
        }
    }

    pub fn call(&mut self, key: Key, id: Value<'_>, name: Value<'_>, arguments: Value<'_>) {
        self.block(key, Kind::ToolCall, id.text(), name.text().map(Word::Sent), arguments.json());
    }

    pub fn redacted(&mut self, key: Key, id: Option<Ref>, data: Value<'_>) {
        if let Some(data) = data.text() {
            self.block(key, Kind::RedactedReasoning, id, None, Some(data));
        }
    }

    /// Content that we do not understand, of the kind that its `type` says.
    pub fn other(&mut self, key: Key, raw: Value<'_>) {
        let kind = raw.get("type").text().map_or(Word::Fixed("unknown"), Word::Sent);
        self.block(key, Kind::Other, raw.get("id").text(), Some(kind), raw.json());
    }

    pub fn block(
        &mut self,
        key: Key,
        kind: Kind,
        id: Option<Ref>,
        name: Option<Word>,
        body: Option<Ref>,
    ) {
        self.push(Op::Block { to: (key, kind), id, name, body });
    }

    /// Starts afresh under a provider's block number.
    pub fn open(&mut self, number: i64) {
        self.extend([Op::Number(number), Op::Open]);
    }

    /// Ends the blocks that have a provider's number.
    pub fn close(&mut self, number: i64) {
        self.extend([Op::Number(number), Op::Close]);
    }

    /// One entry of the log probabilities.
    #[inline]
    pub fn logprob(&mut self, entry: Value<'_>) {
        self.extend(entry.json().map(Op::Logprobs));
    }

    /// With `ends_stream`, the stream has ended once every choice has finished.
    #[inline]
    pub fn finish(
        &mut self,
        reason: Value<'_>,
        meaning: impl FnOnce(&str) -> Stop,
        ends_stream: bool,
    ) {
        let word = reason.tag();
        if let Some(reason) = reason.text().filter(|_| !word.trim().is_empty()) {
            self.push(Op::Finish { reason: Word::Sent(reason), stop: meaning(&word), ends_stream });
        }
    }

    #[inline]
    pub fn identify(&mut self, id: Value<'_>, model: Value<'_>) {
        self.extend(id.text().map(Op::Id));
        self.extend(model.text().map(Op::Model));
    }

    /// Keeps those of `keys` that `object` has.
    #[inline(always)]
    pub fn extras<const N: usize>(
        &mut self,
        of: Owner,
        object: Value<'_>,
        keys: [&'static str; N],
    ) {
        for key in keys {
            if object.may_have(key) {
                self.extra(of, object, key);
            }
        }
    }

    /// Out of line, so that the loop above unrolls into a test of one bit for each key.
    #[inline(never)]
    fn extra(&mut self, of: Owner, object: Value<'_>, key: &'static str) {
        if let Some(value) = object.get(key).json() {
            self.push(Op::Extra { of, key, value });
        }
    }

    #[inline]
    pub fn usage(&mut self, usage: Value<'_>, names: &UsageNames) {
        if usage.is_object() {
            usage.members().for_each(|member| self.usage_member(member));
            self.counters(usage, names);
        }
    }

    pub fn usage_member(&mut self, member: Value<'_>) {
        if let Some(value) = member.json() {
            self.push(Op::Usage(member.forward_name(), value));
        }
    }

    pub fn counters(&mut self, usage: Value<'_>, names: &UsageNames) {
        let mut found = None;
        for &(counter, path) in names.counters {
            let count = path.iter().fold(usage, |object, name| object.get(name));
            if let Some(value) = count.json().filter(|_| found != Some(counter)) {
                found = Some(counter);
                self.push(Op::Count { counter, value, accounting: names.accounting });
            }
        }
    }

    /// Reports the value of an `error` key, unless it is a placeholder such as `""` or `{}`.
    #[inline]
    pub fn error(&mut self, error: Value<'_>) {
        if is_error(error) {
            self.fail(error);
        }
    }

    /// Reports a failure that comes with no error, only with a status such as `failed`.
    pub fn fail_because(&mut self, status: Value<'_>) {
        self.push(Op::Error(status.json().unwrap_or(Ref::ROOT)));
        self.failed = true;
    }

    pub fn fail(&mut self, error: Value<'_>) {
        self.extend(error.json().map(Op::Error));
        self.failed = true;
    }
}

#[inline]
pub(crate) fn is_error(error: Value<'_>) -> bool {
    match error {
        _ if !error.is_present() => false,
        _ if error.is_object() => error.members().any(Value::is_filled),
        _ if error.is_array() => error.has_children(),
        _ if error.is_number() => error.raw().to_integer() != Some(0),
        _ => error.has_text() || error.is_true(),
    }
}

/// A provider's index, which is only a key: it may be negative or huge. Absent, it is 0.
#[inline]
pub(crate) fn number(index: Value<'_>) -> i64 {
    if !index.is_present() {
        return 0;
    }
    let raw = index.raw();
    let fitting = raw.to_integer().and_then(|index| i64::try_from(index).ok());
    fitting.unwrap_or_else(|| i64::MIN + 1 + i64::from(crc32fast::hash(raw.bytes())))
}
