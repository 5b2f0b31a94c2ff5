//! Streams that are cut short or corrupted.

use wirefold::{Collapsed, Delta, Dialect, Field, Outcome};

use crate::support::{Case, cases, collapse, named};

#[test]
fn a_cut_stream_invents_nothing_and_is_not_complete_before_its_ending() {
    for Case { path, bytes, dialect, .. } in cases() {
        let (whole, sent) = with_appends(dialect, &bytes);
        let ending = ending(dialect, &bytes, &whole);
        for len in 0..bytes.len() {
            let place = format!("{} cut at {len}", path.display());
            let (cut, received) = with_appends(dialect, &bytes[..len]);
            assert!(cut.outcome() != Outcome::Complete || len >= ending, "{place}");
            assert!(cut.integrity.dropped_chunks <= whole.integrity.dropped_chunks, "{place}");
            assert!(cut.error.is_none() || cut.error == whole.error, "{place}");
            // The first half of a surrogate pair is all that can look different.
            assert!(sent.starts_with(received.trim_end_matches('\u{fffd}')), "{place}");
            for choice in cut.choices.iter().filter(|choice| choice.finish_reason.is_some()) {
                assert_eq!(
                    choice.finish_reason,
                    whole.choice(choice.index).unwrap().finish_reason,
                    "{place}"
                );
            }
        }
    }
}

#[test]
fn no_flipped_bit_leaves_an_event_stream_whole() {
    let streams: Vec<_> = cases().filter(|case| case.path.extension().unwrap() == "bin").collect();
    assert!(streams.len() > 4);
    for Case { path, mut bytes, dialect, .. } in streams {
        for bit in 0..bytes.len() * 8 {
            bytes[bit / 8] ^= 1 << (bit % 8);
            let result = collapse(named(dialect), [&bytes[..]]);
            assert!(result.integrity.truncation.is_some(), "bit {bit} of {}", path.display());
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
    }
}

/// The result, and all the prose that was shown live.
fn with_appends(dialect: Dialect, bytes: &[u8]) -> (Collapsed, String) {
    let (mut collapser, mut prose) = (named(dialect).harmony(false).build(), String::new());
    let mut on_delta = |delta: Delta<'_>| {
        if let Delta::Append {
            field: Field::Text | Field::Reasoning | Field::Refusal, text, ..
        } = delta
        {
            prose.push_str(text);
        }
    };
    collapser.push_with(bytes, &mut on_delta);
    (collapser.finish_with(&mut on_delta), prose)
}

/// A length that a stream must reach to hold its ending, found by searching its bytes.
fn ending(dialect: Dialect, bytes: &[u8], whole: &Collapsed) -> usize {
    let reasons = whole.choices.iter().flat_map(|choice| &choice.finish_reason);
    let mut marks: Vec<_> = match dialect {
        Dialect::OpenAiChat => {
            reasons.map(|reason| format!(":\"{reason}\"")).chain(["data: [DONE]".into()]).collect()
        }
        Dialect::OpenAiResponses => vec!["response.completed".into(), "response.incomplete".into()],
        Dialect::Anthropic => vec!["\"message_stop\"".into(), "\"message_delta\"".into()],
        Dialect::Gemini => vec!["finishReason".into(), "blockReason".into()],
        Dialect::GeminiInteractions => vec!["interaction.completed".into()],
        Dialect::Ollama => vec!["\"done\":true".into()],
        Dialect::Cohere => vec!["\"message-end\"".into()],
        Dialect::BedrockConverse => vec!["messageStop".into()],
        _ => return wrapped_ending(bytes),
    };
    marks.extend(marks.clone().iter().map(|mark| mark.replace(':', ": ")));
    let ends = marks
        .iter()
        .filter_map(|mark| Some(memchr::memmem::find(bytes, mark.as_bytes())? + mark.len()));
    ends.min().unwrap_or(usize::MAX)
}

fn wrapped_ending(mut bytes: &[u8]) -> usize {
    let marks = [
        "message_stop",
        "message_delta",
        "messageStop",
        "finish_reason\":\"",
        "completionReason",
        "stop_reason\":\"length",
    ];
    let mut parser = eventstream::Parser::new();
    while let Some(message) = parser.next(&mut bytes).unwrap() {
        let wrapper: serde_json::Value = serde_json::from_slice(message.payload()).unwrap();
        let payload =
            base64_simd::STANDARD.decode_to_vec(wrapper["bytes"].as_str().unwrap()).unwrap();
        if marks.iter().any(|mark| String::from_utf8_lossy(&payload).contains(mark)) {
            return message.range().end as usize;
        }
    }
    usize::MAX
}
