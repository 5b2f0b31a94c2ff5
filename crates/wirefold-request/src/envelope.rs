//! Carries a server's signatures and encrypted reasoning through a client of another dialect.
//!
//! An envelope is standard base64 of `wirefold`, one digit for the version, a CRC-32 in eight hex
//! digits, and the JSON that it is the checksum of: `{"issuer": TARGET, "blocks": [...]}`. Each block
//! has the members of [`Sealed`]. Clients keep envelopes in their histories, so every later release
//! must open those in `corpus/envelopes`.

use json_shape::{Document, Writer};
use smallvec::SmallVec;

use crate::Target;
use crate::lookup::{Lookup, Value};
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

pub(crate) struct Envelope<'a> {
    pub(crate) issuer: Target,
    pub(crate) blocks: SmallVec<[Box<Opened<'a>>; 2]>,
}

/// A [`Sealed`] block that has come back. Its strings are escaped for JSON.
pub(crate) struct Opened<'a> {
    pub(crate) kind: SealedKind,
    pub(crate) index: usize,
    pub(crate) text_bytes: usize,
    pub(crate) calls: usize,
    pub(crate) text: &'a str,
    pub(crate) signature: Option<&'a str>,
    pub(crate) id: Option<&'a str>,
    extra: [Option<&'a str>; EXTRAS.len()],
}

/// The members of `extra` that a next turn repeats.
const EXTRAS: [&str; 4] = ["item_id", "type", "phase", "format"];

impl Opened<'_> {
    pub(crate) fn extra(&self, key: &str) -> Option<&str> {
        self.extra[EXTRAS.iter().position(|&name| name == key)?]
    }

    /// Leaves only what any model may read.
    pub(crate) fn without_state(mut self: Box<Self>) -> Box<Self> {
        (self.signature, self.id, self.extra) = Default::default();
        self
    }
}

/// Whether `value` is meant as an envelope, even a damaged one.
pub(crate) fn is_envelope(value: Value<'_>) -> bool {
    value.string().is_some_and(|text| text.head(START.len()).starts_with(START))
}

/// Opens each of `signatures`, or gives `None` unless it is an intact envelope of a known version.
/// All are decoded into `bytes`, which their blocks then borrow.
pub(crate) fn open_all<'a>(
    signatures: &[Value<'_>],
    bytes: &'a mut Vec<u8>,
) -> impl Iterator<Item = Option<Envelope<'a>>> + use<'a> {
    let texts = signatures.iter().map(|it| it.string().filter(|_| is_envelope(*it)));
    bytes.reserve_exact(texts.clone().flatten().map(|text| text.raw().len() * 3 / 4).sum());
    let decode = |text: Option<Text<'_>>| {
        let start = bytes.len();
        crate::base64::decode(&text?.decode(), bytes)?;
        is_intact(&bytes[start..]).then_some(start + HEADER.len() + CHECKSUM_LEN..bytes.len())
    };
    let places: Vec<_> = texts.map(decode).collect();
    let bytes = &*bytes;
    places.into_iter().map(|place| read(&bytes[place?]))
}

fn is_intact(envelope: &[u8]) -> bool {
    let parts = envelope.strip_prefix(HEADER.as_bytes());
    parts.and_then(|it| it.split_at_checked(CHECKSUM_LEN)).is_some_and(|(checksum, json)| {
        let checksum = str::from_utf8(checksum).unwrap_or_default();
        u32::from_str_radix(checksum, 16) == Ok(crc32fast::hash(json))
    })
}

fn read(json: &[u8]) -> Option<Envelope<'_>> {
    let document = Document::parse_within(json, MAX_DEPTH, MAX_VALUES).ok()?;
    let (root, mut blocks) = (document.untraced_root(), SmallVec::new());
    for block in root.get("blocks").items() {
        blocks.push(read_block(block, document.text())?);
    }
    Some(Envelope { issuer: root.get("issuer").tag().parse().ok()?, blocks })
}

fn read_block<'a>(block: Value<'_>, json: &'a str) -> Option<Box<Opened<'a>>> {
    let number = |value: Value<'_>| usize::try_from(value.raw().to_integer()?).ok();
    let string = |value: Value<'_>| {
        value.has_text().then(|| &json[value.span().start + 1..value.span().end - 1])
    };
    let kind = block.get("kind").tag();
    let extras = |extra: Value<'_>| EXTRAS.map(|key| string(extra.get(key)));
    Some(Box::new(Opened {
        kind: KINDS.iter().find(|(_, name)| kind == *name)?.0,
        index: number(block.given("index")?)?,
        text_bytes: number(block.given("text_bytes")?)?,
        calls: number(block.given("calls")?)?,
        text: string(block.get("text")).unwrap_or_default(),
        signature: string(block.get("signature")),
        id: string(block.get("id")),
        extra: block.given("extra").map(extras).unwrap_or_default(),
    }))
}
