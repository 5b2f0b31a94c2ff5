//! Strings that are escaped for JSON, and writing them.

use std::borrow::Cow;

use json_shape::{Unescaper, Writer};

use crate::lookup::Value;

/// What lies between the quotes of a JSON string.
pub(super) type Str<'a> = Cow<'a, str>;

pub(super) type Out<'a> = Writer<'a, String>;

pub(super) fn escaped(text: &str) -> Str<'static> {
    let mut escaped = String::with_capacity(text.len() + text.len() / 8);
    escaped.extend(json_shape::escape(text));
    escaped.into()
}

pub(super) fn unescaped(text: &str) -> Cow<'_, str> {
    if text.contains('\\') { Unescaper::whole(text.as_bytes()).into() } else { text.into() }
}

/// A value as it is written, unless that takes several lines. No server minds spaces between tokens.
pub(super) fn on_one_line(value: Value<'_>) -> Cow<'_, str> {
    if has_line_break(value.source()) { value.compact() } else { value.source().into() }
}

pub(super) fn has_line_break(json: &str) -> bool {
    memchr::memchr2(b'\n', b'\r', json.as_bytes()).is_some()
}

/// Whether an escaped string is only whitespace.
pub(super) fn is_blank(mut text: &str) -> bool {
    loop {
        text = text.trim_start();
        let len = match text.as_bytes() {
            [] => return true,
            [b'\\', b'n' | b'r' | b't' | b'f', ..] => 2,
            [b'\\', b'u', ..] if unescaped(&text[..6]).trim().is_empty() => 6,
            _ => return false,
        };
        text = &text[len..];
    }
}

/// Ways to write one member of an object, whose key needs no escape.
pub(super) trait Members {
    /// A string that is escaped already.
    fn text(&mut self, key: &str, text: &str) -> &mut Self;

    fn text_if(&mut self, key: &str, text: Option<&str>) -> &mut Self;

    fn raw_if(&mut self, key: &str, json: Option<&str>) -> &mut Self;

    /// One string, of `start` and then `lines` with a line break between them.
    fn lines<'t>(&mut self, key: &str, start: &'t str, lines: impl Iterator<Item = &'t str>);

    fn nest(&mut self, key: &str, members: impl FnOnce(&mut Self)) -> &mut Self;

    /// A list with an object for each item.
    fn objects<T>(
        &mut self,
        key: &str,
        items: impl IntoIterator<Item = T>,
        members: impl FnMut(&mut Self, T),
    ) -> &mut Self;
}

impl Members for Out<'_> {
    #[inline(always)]
    fn text(&mut self, key: &str, text: &str) -> &mut Self {
        self.plain_key(key).escaped(text)
    }

    #[inline(always)]
    fn text_if(&mut self, key: &str, text: Option<&str>) -> &mut Self {
        match text {
            Some(text) => self.text(key, text),
            None => self,
        }
    }

    #[inline(always)]
    fn raw_if(&mut self, key: &str, json: Option<&str>) -> &mut Self {
        match json {
            Some(json) => self.plain_key(key).raw(json),
            None => self,
        }
    }

    fn lines<'t>(&mut self, key: &str, start: &'t str, lines: impl Iterator<Item = &'t str>) {
        let starts = [start].into_iter().chain(std::iter::repeat("\\n"));
        self.plain_key(key).escaped_string(starts.zip(lines).flat_map(<[&str; 2]>::from));
    }

    #[inline(always)]
    fn nest(&mut self, key: &str, members: impl FnOnce(&mut Self)) -> &mut Self {
        self.plain_key(key).object(members)
    }

    #[inline(always)]
    fn objects<T>(
        &mut self,
        key: &str,
        items: impl IntoIterator<Item = T>,
        mut members: impl FnMut(&mut Self, T),
    ) -> &mut Self {
        self.plain_key(key).array(|out| {
            items.into_iter().for_each(|item| _ = out.object(|out| members(out, item)));
        })
    }
}

/// The JSON that `write` gives.
pub(super) fn written(write: impl FnOnce(&mut Out<'_>)) -> String {
    let mut json = String::with_capacity(256);
    write(&mut Writer::new(&mut json));
    json
}
