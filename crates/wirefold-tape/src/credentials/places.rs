//! Credentials in headers, in URLs, and in bytes that cannot be parsed.

use http::HeaderMap;
use http::header::COOKIE;
use memchr::memmem;

use super::names::Name;
use crate::Pointer;
use crate::json::{Node, Shape};
use crate::secrets::{KnownCredentials, Secrets};

pub fn note_headers(headers: &HeaderMap, secrets: &mut Secrets) {
    for (header, value) in headers {
        let (name, value) = (Name::new(header.as_str()), value.to_str().unwrap_or_default());
        let is_secret = name.is_parameter() || name.ends_in(&["auth", "key", "token"]);
        if header == COOKIE {
            let cookies = value.split(';').filter_map(|cookie| cookie.split_once('='));
            cookies.for_each(|(_, value)| secrets.note(value));
        } else if is_secret && !name.is_harmless() {
            secrets.note(value);
        }
    }
}

/// Notes the strings in a value that was removed.
pub fn note_value(value: Node<'_>, secrets: &mut Secrets) {
    match value.shape() {
        Shape::Array => value.children().for_each(|item| note_value(item, secrets)),
        // A server's own header can have any name, so all are secret but those known not to be.
        Shape::Object => {
            let named = value.members().filter(|(name, _)| !Name::new(name).is_harmless());
            named.for_each(|(_, member)| note_value(member, secrets));
        }
        _ => value.as_str().iter().for_each(|text| secrets.note(text)),
    }
}

/// The URL without its user, password and credential parameters.
pub fn clean_url(url: &str, secrets: &mut Secrets) -> String {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let mut clean = address.to_owned();
    if let Some((scheme, rest)) = address.split_once("//")
        && let Some((user, _)) = rest.split('/').next().and_then(|host| host.rsplit_once('@'))
    {
        user.split(':').for_each(|part| secrets.note(part));
        clean = format!("{scheme}//{}", &rest[user.len() + 1..]);
    }
    let mut separator = '?';
    for pair in query.split('&') {
        match form_urlencoded::parse(pair.as_bytes()).next() {
            Some((name, value)) if Name::new(&name).is_parameter() => secrets.note(&value),
            Some(_) => {
                clean.push(std::mem::replace(&mut separator, '&'));
                clean.push_str(pair);
            }
            None => {}
        }
    }
    clean
}

/// Whether bytes that cannot be taken apart name a field that would have been removed.
pub fn may_be_in(bytes: &[u8], redact: &[Pointer]) -> bool {
    let mut keys = redact.iter().filter_map(Pointer::last_key);
    names_in_quotes(bytes).any(|name| name.is_certain())
        || keys.any(|key| memmem::find(bytes, key.as_bytes()).is_some())
}

/// Each short run of text that follows a quotation mark.
pub fn names_in_quotes(bytes: &[u8]) -> impl Iterator<Item = Name> {
    let words = bytes.split(|byte| matches!(byte, b'"' | b'\'')).skip(1);
    words.filter(|word| word.len() < 64).filter_map(|word| str::from_utf8(word).ok()).map(Name::new)
}

impl KnownCredentials {
    /// Adds the user, the password and the credential parameters of a URL.
    pub fn add_from_url(&self, url: &str) {
        let mut secrets = Secrets::default();
        clean_url(url, &mut secrets);
        self.add_all(secrets);
    }
}
