//! What the readers share. A reader claims each member that it uses, and the rest are reported.

use crate::lookup::{Lookup, Value};
use crate::report::Reports;
use crate::request::Misshapen;
use crate::translate::conversation::{
    Body, Conversation, Effort, Mark, Media, Number, Part, Reasoning, ServerTool, Source,
    UNKNOWN_TYPE,
};
use crate::translate::json::{Str, escaped};
use crate::translate::profile::Profile;

pub(super) struct Reader<'a, 'r> {
    pub read: &'r mut Conversation<'a>,
    pub profile: &'r Profile,
    pub reports: &'r mut Reports<'a>,
    /// The first value that makes the request unusable.
    pub fault: Option<Misshapen<'a>>,
}

/// Look-ups that mark what they find as used. A member of the wrong kind stays unclaimed.
pub(super) trait Claim<'a>: Sized {
    fn claim(self, key: &str) -> Value<'a>;

    /// This string, still escaped.
    fn claimed_text(self) -> Option<&'a str>;

    fn claim_text(self, key: &str) -> Option<&'a str>;

    /// A name or an id, escaped in one standard way so that it can be compared.
    fn claim_word(self, key: &str) -> Option<Str<'a>>;

    fn claim_flag(self, key: &str) -> Option<bool>;

    fn claim_object(self, key: &str) -> Option<Value<'a>>;
}

impl<'a> Claim<'a> for Value<'a> {
    #[inline(always)]
    fn claim(self, key: &str) -> Self {
        self.get(key).take()
    }

    #[inline(always)]
    fn claimed_text(self) -> Option<&'a str> {
        let text = self.escaped_text()?;
        self.take();
        Some(text)
    }

    #[inline(always)]
    fn claim_text(self, key: &str) -> Option<&'a str> {
        self.get(key).claimed_text()
    }

    #[inline(always)]
    fn claim_word(self, key: &str) -> Option<Str<'a>> {
        let value = self.get(key);
        let text = value.claimed_text()?;
        Some(if value.has_escape() { escaped(&value.tag()) } else { text.into() })
    }

    #[inline(always)]
    fn claim_flag(self, key: &str) -> Option<bool> {
        let value = self.get(key);
        value.is_bool().then(|| value.take().is_true())
    }

    #[inline(always)]
    fn claim_object(self, key: &str) -> Option<Self> {
        let value = self.get(key);
        value.is_object().then(|| value.take())
    }
}

impl<'a> Reader<'a, '_> {
    /// Reports the members of `object` that were not claimed. Null says nothing.
    #[inline(always)]
    pub fn rest(&mut self, object: Value<'a>) {
        for member in object.members().filter(|it| !it.is_taken() && it.is_present()) {
            self.unclaimed(member);
        }
    }

    #[inline(never)]
    fn unclaimed(&mut self, member: Value<'a>) {
        // Many others have something like them in some target.
        match &*member.name() {
            "cache_control" | "citations" if !self.profile.cache_marks => {
                self.reports.add(member, self.profile.lacks_it());
            }
            _ => self.reports.add(member, "dropped: it is not translated"),
        }
    }

    pub fn refuse(&mut self, value: Value<'a>, problem: &str) {
        self.fault.get_or_insert_with(|| value.misshapen(problem));
    }

    /// The items of what should be a list. If it is something else, that is reported.
    pub fn list(&mut self, list: Value<'a>) -> impl Iterator<Item = Value<'a>> + use<'a> {
        if list.take().is_present() && !list.is_array() {
            self.reports.add(list, "dropped: it is not a list");
        }
        list.items()
    }

    /// A number, also if it is written as a string, as Protocol Buffers may.
    #[inline(always)]
    pub fn number(&mut self, at: Value<'a>) -> Option<Number<'a>> {
        if at.is_present() { self.given_number(at, false) } else { None }
    }

    /// A number that must be whole, written with no fraction.
    #[inline(always)]
    pub fn count(&mut self, at: Value<'a>) -> Option<Number<'a>> {
        if at.is_present() { self.given_number(at, true) } else { None }
    }

    fn given_number(&mut self, at: Value<'a>, is_count: bool) -> Option<Number<'a>> {
        let json = at.take().escaped_text().unwrap_or_else(|| at.source());
        if let (Ok(whole), true) = (json.parse::<u32>(), at.is_number()) {
            return Some(Number { at, json: json.into(), value: whole.into() });
        }
        let is_json = at.is_number() || json_shape::is_json(json.as_bytes(), 0);
        let Some(value) = json.parse::<f64>().ok().filter(|_| is_json) else {
            self.refuse(at, "is not a number");
            return None;
        };
        if !is_count || !json.contains(['.', 'e', 'E']) {
            return Some(Number { at, json: json.into(), value });
        } else if value.fract() != 0.0 {
            self.refuse(at, "is not a whole number");
        }
        Some(Number { at, json: (value as i64).to_string().into(), value })
    }

    pub fn stream_flag(&mut self, root: Value<'a>) {
        if root.claim_flag("stream").is_none() && root.get("stream").is_present() {
            self.refuse(root.get("stream"), "is neither true nor false");
        }
    }

    pub fn stop_sequences(&mut self, list: Value<'a>) {
        for sequence in list.take().one_or_many() {
            if sequence.has_text() {
                self.read.settings.stop.push(sequence);
            } else {
                self.reports.add(sequence, "dropped: it is empty, or not a string");
            }
        }
    }

    /// Reads an effort by its name, in either case. One that is not known stays unclaimed.
    pub fn effort(&mut self, value: Value<'a>) -> Option<Reasoning> {
        let name = value.tag();
        let effort = Effort::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(&name));
        let reasoning =
            effort.map(Reasoning::Effort).or((name == "none").then_some(Reasoning::Off));
        reasoning.inspect(|_| _ = value.take())
    }

    /// A block's cache mark, if the target has marks. Otherwise it stays unclaimed.
    pub fn mark(&mut self, block: Value<'a>) -> Option<Mark> {
        if !self.profile.cache_marks {
            return None;
        } else if let Some(breakpoint) = block.claim_object("prompt_cache_breakpoint") {
            self.reports.add(breakpoint, "replaced by a cache mark with the default lifetime");
            return Some(Mark::Default);
        }
        let control = block.claim_object("cache_control")?;
        let ttl = control.get("ttl");
        let mark =
            [Mark::FiveMinutes, Mark::Hour].into_iter().find(|it| it.ttl() == Some(&ttl.tag()));
        mark.map(|_| ttl.take());
        control.claim("type");
        self.rest(control);
        Some(mark.unwrap_or(Mark::Default))
    }

    /// Finishes with a block: its mark goes on the last of `parts`, and the rest is reported.
    pub fn close(&mut self, block: Value<'a>, parts: &mut [Part<'a>]) {
        block.claim("type");
        if let Some(last) = parts.last_mut() {
            last.mark = self.mark(block).or(last.mark);
        }
        self.rest(block);
    }

    pub fn unsupported(&mut self, block: Value<'a>, kind: &str, parts: &mut Vec<Part<'a>>) {
        parts.push(Part::omitted(block, kind));
        self.reports.add(block, "replaced by a note: this block or its source is not translated");
    }

    pub fn server_tool(&mut self, at: Value<'a>, is_web_search: bool, domains: Option<Value<'a>>) {
        let domains = domains.filter(|list| list.is_array() && list.has_children());
        self.read.server_tools.push(ServerTool { at, is_web_search, domains });
    }
}

