//! What a steady stream allocates, and what an idle one holds.

use allocation_counter::measure;
use wirefold::{Builder, Collapser, Dialect};

use crate::support::{message, named, sse};

const TOKENS: [&str; 5] = ["a", " word", "\\n\\\"", "é", " \\ud83d\\ude00"];

/// A text event, with all that varies from one to the next.
pub fn event(dialect: Dialect, n: usize) -> Vec<u8> {
    let template = match dialect {
        Dialect::OpenAiChat => {
            r#"{"id":"c","created":#,"choices":[{"index":0,"delta":{"content":"@"}}],"obfuscation":"~"}"#
        }
        Dialect::OpenAiResponses => {
            r#"{"type":"response.output_text.delta","sequence_number":%,"delta":"@"}"#
        }
        Dialect::Gemini => {
            r#"{"candidates":[{"content":{"parts":[{"text":"@"}]}}],"usageMetadata":{"candidatesTokenCount":#}}"#
        }
        Dialect::GeminiInteractions => {
            r#"{"event_type":"step.delta","index":0,"delta":{"type":"text","text":"@"}}"#
        }
        Dialect::Ollama => r#"{"created_at":"T#Z","message":{"content":"@"},"done":false}"#,
        Dialect::Cohere => {
            r#"{"type":"content-delta","index":0,"delta":{"message":{"content":{"text":"@"}}}}"#
        }
        Dialect::BedrockConverse => r#"{"contentBlockIndex":0,"delta":{"text":"@"},"p":"~"}"#,
        _ => {
            r#"{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"@"}^}"#
        }
    };
    let payload = template.replace('@', TOKENS[n % 5]).replace('#', &(10_000 + n).to_string());
    let payload = payload.replace('%', &n.to_string());
    let payload = payload.replace('~', &"p".repeat(n % 7)).replace('^', &" ".repeat(n % 7));
    match dialect {
        Dialect::Ollama => (payload + "\n").into(),
        Dialect::BedrockConverse => message(&[(":event-type", "contentBlockDelta")], &payload),
        Dialect::BedrockInvoke => {
            let bytes = base64_simd::STANDARD.encode_to_string(payload);
            message(&[(":event-type", "chunk")], &format!(r#"{{"bytes":"{bytes}"}}"#))
        }
        _ => sse([payload]).into(),
    }
}

fn events(dialect: Dialect, range: std::ops::Range<usize>) -> Vec<u8> {
    range.flat_map(|n| event(dialect, n)).collect()
}

fn warmed_up(builder: Builder, dialect: Dialect, chunk_size: usize) -> Collapser {
    let mut collapser = builder.build();
    events(dialect, 0..200).chunks(chunk_size).for_each(|chunk| collapser.push(chunk));
    collapser
}

#[test]
fn a_steady_stream_allocates_only_for_the_growth_of_its_text() {
    for &dialect in Dialect::ALL {
        let stream = events(dialect, 200..3200);
        for (cache, chunk_size) in [(true, 16 << 10), (true, 61), (false, 61)] {
            let mut collapser = warmed_up(named(dialect).shape_cache(cache), dialect, 61);
            let counted = measure(|| {
                stream.chunks(chunk_size).for_each(|chunk| collapser.push_with(chunk, |_| {}))
            });
            // The text grows sixteenfold, by doubling.
            assert!(counted.count_total <= 5, "{dialect}, cache {cache}: {counted:?}");
            assert_eq!(collapser.finish().text(), "a word\n\"é 😀".repeat(640));
        }
    }
}

#[test]
fn without_content_a_steady_stream_allocates_nothing() {
    for &dialect in Dialect::ALL {
        let stream = events(dialect, 200..1200);
        let mut collapser = warmed_up(named(dialect).metadata_only(true), dialect, 61);
        assert_eq!(measure(|| collapser.push(&stream)).count_total, 0, "{dialect}");
    }
}

#[test]
fn comments_and_blank_lines_are_not_kept() {
    let mut collapser = warmed_up(Collapser::builder().max_frame(1024), Dialect::OpenAiChat, 61);
    let filler = ": keep-alive\n".repeat(10_000) + &"\r\n".repeat(10_000);
    assert_eq!(measure(|| collapser.push(filler.as_bytes())).count_total, 0);
    assert!(!collapser.has_stopped());
}

#[test]
fn a_frame_of_tiny_values_costs_at_most_twenty_times_its_size() {
    let holders = [
        r#"{"choices":[{"delta":{},"logprobs":[@]}]}"#,
        r#"{"choices":[{"delta":{"content":[@]}}]}"#,
        r#"{"choices":[{"delta":{"tool_calls":[@]}}]}"#,
        r#"{"choices":[{"delta":{"annotations":[@]}}]}"#,
        r#"{"choices":[@]}"#,
        r#"{"choices":[],"other":[@]}"#,
        r#"{"type":"response.completed","response":{"output":[@]}}"#,
        r#"{"type":"message_start","message":{"content":[@]}}"#,
        r#"{"candidates":[{"content":{"parts":[@]}}]}"#,
        r#"{"error":[@]}"#,
    ];
    for holder in holders {
        for value in
            ["0", "{}", "[]", r#""a""#, r#"{"a":0}"#, r#"{"a":0,"b":1,"c":2}"#, r#""eight ch""#]
        {
            let frame = sse([holder.replace('@', &vec![value; 1_000_000 / value.len()].join(","))]);
            let peak = measure(|| {
                let mut collapser = Collapser::detect();
                frame.as_bytes().chunks(1 << 16).for_each(|chunk| collapser.push(chunk));
                collapser.finish();
            });
            let times = peak.bytes_max / frame.len() as u64;
            assert!(times < 20, "{times} times, for {value} in {holder}");
        }
    }
}
