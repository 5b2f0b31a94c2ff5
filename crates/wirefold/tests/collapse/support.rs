use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use wirefold::{Builder, Collapsed, Collapser, Delta, Dialect, Fold, Scope};

use crate::oracle::Oracle;

pub struct Case {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub dialect: Dialect,
    pub expected: Value,
}

/// Every stream in the corpus.
pub fn cases() -> impl Iterator<Item = Case> {
    let files = ["cases", "quirks", "faults", "endings", "markup"]
        .map(|folder| testkit::files_under(&testkit::corpus(folder)));
    files.into_iter().flatten().filter_map(|path| {
        let expected: Value =
            serde_json::from_slice(&fs::read(path.with_extension("expected.json")).ok()?).unwrap();
        let dialect = expected["dialect"].as_str().unwrap().parse().unwrap();
        // The command's tests have those with an HTTP head, and those of other APIs.
        let is_body = path.extension()? != "http" && expected["command"] != "foreign";
        is_body.then(|| Case { bytes: fs::read(&path).unwrap(), path, dialect, expected })
    })
}

pub fn named(dialect: Dialect) -> Builder {
    Collapser::builder().dialect(dialect)
}

pub fn collapse<'a>(builder: Builder, chunks: impl IntoIterator<Item = &'a [u8]>) -> Collapsed {
    let mut collapser = builder.build();
    chunks.into_iter().for_each(|chunk| collapser.push(chunk));
    collapser.finish()
}

/// The one result that a stream gives whole, byte by byte and cut at every offset, with the shape
/// cache on and off.
#[track_caller]
pub fn collapse_every_way(builder: Builder, stream: impl AsRef<[u8]>) -> Collapsed {
    let stream = stream.as_ref();
    let result = collapse(builder.shape_cache(false), [stream]);
    // The time is quadratic, so the few long streams are cut at a sample of their offsets.
    let is_tried = |at: usize| at < 2 || stream.len() <= 4096 || at.is_multiple_of(17);
    for (_, chunks) in testkit::every_cut(stream).enumerate().filter(|(at, _)| is_tried(*at)) {
        for cache in [true, false] {
            let again = collapse(builder.shape_cache(cache), chunks.iter().copied());
            assert_eq!(
                again,
                result,
                "cache {cache}, first chunk of {}",
                chunks.first().map_or(0, |c| c.len())
            );
        }
    }
    result
}

/// The live deltas, which must fold into the result.
pub fn deltas(builder: Builder, stream: &[u8]) -> Vec<String> {
    let (mut collapser, mut fold, mut lines) =
        (builder.harmony(false).build(), Fold::new(), Vec::new());
    let mut oracle = Oracle::default();
    let mut on_delta = |delta: Delta<'_>| {
        oracle.push(delta);
        fold.push(delta);
        lines.push(describe(delta));
    };
    collapser.push_with(stream, &mut on_delta);
    let result = collapser.finish_with(&mut on_delta);
    oracle.assert_gives(&result);
    let mut folded = fold.finish();
    // These come from the finished message, and so have no delta.
    folded.integrity.broken_calls = result.integrity.broken_calls;
    folded.integrity.markup.clone_from(&result.integrity.markup);
    assert_eq!(folded, result.response);
    lines
}

pub fn describe(delta: Delta<'_>) -> String {
    let line = match delta {
        Delta::Start { choice, block, kind, id, name } => {
            let labels: Vec<_> = id.into_iter().chain(name).collect();
            format!("{choice}.{block} start {kind:?} {}", labels.join(" "))
        }
        Delta::Append { choice, block, field, text } => {
            format!("{choice}.{block} append {field:?} <{text}>")
        }
        Delta::Replace { choice, block, field, text } => {
            format!("{choice}.{block} replace {field:?} <{text}>")
        }
        Delta::Attach { to: Scope::Block { choice, block }, attachment } => {
            format!("{choice}.{block} {attachment:?}")
        }
        Delta::Attach { to, attachment } => format!("{to:?} {attachment:?}"),
        Delta::End { choice, block } => format!("{choice}.{block} end"),
        Delta::Finish { choice, reason, stop } => format!("{choice} finish {reason} {stop:?}"),
        Delta::Usage(usage) => {
            format!("usage {:?} {:?}", usage.total_input_tokens, usage.total_output_tokens)
        }
        Delta::Metadata(fact) => format!("{fact:?}"),
        other => format!("{other:?}"),
    };
    line.trim_end().replace("\\\"", "'").replace('"', "'")
}

/// Server-sent events with these payloads.
pub fn sse<S: AsRef<str>>(payloads: impl IntoIterator<Item = S>) -> String {
    payloads.into_iter().map(|payload| format!("data: {}\n\n", payload.as_ref())).collect()
}

/// An OpenAI chat chunk with this delta.
pub fn chunk(delta: &str) -> String {
    format!(r#"{{"choices":[{{"delta":{delta}}}]}}"#)
}

/// An OpenAI chat chunk with this JSON string's content.
pub fn text(escaped: &str) -> String {
    chunk(&format!(r#"{{"content":"{escaped}"}}"#))
}

/// An EventStream message with string headers.
pub fn message(headers: &[(&str, &str)], payload: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let headers = headers
        .iter()
        .map(|&(name, value)| eventstream::Header::new(name, eventstream::Value::String(value)));
    eventstream::write_message(&mut bytes, headers, payload.as_bytes()).unwrap();
    bytes
}

/// The blocks of choice 0, as JSON.
pub fn blocks(result: &Collapsed) -> Value {
    serde_json::to_value(&result.choices[0].blocks).unwrap()
}
