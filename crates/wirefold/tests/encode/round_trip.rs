//! The round trip of one stream, for the corpus test and for the `round_trip` example.

use std::path::{Path, PathBuf};

use wirefold::{Block, Collapsed, Collapser, Content, Dialect, Encoded, Encoder, Json, Usage};

/// The streams below `folder`: the files that have a `NAME.expected.json` beside them.
pub fn streams_under(folder: &Path) -> Vec<PathBuf> {
    let is_stream = |path: &PathBuf| path.with_extension("expected.json").is_file();
    testkit::files_under(folder).into_iter().filter(is_stream).collect()
}

pub fn collapse(dialect: Option<Dialect>, bytes: &[u8]) -> Collapsed {
    let mut collapser = Collapser::builder().dialect(dialect).build();
    collapser.push(bytes);
    collapser.finish()
}

/// Checks that the stream and the native body of a result read back as that result.
///
/// A body cannot always hold the blocks in their order, and must then say so. Gives what it said.
pub fn check(result: &Collapsed) -> Result<Option<String>, String> {
    let Some(dialect) = result.dialect else {
        let back = collapse(None, result.to_native().bytes());
        return if result.error.is_some() {
            same("native", &summary(result, result), &summary(&back, result))
        } else {
            Ok(())
        }
        .map(|()| None);
    };
    for size in [1, 7, usize::MAX] {
        let stream = Encoder::new(dialect).with_piece_size(size).encode(result);
        let back = collapse(Some(dialect), stream.bytes());
        same("stream", &summary(result, result), &summary(&back, result))?;
        same(
            "stream",
            &blocks(&unreported(result, &stream), false),
            &blocks(&unreported(&back, &stream), false),
        )?;
    }
    if !result.is_whole() {
        return Ok(None);
    }

    let body = result.to_native();
    let back = collapse(Some(dialect), body.bytes());
    same("native", &summary(result, result), &summary(&back, result))?;
    let (result, back) = (&unreported(result, &body), unreported(&back, &body));
    match (same("native", &blocks(result, true), &blocks(&back, true)), rearrangement(&body)) {
        (Ok(()), _) => Ok(None),
        (Err(difference), None) => Err(difference),
        (Err(_), said) => same("native", &substance(result), &substance(&back)).map(|()| said),
    }
}

/// A result without what a dialect has no way to say again: the extras that the reports name, and a
/// block that the server withdrew.
fn unreported(result: &Collapsed, encoded: &Encoded) -> Collapsed {
    let named: Vec<_> =
        encoded.reports().iter().filter_map(|it| Some(it.path.split_once("].extra.")?.1)).collect();
    let mut result = result.clone();
    for blocks in result.choices.iter_mut().map(|choice| &mut choice.blocks) {
        blocks.retain(|it| it.extra.get("incomplete").is_none());
        blocks.iter_mut().for_each(|block| block.extra.retain(|key, _| !named.contains(&key)));
    }
    result
}

fn rearrangement(body: &Encoded) -> Option<String> {
    let mut reports = body.reports().iter();
    reports.find(|report| report.reason.starts_with("moved")).map(ToString::to_string)
}

/// Whether the provider's usage object holds the input count, which may also have come from elsewhere.
fn has_own_count(usage: &Usage) -> bool {
    let count = usage.input_tokens.map(|count| count as f64);
    count.is_none()
        || usage
            .raw
            .iter()
            .any(|(key, json)| key == "tokens" || json.as_str().parse().ok() == count)
}

fn summary(result: &Collapsed, source: &Collapsed) -> Vec<String> {
    // An error with no dialect is written alone.
    let mut usage = result.usage.clone().filter(|_| source.dialect.is_some());
    // Counts under another API's names are written under this one's, with its details.
    let is_renamed = source.usage.iter().any(|it| it.raw.get("prompt_tokens").is_some());
    if let Some(it) =
        usage.as_mut().filter(|_| is_renamed && source.dialect == Some(Dialect::OpenAiResponses))
    {
        (it.raw, it.cache_read_tokens, it.cache_write_tokens, it.reasoning_tokens) =
            Default::default();
    }
    // It is written in Anthropic's form, whichever model family it came from.
    if let Some(Usage { raw, .. }) = &mut usage
        && (result.dialect == Some(Dialect::BedrockInvoke)
            || !source.usage.iter().all(has_own_count))
    {
        raw.retain(|_, _| false);
    }
    let error = result.error.as_ref().map(|error| (&error.message, &error.kind));
    let finishes =
        result.choices.iter().map(|it| format!("{:?}", (it.index, &it.finish_reason, it.stop)));
    let rest = [
        format!("{:?}", (result.outcome(), error, &result.id, &result.model)),
        format!("{usage:?}"),
    ];
    finishes.chain(rest).collect()
}

/// A body is one line, so arguments that it holds as an object lose their line breaks.
fn blocks(result: &Collapsed, in_body: bool) -> Vec<String> {
    let describe = |block: &Block| {
        let mut block = block.clone();
        if let Content::ToolCall { arguments, .. } = &mut block.content
            && in_body
            && arguments.contains(['\n', '\r'])
        {
            *arguments = Json::new(arguments).into();
        }
        format!("{block:?}")
    };
    result.choices.iter().flat_map(|choice| &choice.blocks).map(describe).collect()
}

/// What does not depend on the order of blocks of different kinds.
fn substance(result: &Collapsed) -> Vec<String> {
    let mut all = blocks(result, true);
    all.retain(|block| {
        !block.contains("content: Text {") && !block.contains("content: Reasoning {")
    });
    all.sort();
    for choice in &result.choices {
        let citations = choice.blocks.iter().flat_map(|block| match &block.content {
            Content::Text { citations, .. } => &citations[..],
            _ => &[],
        });
        let signatures: Vec<_> =
            choice.blocks.iter().filter_map(|it| it.signature.as_ref()).collect();
        let citations: Vec<_> = citations.collect();
        all.push(format!("{:?}", (choice.text(), choice.reasoning(), citations, signatures.len())));
    }
    all
}

fn same(form: &str, before: &[String], after: &[String]) -> Result<(), String> {
    let positions = 0..before.len().max(after.len());
    let Some(at) = positions.into_iter().find(|&at| before.get(at) != after.get(at)) else {
        return Ok(());
    };
    let show = |list: &[String]| list.get(at).map_or("nothing", String::as_str).to_owned();
    Err(format!("{form}: {:.400}\n  read back as {:.400}", show(before), show(after)))
}