/// What a note calls a block.
pub(super) fn type_of(block: Value<'_>) -> &str {
    block.get_text("type").map_or("unknown", |kind| kind.raw())
}

/// Room for the parts of a string or a list, so that a long conversation has none to spare.
pub(super) fn parts_for(content: Value<'_>) -> Vec<Part<'_>> {
    let parts = |block: Value<'_>| 1 + usize::from(block.get("signature").is_present());
    Vec::with_capacity(content.one_or_many().map(parts).sum())
}

pub(super) fn push_text<'a>(at: Value<'a>, text: &'a str, parts: &mut Vec<Part<'a>>) {
    if !text.is_empty() {
        parts.push(Part::text(at, text));
    }
}

/// Adds a signature that belongs to the block `at`, if there is one.
pub(super) fn push_signature<'a>(at: Value<'a>, signature: Value<'a>, parts: &mut Vec<Part<'a>>) {
    if signature.claimed_text().is_some_and(|text| !text.is_empty()) {
        parts.push(Part::new(at, Body::Signature(signature)));
    }
}

pub(super) fn media_part<'a>(at: Value<'a>, media: Media<'a>) -> Part<'a> {
    Part::new(at, Body::Media(Box::new(media)))
}

/// A media type in lower case, with no parameters.
pub(super) fn mime(declared: Str<'_>) -> Str<'_> {
    let is_plain =
        |byte: u8| !byte.is_ascii_uppercase() && !b";\"\\".contains(&byte) && byte > b' ';
    if declared.bytes().all(is_plain) {
        return declared;
    }
    escaped(&declared.split(';').next().unwrap_or_default().trim().to_ascii_lowercase())
}

/// Media at a URL, whose type is told by its extension or else taken to be `usual`.
pub(super) fn linked<'a>(url: &'a str, usual: &'static str) -> Media<'a> {
    const OFFICE: &str = "application/vnd.openxmlformats-officedocument";
    static TYPES: [(&str, &str); 12] = [
        ("png", "image/png"),
        ("gif", "image/gif"),
        ("webp", "image/webp"),
        ("jpg", "image/jpeg"),
        ("jpeg", "image/jpeg"),
        ("pdf", "application/pdf"),
        ("txt", "text/plain"),
        ("csv", "text/csv"),
        ("md", "text/markdown"),
        ("docx", OFFICE),
        ("xlsx", OFFICE),
        ("pptx", OFFICE),
    ];
    let path = &url[..memchr::memchr2(b'?', b'#', url.as_bytes()).unwrap_or(url.len())];
    let extension = path.rsplit('.').next();
    let is_image = |mime: &str| mime.starts_with("image/");
    let known = TYPES.iter().find(|(name, mime)| {
        extension.is_some_and(|it| it.eq_ignore_ascii_case(name))
            && (usual == UNKNOWN_TYPE || is_image(mime) == is_image(usual))
    });
    Media::new(known.map_or(usual, |(_, mime)| mime), Source::Url(url))
}

/// Media in a string that is a `data:` URL or any other URL.
pub(super) fn from_url<'a>(url: Value<'a>, usual: &'static str) -> Option<Media<'a>> {
    let text = url.string().filter(|text| !text.is_empty())?;
    if !text.head(5).get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
        return Some(linked(url.claimed_text()?, usual));
    }
    let (header, payload) = text.split_after_comma()?;
    let header = header.decode();
    let parsed = media_sniff::DataUrl::parse(&header).filter(|parsed| parsed.is_base64)?;
    url.take();
    Some(Media::new(mime(parsed.declared_type.to_owned().into()), Source::Base64(payload.raw())))
}
