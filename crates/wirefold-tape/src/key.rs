use std::fmt;

use serde_json::Number;
use sha2::{Digest, Sha256};

use crate::Request;
use crate::json::{Node, Shape};

/// A hash of a request, which is the same for all requests that count as equal. It prints as 64
/// hexadecimal digits, or fewer with a precision such as `{:.8}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key([u8; 32]);

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.map(|byte| format!("{byte:02x}")).concat())
    }
}

impl Key {
    pub(crate) fn of(request: &Request) -> Self {
        let mut digest = Sha256::new();
        for text in [request.method.as_str(), &request.path, request.body.kind.name()] {
            add_text(&mut digest, b's', text);
        }
        request.host.iter().for_each(|host| add_text(&mut digest, b'h', host));
        add_value(&mut digest, request.query.root());
        add_value(&mut digest, request.body.value.root());
        Self(digest.finalize().into())
    }
}

/// One spelling for each number, so that `1.0` is `1`.
pub fn spell(number: Number) -> String {
    match (number.as_i128(), number.as_f64()) {
        (Some(integer), _) => integer.to_string(),
        // Adding zero turns -0 into 0.
        (None, Some(float)) => (float + 0.0).to_string(),
        (None, None) => number.to_string(),
    }
}

fn add_value(digest: &mut Sha256, value: Node<'_>) {
    match value.shape() {
        Shape::Null | Shape::Bool => digest.update(&value.text()[..1]),
        Shape::Number => add_text(digest, b'#', &value.as_number().map(spell).unwrap_or_default()),
        Shape::String => add_text(digest, b's', &value.as_str().unwrap_or_default()),
        Shape::Array | Shape::Object => {
            let children = value.children().count();
            match value.shape() {
                Shape::Array => add_length(digest, b'[', children),
                _ => add_length(digest, b'{', children / 2),
            }
            value.children().for_each(|child| add_value(digest, child));
        }
    }
}

fn add_text(digest: &mut Sha256, tag: u8, text: &str) {
    add_length(digest, tag, text.len());
    digest.update(text);
}

fn add_length(digest: &mut Sha256, tag: u8, length: usize) {
    digest.update([tag]);
    digest.update((length as u64).to_le_bytes());
}
