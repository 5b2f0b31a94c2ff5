//! The vocabulary that dialects are written in. Each method does nothing for an absent value.

use json_shape::{Ref, Value};
use stream_collapse::Kind;

use super::Step;
use crate::apply::{
    BlockType, Closing, Key, Number, Op, Signs, UsageNames, Word, failure_of, stop_of,
};

/// The operations of one payload, as a dialect writes them.
#[derive(Debug, Default)]
pub(crate) struct Ops {
    pub list: Vec<Step>,
    pub signs: Signs,
    /// Whether the payload reports an error.
    pub failed: bool,
    /// Whether it is an event of a type that the dialect does not know.
    pub is_unknown: bool,
    /// Whether the dialect branched on content, which a shared shape must not hold.
    pub has_read_content: bool,
    max_steps: usize,
}

impl Ops {
    /// Gets ready for a payload of `len` bytes, which bounds the steps that it may take.
    pub fn start(&mut self, len: usize) {
        let mut list = std::mem::take(&mut self.list);
        list.clear();
        *self = Self { list, max_steps: json_shape::FEW_VALUES + len / 32, ..Self::default() };
    }

    /// Follows the dialect's reading.
    pub fn seal(&mut self) {
        self.signs.has_content = self.list.iter().any(Step::is_content);
    }

    pub fn has_overflowed(&self) -> bool {
        self.list.len() >= self.max_steps
    }

    /// Whether a later payload of the same shape may repeat these operations.
    pub fn are_repeatable(&self) -> bool {
        let has_drop = self.list.iter().any(|step| matches!(step, Step::Common(Op::Drop(_))));
        !(self.failed || self.is_unknown || self.has_read_content || has_drop)
    }

    #[inline]
    pub fn push(&mut self, step: impl Into<Step>) {
        if !self.has_overflowed() {
            self.list.push(step.into());
        }
    }

    #[inline]
    pub fn extend(&mut self, steps: impl IntoIterator<Item: Into<Step>>) {
        steps.into_iter().for_each(|step| self.push(step));
    }

    /// Writes steps behind a `head` that says how many they are.
    pub fn group<S: Into<Step>>(
        &mut self,
        head: impl Fn(usize) -> S,
        write: impl FnOnce(&mut Self),
    ) {
        let first = self.list.len();
        self.push(head(0));
        write(self);
        if let [own, steps @ ..] = &mut self.list[first..] {
            *own = head(steps.len()).into();
        }
    }

    /// An event that the dialect has no use for. Only keep-alives and errors are known.
    pub fn unknown(&mut self, event: &str) {
        self.is_unknown = !self.failed && !matches!(event, "ping" | "keepalive" | "keep_alive");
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
        list.take().items().filter(|item| item.is_object())
    }

