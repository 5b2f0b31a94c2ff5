//! The blocks of a user message or a tool result, as OpenAI's parts.

use json_shape::Value;

use super::output::{Json, Rope, rope};
use super::report::Reports;
use crate::block::Source;
use crate::lookup::Lookup;
use crate::text::Text;

pub(super) enum Part<'a> {
    Text(Rope<'a>),
    Media(Json<'a>),
}

impl<'a> Part<'a> {
    pub(super) fn into_json(self) -> Json<'a> {
        match self {
            Self::Text(text) => Json::tagged("text", Json::String(text)),
            Self::Media(media) => media,
        }
    }
}

/// The text of a text block, whose other keys are reported. `None` for any other block.
pub(super) fn block_text<'a>(block: Value<'a>, reports: &mut Reports) -> Option<Text<'a>> {
    let text = block.get_text("text").filter(|_| is_type(block, "text"))?;
    reports.other_keys(block, &["type", "text"]);
    Some(text)
}

pub(super) fn is_type(block: Value<'_>, kind: &str) -> bool {
    block.get_str("type").as_deref() == Some(kind)
}

/// Whether a tool result says that its tool failed. Its unused keys are reported.
pub(super) fn read_result(result: Value<'_>, reports: &mut Reports) -> bool {
    reports.other_keys(result, &["type", "tool_use_id", "content", "is_error", "status"]);
    result.given("is_error").is_some_and(Value::is_true)
        || result.get_str("status").as_deref() == Some("failed")
}

/// Collects parts. The check has passed, so every payload met here is sound.
pub(super) struct Parts<'a, 'r, 'q> {
    parts: Vec<Part<'a>>,
    reports: &'r mut Reports<'q>,
}

impl<'a, 'r, 'q> Parts<'a, 'r, 'q> {
    pub(super) fn of_content(
        content: Option<Value<'a>>,
        reports: &'r mut Reports<'q>,
    ) -> Vec<Part<'a>> {
        let mut this = Self { parts: Vec::new(), reports };
        this.content(content, Self::block);
        this.parts
    }

    pub(super) fn of_block(block: Value<'a>, reports: &'r mut Reports<'q>) -> Vec<Part<'a>> {
        let mut this = Self { parts: Vec::new(), reports };
        this.block(block);
        this.parts
    }

    fn content(&mut self, content: Option<Value<'a>>, each: fn(&mut Self, Value<'a>)) {
        match content.and_then(Value::string) {
            Some(text) => self.text(text),
            None => self.reports.list(content).for_each(|block| each(self, block)),
        }
    }

    fn block(&mut self, block: Value<'a>) {
        let converted = match block.get_str("type").as_deref() {
            Some("image") => self.image(block),
            Some("document") => self.document(block),
            Some("tool_reference") => self.tool_reference(block),
            Some("search_result") => return self.search_result(block),
            Some("tool_result") => return self.nested_result(block),
            _ => return self.text_block(block),
        };
        if converted.is_none() {
            self.unsupported(block);
        }
    }

    fn text_block(&mut self, block: Value<'a>) {
        match block_text(block, self.reports) {
            Some(text) => self.text(text),
            None => self.unsupported(block),
        }
    }

    fn image(&mut self, block: Value<'a>) -> Option<()> {
        let source = block.given("source")?;
        let url = match Source::of(source) {
            Source::Base64 => self.data_url(source)?,
            Source::Url => {
                let url = source.get_text("url")?;
                self.reports.other_keys(source, &["type", "url"]);
                Json::word(url.raw())
            }
            _ => return None,
        };
        self.reports.other_keys(block, &["type", "source"]);
        self.parts.push(Part::Media(Json::tagged("image_url", Json::Object(vec![("url", url)]))));
        Some(())
    }

    fn document(&mut self, block: Value<'a>) -> Option<()> {
        let source = block.given("source")?;
        match Source::of(source) {
            Source::Base64 => {
                let data = self.data_url(source)?;
                let file = vec![("filename", Json::word("document.pdf")), ("file_data", data)];
                self.document_heading(block);
                self.parts.push(Part::Media(Json::tagged("file", Json::Object(file))));
            }
            Source::Text => {
                let text = source.get_text("data")?;
                self.reports.other_keys(source, &["type", "media_type", "data"]);
                self.document_heading(block);
                self.text(text);
            }
            Source::Content => {
                self.reports.other_keys(source, &["type", "content"]);
                self.document_heading(block);
                self.content(source.given("content"), Self::block);
            }
            Source::Url | Source::Other => return None,
        }
        Some(())
    }

    fn document_heading(&mut self, block: Value<'a>) {
        self.reports.other_keys(block, &["type", "source", "title", "context"]);
        for key in ["title", "context"] {
            match self.string(block, key) {
                "" => {}
                text => self.parts.push(Part::Text(rope(["[document ", key, ": ", text, "]"]))),
            }
        }
    }

    fn search_result(&mut self, block: Value<'a>) {
        self.reports.other_keys(block, &["type", "title", "source", "content"]);
        let (title, source) = (self.string(block, "title"), self.string(block, "source"));
        self.parts.push(Part::Text(rope(["[search result: ", title, " (", source, ")]"])));
        self.content(block.given("content"), Self::text_block);
    }

    fn tool_reference(&mut self, block: Value<'a>) -> Option<()> {
        let name = block.get_text("tool_name")?;
        self.parts.push(Part::Text(rope(["[tool available: ", name.raw(), "]"])));
        self.reports.add(block, "replaced by a note that names the tool");
        self.reports.other_keys(block, &["type", "tool_name"]);
        Some(())
    }

    fn nested_result(&mut self, block: Value<'a>) {
        if read_result(block, self.reports) {
            let flag =
                block.given("is_error").filter(|flag| flag.is_true()).or(block.given("status"));
            self.reports.add(flag.unwrap_or(block), "dropped: a nested result is flattened");
        }
        self.content(block.given("content"), Self::block);
    }

    fn unsupported(&mut self, block: Value<'a>) {
        let kind = block.get_text("type").map_or("unknown", Text::raw);
        self.parts.push(Part::Text(rope(["[unsupported content omitted: ", kind, "]"])));
        self.reports.add(block, "replaced by a note: this block or its source is not translated");
    }

    fn text(&mut self, text: Text<'a>) {
        if !text.is_empty() {
            self.parts.push(Part::Text(rope([text.raw()])));
        }
    }

    fn data_url(&mut self, source: Value<'a>) -> Option<Json<'a>> {
        let (mime, data) = (source.get_text("media_type")?, source.get_text("data")?);
        self.reports.other_keys(source, &["type", "media_type", "data"]);
        Some(Json::String(rope(["data:", mime.raw(), ";base64,", data.raw()])))
    }

    /// An optional string, still escaped. If it is something else, that is reported.
    fn string(&mut self, block: Value<'a>, key: &str) -> &'a str {
        let Some(value) = block.given(key) else { return "" };
        if value.string().is_none() {
            self.reports.add(value, "dropped: it is not a string");
        }
        value.string().unwrap_or_default().raw()
    }
}
