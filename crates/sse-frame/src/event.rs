use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

/// An event as a browser would dispatch it. It borrows the chunk or the parser.
#[derive(Clone)]
pub struct Event<'a> {
    pub(crate) name: &'a [u8],
    pub(crate) data: &'a [u8],
    pub(crate) id: &'a [u8],
    pub(crate) range: Range<u64>,
}

impl<'a> Event<'a> {
    /// The event's type: its `event` field, or `message` if that is missing or empty.
    #[inline]
    pub fn name(&self) -> &'a [u8] {
        if self.name.is_empty() { b"message" } else { self.name }
    }

    /// [`name`](Self::name) as text, with U+FFFD for invalid UTF-8.
    #[inline]
    pub fn name_str(&self) -> Cow<'a, str> {
        if self.name.is_empty() { Cow::Borrowed("message") } else { lossy(self.name) }
    }

    /// The values of the `data` lines, joined by LF.
    #[inline]
    pub fn data(&self) -> &'a [u8] {
        self.data
    }

    /// [`data`](Self::data) as text, with U+FFFD for invalid UTF-8.
    #[inline]
    pub fn data_str(&self) -> Cow<'a, str> {
        lossy(self.data)
    }

    /// The last event ID, set by this event or an earlier block. Empty if there is none.
    #[inline]
    pub fn id(&self) -> &'a [u8] {
        self.id
    }

    /// Where the event's [frame](crate::Frame) lies in the stream.
    #[inline]
    pub fn range(&self) -> Range<u64> {
        self.range.clone()
    }
}

impl fmt::Debug for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("name", &self.name_str())
            .field("data", &self.data_str())
            .field("id", &lossy(self.id))
            .field("range", &self.range)
            .finish()
    }
}

#[inline]
fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}
