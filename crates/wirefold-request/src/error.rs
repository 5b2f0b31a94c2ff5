use crate::{Client, Finding};

/// Why a request could not be read, or could not be translated. It never quotes the request's data.
/// The offset is 0 if no one place is at fault, and the message gives it as a line and column.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Error {
    kind: ErrorKind,
    offset: u64,
    message: String,
    /// The offset in words, or empty.
    place: String,
    findings: Vec<Finding>,
    likely_client: Option<Client>,
}

wirefold_kit::error_at_offset!(Error { message, place } => "{message}{place}");

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request is not JSON in UTF-8.
    Malformed,
    /// The JSON nests more than 128 deep.
    TooDeep,
    /// The request is 4 GiB or more, or has [too many values](crate::Limits::with_max_values).
    TooLarge,
    /// The request, or a part of it that could hold media, is not in the format of any supported
    /// API.
    UnknownShape,
    /// A [blocking](Finding::is_blocking) finding stopped a translation: see [`Error::findings`].
    Refused,
}

impl Error {
    /// All the findings of a [refused](ErrorKind::Refused) translation. Other kinds have none.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The dialect that the request is plainly written in, if a translation was told another.
    pub fn likely_client(&self) -> Option<Client> {
        self.likely_client
    }

    pub(crate) fn meant_for(self, client: Client) -> Self {
        Self { likely_client: Some(client), ..self }
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let (message, place) = (message.into(), String::new());
        Self { kind, offset: 0, message, place, findings: Vec::new(), likely_client: None }
    }

    /// Places the error at `offset` in `request`. Columns count characters, as editors do.
    pub(crate) fn at(self, request: &[u8], offset: usize) -> Self {
        let before = &request[..offset];
        let line = 1 + memchr::memchr_iter(b'\n', before).count();
        let on_line = before.iter().rev().take_while(|&&byte| byte != b'\n');
        let column = 1 + on_line.filter(|&&byte| byte & 0xC0 != 0x80).count();
        Self { offset: offset as u64, place: format!(" at line {line} column {column}"), ..self }
    }

    /// Takes away a place that is in a text which the caller never sees.
    pub(crate) fn unplaced(self) -> Self {
        Self { offset: 0, place: String::new(), ..self }
    }

    pub(crate) fn refused(findings: Vec<Finding>) -> Self {
        let first = findings.iter().find(|finding| finding.is_blocking());
        let why = first.map(Finding::to_string).unwrap_or_default();
        Self { findings, ..Self::new(ErrorKind::Refused, format!("translation refused: {why}")) }
    }
}
