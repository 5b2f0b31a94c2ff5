//! Carries a server's signatures and encrypted reasoning through a client of another dialect.
//!
//! An envelope is standard base64 of `wirefold`, one digit for the version, a CRC-32 in eight hex
//! digits, and the JSON that it is the checksum of: `{"issuer": TARGET, "blocks": [...]}`. Each block
//! has the members of [`Sealed`]. Clients keep envelopes in their histories, so every later release
//! must open those in `corpus/envelopes`.

use json_shape::{Document, Value, Writer};
use smallvec::SmallVec;

use crate::Target;
use crate::lookup::Lookup;
use crate::text::Text;

const HEADER: &str = "wirefold1";
/// How an envelope of any version starts: `wirefo` in base64.
pub(crate) const START: &str = "d2lyZWZv";
const CHECKSUM_LEN: usize = 8;
const MAX_DEPTH: usize = 128;
/// Far more than the blocks of one turn need. It bounds the memory that opening takes.
const MAX_VALUES: usize = 1 << 20;

/// The opaque state of one block of a server's turn, and where in the turn that block lies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sealed<'a> {
    /// What sort of block it is.
    pub kind: SealedKind,
    /// Its number in the turn. Of two with one number, the later counts.
    pub index: usize,
    /// The bytes of text, not counting reasoning, that the client gets up to the end of the block.
    pub text_bytes: usize,
    /// The calls that the client gets up to the end of the block.
    pub calls: usize,
    /// The text of reasoning, which a signature holds for. Other kinds need none.
    pub text: &'a str,
    /// Its signature, or the data of redacted reasoning.
    pub signature: Option<&'a str>,
    /// Its id, if the server gave it one.
    pub id: Option<&'a str>,
    /// Its other members, as a JSON object.
    pub extra: Option<&'a str>,
}

/// The kinds of [`Sealed`] block.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub enum SealedKind {
    /// Reasoning that can be read.
    #[default]
    Reasoning,
    /// Reasoning that is encrypted.
    Redacted,
    /// The text of an answer.
    Text,
    /// A tool call.
    Call,
}

const KINDS: [(SealedKind, &str); 4] = [
    (SealedKind::Reasoning, "reasoning"),
    (SealedKind::Redacted, "redacted"),
    (SealedKind::Text, "text"),
    (SealedKind::Call, "call"),
];

/// Puts the state of `blocks` into an envelope, a string of base64 to give a client in place of a
/// signature. When the client sends it back, anywhere in the same turn, a translation for `issuer`
/// returns the state to its blocks, and a translation for any other target leaves it out.
///
/// An envelope hides nothing and proves nothing: its checksum only detects damage.
pub fn seal(issuer: Target, blocks: &[Sealed<'_>]) -> String {
    let mut json = String::new();
    Writer::new(&mut json).object(|out| {
        out.key("issuer").string(issuer.name());
        out.key("blocks").array(|out| blocks.iter().for_each(|block| write_block(block, out)));
    });
    let checksum = crc32fast::hash(json.as_bytes());
    base64_simd::STANDARD.encode_to_string(format!("{HEADER}{checksum:08x}{json}"))
}

fn write_block(block: &Sealed<'_>, out: &mut Writer<'_, String>) {
    out.object(|out| {
        out.key("kind").string(KINDS[block.kind as usize].1);
        let place =
            [("index", block.index), ("text_bytes", block.text_bytes), ("calls", block.calls)];
        for (key, number) in place {
            out.key(key).raw(&number.to_string());
        }
        let text = (block.kind == SealedKind::Reasoning).then_some(block.text);
        for (key, text) in [("text", text), ("signature", block.signature), ("id", block.id)] {
            text.map(|text| out.key(key).string(text));
        }
        let extra = block.extra.filter(|json| json_shape::is_json(json.as_bytes(), MAX_DEPTH / 2));
        extra.map(|json| out.key("extra").raw(json));
    });
}

pub(crate) struct Envelope {
    pub(crate) issuer: Target,
    pub(crate) blocks: SmallVec<[Opened; 1]>,
}

/// A [`Sealed`] block that has come back. Its strings are escaped for JSON.
pub(crate) struct Opened {
    pub(crate) kind: SealedKind,
    pub(crate) index: usize,
    pub(crate) text_bytes: usize,
    pub(crate) calls: usize,
    pub(crate) text: String,
    pub(crate) signature: Option<String>,
    pub(crate) id: Option<String>,
    extra: Vec<(&'static str, String)>,
}

/// The members of `extra` that a next turn repeats.
const EXTRAS: [&str; 4] = ["item_id", "type", "phase", "format"];

impl Opened {
    pub(crate) fn extra(&self, key: &str) -> Option<&str> {
        self.extra.iter().find(|(name, _)| *name == key).map(|(_, text)| &**text)
    }

    /// Leaves only what any model may read.
    pub(crate) fn without_state(self) -> Self {
        Self { signature: None, id: None, extra: Vec::new(), ..self }
    }
}

/// Whether `value` is meant as an envelope, even a damaged one.
pub(crate) fn is_envelope(value: Value<'_>) -> bool {
    value.string().is_some_and(|text| text.head(START.len()).starts_with(START))
}

/// `None` unless `text` is an intact envelope of a known version.
pub(crate) fn open(text: Text<'_>) -> Option<Envelope> {
    if !text.head(START.len()).starts_with(START) {
        return None;
    }
    let bytes = crate::base64::decode(&text.decode())?;
    let (checksum, json) = bytes.strip_prefix(HEADER.as_bytes())?.split_at_checked(CHECKSUM_LEN)?;
    if u32::from_str_radix(str::from_utf8(checksum).ok()?, 16) != Ok(crc32fast::hash(json)) {
        return None;
    }
    let document = Document::parse_within(json, MAX_DEPTH, MAX_VALUES).ok()?;
    let root = document.root();
    let blocks = root.get("blocks").items().map(read_block).collect::<Option<_>>()?;
    Some(Envelope { issuer: root.get("issuer").tag().parse().ok()?, blocks })
}

fn read_block(block: Value<'_>) -> Option<Opened> {
    let number = |key| usize::try_from(block.given(key)?.raw().to_integer()?).ok();
    let string = |value: Value<'_>| {
        value.string().filter(|text| !text.is_empty()).map(|text| text.raw().to_owned())
    };
    let extras = block.get("extra");
    let extra = |key| Some((key, string(extras.get(key))?));
    let kind = block.get("kind").tag();
    Some(Opened {
        kind: KINDS.iter().find(|(_, name)| kind == *name)?.0,
        index: number("index")?,
        text_bytes: number("text_bytes")?,
        calls: number("calls")?,
        text: string(block.get("text")).unwrap_or_default(),
        signature: string(block.get("signature")),
        id: string(block.get("id")),
        extra: EXTRAS.into_iter().filter_map(extra).collect(),
    })
}