    /// An object that holds content. Anything else that is there has nowhere to go.
    #[inline]
    pub fn object<'a>(&mut self, object: Value<'a>) -> Value<'a> {
        if !object.is_object() && object.is_filled() {
            self.push(Op::Drop("something else in place of an object"));
            object.take();
        }
        object
    }

    /// Forwards a string that is a piece of the content.
    #[inline]
    pub fn token(&mut self, text: Value<'_>) -> Option<Ref> {
        if text.is_present() && !text.is_string() {
            self.push(Op::Drop("something else in place of text"));
            text.take();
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
        match self.piece(kind, text) {
            Some(text) => self.push(Op::Append((key, kind), text)),
            None if kind == Kind::ToolCall && text.is_string() => {
                self.push(Op::Expect((key, kind)))
            }
            None => {}
        }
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

    pub fn citations(&mut self, key: Key, list: Value<'_>) {
        entries(list).for_each(|citation| self.cite(key, citation));
    }

    pub fn call(&mut self, key: Key, id: Value<'_>, name: Value<'_>, arguments: Value<'_>) {
        self.block(key, Kind::ToolCall, id.text(), name.text(), arguments.json());
    }

    pub fn redacted(&mut self, key: Key, id: Option<Ref>, data: Value<'_>) {
        if let Some(data) = data.text() {
            self.block(key, Kind::RedactedReasoning, id, None, Some(data));
        }
    }

    /// Content that we do not understand, of the kind that its `type` says.
    pub fn other(&mut self, key: Key, raw: Value<'_>) {
        let kind = raw.get("type").text();
        self.block(key, Kind::Other, raw.get("id").text(), kind, raw.json());
    }

    pub fn block(
        &mut self,
        key: Key,
        kind: Kind,
        id: Option<Ref>,
        name: Option<Ref>,
        body: Option<Ref>,
    ) {
        self.push(Op::Block { to: (key, kind), id, name, body });
    }

    /// Folds a delta into the selected number's `Other` block.
    pub fn merge(&mut self, field: Option<&'static str>, delta: Value<'_>) {
        self.extend(delta.json().map(|value| Op::Merge { field, value }));
    }

    /// Starts a block of the provider's `own_type` under its number, unless the number's block has
    /// this `id` already.
    pub fn open(
        &mut self,
        number: Number,
        own_type: &str,
        id: Option<Value<'_>>,
        read: impl FnOnce(&mut Self),
    ) {
        let (own_type, id) = (BlockType::named(own_type), id.and_then(Value::text));
        self.push(Op::Number(number));
        self.group(|steps| Op::Open { own_type, id, steps }, read);
    }

    /// Reads a delta for a provider's number. With `needs_start`, every block has a start event.
    #[inline]
    pub fn delta(&mut self, number: Number, needs_start: bool, read: impl FnOnce(&mut Self)) {
        let first = self.list.len();
        self.push(Op::Number(number));
        read(self);
        if let [own, steps @ ..] = &mut self.list[first..] {
            let content = steps.iter().find_map(|step| match *step {
                Step::Common(Op::Append((_, kind), _) | Op::Block { to: (_, kind), .. }) => {
                    Some(kind)
                }
                Step::Common(Op::Audio(_)) => Some(Kind::Audio),
                Step::Common(Op::Keep { .. }) => Some(Kind::Other),
                _ => None,
            });
            *own = Op::Continue { number, content, needs_start }.into();
        }
    }

    /// Notes the event that a stream starts with, or an unstreamed body.
    pub fn starts(&mut self) {
        self.signs.starts = true;
    }

    /// Ends the blocks that have a provider's number.
    pub fn close(&mut self, number: Number, closing: Closing) {
        self.extend([Op::Number(number), Op::Close(closing)]);
    }

    /// One entry of the log probabilities.
    #[inline]
    pub fn logprob(&mut self, entry: Value<'_>) {
        self.extend(entry.json().map(Op::Logprobs));
    }

    /// With `ends_stream`, the stream has ended once every choice has finished.
    #[inline]
    pub fn finish(&mut self, reason: Value<'_>, ends_stream: bool) {
        let word = reason.tag();
        if let Some(reason) = reason.text().filter(|_| !word.trim().is_empty()) {
            self.push(Op::Finish { reason: Word::Sent(reason), stop: stop_of(&word), ends_stream });
        }
        self.check_reason(reason);
    }

    /// Reports a failure, if that is what a finish reason or a status means.
    #[inline]
    pub fn check_reason(&mut self, reason: Value<'_>) {
        if reason.has_text() && failure_of(&reason.tag()).is_some() {
            self.extend(reason.text().map(Word::Sent).map(Op::Failed));
            self.failed = true;
        }
    }

    #[inline]
    pub fn identify(&mut self, id: Value<'_>, model: Value<'_>) {
        self.extend(id.text().map(Op::Id));
        self.extend(model.text().map(Op::Model));
    }

    #[inline]
    pub fn usage(&mut self, usage: Value<'_>, names: &'static UsageNames) {
        if usage.is_object() {
            usage.take().members().for_each(|member| self.usage_member(member));
            self.counters(usage, names);
        }
    }

    pub fn usage_member(&mut self, member: Value<'_>) {
        if let Some(value) = member.json() {
            self.push(Op::Usage(member.forward_name(), value));
        }
    }

    pub fn counters(&mut self, usage: Value<'_>, names: &'static UsageNames) {
        let mut found = None;
        for &(counter, path) in names.counters {
            let count = path.iter().fold(usage, |object, name| object.get(name));
            if let Some(value) = count.json().filter(|_| found != Some(counter)) {
                found = Some(counter);
                self.push(Op::Count { counter, value, names });
            }
        }
    }

    /// Reports the value of an `error` key, unless it is a placeholder such as `""` or `{}`.
    #[inline]
    pub fn error(&mut self, error: Value<'_>) {
        if is_error(error.take()) {
            self.fail(error);
        }
    }

    pub fn fail(&mut self, error: Value<'_>) {
        self.extend(error.json().map(Op::Error));
        self.failed = true;
    }
}

/// The entries of a list. Anything else is left over, and so kept.
#[inline]
pub(crate) fn entries(list: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    if list.is_array() { list.take() } else { list }.items()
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

/// A provider's index. Absent, it is 0.
#[inline]
pub(crate) fn number(index: Value<'_>) -> Number {
    index.json().map_or(Number::Fixed(0), Number::Sent)
}
