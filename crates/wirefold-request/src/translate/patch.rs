//! JSON Merge Patch (RFC 7396). Whatever the patch does not name is copied as it is written.

use json_shape::{Document, Writer};

use super::json::Out;
use super::translation::Translation;
use crate::lookup::{Lookup, Value};
use crate::{Error, ErrorKind, Target};

pub(super) fn apply(patch: &str, to: &mut Translation, target: Target) -> Result<(), Error> {
    // Both have been within the limits, give or take what a writer wraps around a value.
    let parse = |json| {
        Document::parse(str::as_bytes(json), usize::MAX)
            .map_err(|error| Error::new(ErrorKind::TooLarge, format!("cannot patch: {error}")))
    };
    let mut patched = String::with_capacity(to.request.len() + patch.len());
    let (request, patch) = (parse(&to.request)?, parse(patch)?);
    merge(request.untraced_root(), patch.untraced_root(), &mut Writer::new(&mut patched));
    if !matches!(target, Target::Gemini | Target::Bedrock) {
        let patch = patch.untraced_root();
        to.stream = patch.member("stream").map_or(to.stream, Value::is_true);
        to.model = patch.get_str("model").map(String::from).or(to.model.take());
    }
    drop((request, patch));
    to.request = patched;
    Ok(())
}

fn merge(old: Value<'_>, patch: Value<'_>, out: &mut Out<'_>) {
    if !patch.is_object() {
        out.raw(&patch.compact());
        return;
    }
    out.object(|out| {
        for kept in old.members().filter(|member| patch.member(&member.name()).is_none()) {
            out.key(&kept.name()).raw(kept.source());
        }
        for change in patch.members().filter(|change| change.is_present()) {
            let name = change.name();
            merge(old.get(&name), change, out.key(&name));
        }
    });
}
