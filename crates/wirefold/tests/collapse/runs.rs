//! A run holds tokens apart from the message. Nobody may be able to tell.

use wirefold::{Builder, Collapsed, Collapser, Dialect};

use crate::by_turns::watch;
use crate::support::{message, named, sse, text};

const TOKENS: [&str; 12] = [
    "a",
    " token",
    r"\n",
    "exactly sixteen!",
    "é🌍",
    r#"say \"so\"\t\\"#,
    r"\u00e9\ud83c\udf0d",
    " one that takes more than two blocks of sixteen bytes, and ends in 語",
    r"\ud83c",
    r"\udf0d",
    "fifteen bytes..",
    r"\/",
];

fn tokens() -> impl Iterator<Item = (usize, &'static str)> {
    // The second half has no half characters, so that a run fills up.
    let later = TOKENS.into_iter().filter(|token| !token.starts_with(r"\ud")).cycle().take(150);
    (1..).zip(TOKENS.into_iter().cycle().take(30).chain(later))
}

fn streams() -> Vec<(Dialect, Vec<Vec<u8>>)> {
    let each = |frame: &dyn Fn(usize, &str) -> Vec<u8>| -> Vec<_> {
        tokens().map(|(number, token)| frame(number, token)).collect()
    };
    let gemini = |number: usize, token: &str| {
        // A zero never erases a count.
        let count = if number == 90 { 0 } else { number };
        let usage =
            format!(r#"{{"candidatesTokenCount":{count},"totalTokenCount":{}}}"#, count + 7);
        let candidate = format!(r#"{{"content":{{"parts":[{{"text":"{token}"}}]}}}}"#);
        format!(r#"{{"candidates":[{candidate}],"usageMetadata":{usage}}}"#)
    };
    let anthropic = |number: usize, token: &str| {
        let ping =
            if number.is_multiple_of(9) { "data: {\"type\":\"ping\"}\n\n: hi\n\n" } else { "" };
        let delta = format!(r#""delta":{{"type":"text_delta","text":"{token}"}}"#);
        let padding = " ".repeat(1 + number % 5);
        format!("data: {{\"type\":\"content_block_delta\",\"index\":0,{delta}{padding}}}\n\n{ping}")
    };
    let converse = |_, token: &str| {
        let payload = format!(r#"{{"contentBlockIndex":0,"delta":{{"text":"{token}"}}}}"#);
        message(&[(":event-type", "contentBlockDelta")], &payload)
    };
    let responses = |number: usize, token: &str| {
        let delta = format!(r#""sequence_number":{number},"delta":"{token}""#);
        sse([format!(r#"{{"type":"response.output_text.delta",{delta}}}"#)]).into()
    };
    let separator = |number| if number == 1 { "[" } else { ",\r\n" };
    vec![
        (Dialect::OpenAiChat, each(&|_, token| sse([text(token)]).into())),
        (Dialect::Anthropic, each(&|number, token| anthropic(number, token).into())),
        (Dialect::Gemini, each(&|n, token| format!("data: {}\r\n\r\n", gemini(n, token)).into())),
        (Dialect::Gemini, each(&|n, token| format!("{}{}", separator(n), gemini(n, token)).into())),
        (
            Dialect::Ollama,
            each(&|_, it| format!("{{\"response\":\"{it}\",\"done\":false}}\n").into()),
        ),
        (Dialect::BedrockConverse, each(&converse)),
        (Dialect::OpenAiResponses, each(&responses)),
    ]
}

#[track_caller]
fn same_as_without(builder: Builder, frames: &[Vec<u8>]) -> Collapsed {
    let whole = frames.concat();
    let chunkings: [Vec<_>; 3] =
        [frames.iter().map(Vec::as_slice).collect(), whole.chunks(701).collect(), vec![&whole]];
    let mut result = None;
    for (chunks, turns) in chunkings.iter().flat_map(|it| [0, 0b1100_1010, 255].map(|n| (it, n))) {
        let mut seen = watch(builder, chunks, turns);
        assert!(seen == watch(builder.shape_cache(false), chunks, turns), "turns {turns:b}");
        result = seen.results.pop();
    }
    result.unwrap()
}

#[test]
fn snapshots_and_a_listener_who_comes_and_goes_see_the_same() {
    let json: String = tokens().map(|(_, token)| token).collect();
    let expected: String = serde_json::from_str(&format!("\"{json}\"")).unwrap();
    for (dialect, frames) in streams() {
        assert_eq!(same_as_without(named(dialect), &frames).text(), expected, "{dialect}");
        same_as_without(Collapser::builder().metadata_only(true), &frames);
    }
}

#[test]
fn a_skipped_or_repeated_sequence_number_ends_a_run() {
    let (dialect, frames) = streams().pop().unwrap();
    let intact = same_as_without(named(dialect), &frames);
    for at in [98, 99, 140] {
        let repeated = [&frames[..=at], &frames[at..]].concat();
        assert_eq!(same_as_without(named(dialect), &repeated).text(), intact.text());
        same_as_without(named(dialect), &[&frames[..at], &frames[at + 1..]].concat());
    }
}

#[test]
fn a_limit_stops_at_the_same_frame() {
    for (dialect, frames) in streams() {
        for bytes in (900..2800).step_by(271) {
            let result = same_as_without(named(dialect).max_result(bytes), &frames);
            assert!(result.text().len() < bytes);
        }
        let longest = frames[..8].iter().map(Vec::len).max().unwrap();
        assert!(same_as_without(named(dialect).max_frame(longest - 9), &frames).text().len() < 99);
    }
}

#[test]
fn damage_to_any_byte_of_a_frame_in_a_run_is_noticed() {
    for (dialect, mut frames) in streams() {
        frames.truncate(8);
        for (at, flip) in (0..frames[6].len()).flat_map(|at| [(at, 0x80), (at, 0x21)]) {
            frames[6][at] ^= flip;
            let chunks: Vec<_> = frames.iter().map(Vec::as_slice).collect();
            let seen = |cache| watch(named(dialect).shape_cache(cache), &chunks, 0);
            assert_eq!(seen(true), seen(false), "{dialect}, byte {at}");
            frames[6][at] ^= flip;
        }
    }
}
