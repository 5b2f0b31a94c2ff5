//! Harmony and other markup on the inputs that make a naive parser quadratic. Time is linear if the
//! throughput is the same at every size.

use std::hint::black_box;

use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use markup_lexer::{ErrorKind, Options};

const SIZES: [(&str, usize); 3] = [("100 KB", 100_000), ("1 MB", 1_000_000), ("10 MB", 10_000_000)];

/// About the size of one token, and no multiple of a repeated unit, so the cuts fall everywhere.
const DELTA_LEN: usize = 5;

fn harmony(c: &mut Criterion) {
    // A built-in's body is held until it proves to be JSON, so it takes another path.
    for (name, recipient) in
        [("function_full_of_call", "functions.f"), ("built_in_full_of_call", "python")]
    {
        measure(c, &format!("harmony/{name}"), read_harmony, |size| {
            let arguments = format!(r#"{{"a":"{}"}}"#, fill("<|call|>", size));
            let turn =
                format!("<|channel|>commentary to={recipient}<|message|>{arguments}<|call|>");
            (turn, arguments.len())
        });
    }
    measure(c, "harmony/text_of_token_prefixes", read_harmony, |size| {
        let text = fill("<|", size);
        (format!("<|channel|>final<|message|>{text}<|return|>"), text.len())
    });
}

/// All of each text comes out as prose.
fn hostile_prose(c: &mut Criterion) {
    for (name, start, unit) in [
        ("tag_prefixes", "", "<tool_cal[TOOL<|"),
        ("tags_that_open_nothing", "", "<tool_call>f[TOOL_CALLS]<think>"),
        ("endless_name", "<tool_call>", "a"),
        ("endless_whitespace", "<tool_call>", " \n"),
        ("one_run_of_backticks", "", "`"),
        ("unmatched_backticks", "a ````", "<`<``<```"),
        ("unclosed_fence", "````\n", "```\n</think>\n"),
    ] {
        measure(c, &format!("markup/{name}"), read_markup, |size| {
            let text = format!("{start}{}", fill(unit, size));
            let len = text.len();
            (text, Ok(len))
        });
    }
}

fn unclosed_tags(c: &mut Criterion) {
    use ErrorKind::{UnclosedReasoning, UnfinishedCall};
    for (name, start, unit, kind) in [
        ("unclosed_reasoning", "<think>", "<think></thin", UnclosedReasoning),
        ("unclosed_json", "<tool_call>{\"a\":\"", "</tool_call>", UnfinishedCall),
        ("unclosed_value", "<function=f><parameter=k>", "</parameter", UnfinishedCall),
    ] {
        measure(c, &format!("markup/{name}"), read_markup, |size| {
            (format!("{start}{}", fill(unit, size)), Err(kind))
        });
    }
    measure(c, "markup/drafts", read_markup, |size| {
        let drafts = fill("<tool_call>f</tool_call>", size);
        (format!("{drafts}</think>"), Ok(drafts.len()))
    });
}

/// What a response with no markup pays.
fn no_markup(c: &mut Criterion) {
    measure_check(c, "harmony", harmony_lexer::has_markup);
    measure_check(c, "markup", markup_lexer::has_markup);
}

fn measure_check(c: &mut Criterion, name: &str, has_markup: fn(&str) -> bool) {
    let mut group = c.benchmark_group(format!("{name}/has_markup"));
    for (shape, unit) in [
        ("prose", "Plain words, as most answers are. "),
        ("code", "See [the list](a.md):\n```rust\nlet rows: Vec<u8> = table[0].to_vec();\n```\n"),
        ("token_prefixes", "<|"),
    ] {
        for (label, size) in [("300 B", 300)].into_iter().chain(SIZES) {
            let text = fill(unit, size);
            assert!(!has_markup(&text));
            group.throughput(Throughput::Bytes(text.len() as u64));
            group.bench_function(BenchmarkId::new(shape, label), |b| {
                b.iter(|| has_markup(black_box(&text)));
            });
        }
    }
}

/// `build` gives a turn of about the size asked for, and what `read` must make of it.
fn measure<T: PartialEq + std::fmt::Debug>(
    c: &mut Criterion,
    name: &str,
    read: fn(&str, usize) -> T,
    build: impl Fn(usize) -> (String, T),
) {
    let mut group = c.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    for (label, size) in SIZES {
        let (turn, expected) = build(size);
        group.throughput(Throughput::Bytes(turn.len() as u64));
        for (cut, len) in
            [("whole".into(), turn.len()), (format!("{DELTA_LEN}-byte deltas"), DELTA_LEN)]
        {
            group.bench_function(BenchmarkId::new::<String, _>(cut, label), |b| {
                b.iter(|| assert_eq!(read(black_box(&turn), len), expected));
            });
        }
    }
}

/// How many bytes of text and arguments come out.
fn read_harmony(turn: &str, delta_len: usize) -> usize {
    use harmony_lexer::{Ending, Event, Parser};
    let len = |event: Event<'_>| match event {
        Event::Text(piece) | Event::Arguments(piece) => piece.len(),
        _ => 0,
    };
    let (mut parser, mut total) = (Parser::new(), 0);
    for mut delta in deltas(turn, delta_len) {
        while let Some(event) = parser.next(&mut delta).unwrap() {
            total += len(event);
        }
    }
    total + parser.finish(Ending::Complete).unwrap().events().map(len).sum::<usize>()
}

/// How many bytes of reasoning and prose come out.
fn read_markup(turn: &str, delta_len: usize) -> Result<usize, ErrorKind> {
    use markup_lexer::{Ending, Event, Parser};
    let len = |event: Event<'_>| match event {
        Event::Reasoning(piece) | Event::Text(piece) => piece.len(),
        _ => 0,
    };
    let (mut parser, mut total) = (Parser::new(Options::new()), 0);
    for mut delta in deltas(turn, delta_len) {
        while let Some(event) = parser.next(&mut delta).unwrap() {
            total += len(event);
        }
    }
    let remainder = parser.finish(Ending::Complete).map_err(|error| error.kind())?;
    Ok(total + remainder.events().map(len).sum::<usize>())
}

/// The texts are ASCII, so they may be cut anywhere.
fn deltas(text: &str, len: usize) -> impl Iterator<Item = &str> {
    (0..text.len()).step_by(len).map(move |at| &text[at..text.len().min(at + len)])
}

fn fill(unit: &str, size: usize) -> String {
    unit.repeat(size.div_ceil(unit.len()))
}

criterion_group!(benches, harmony, hostile_prose, unclosed_tags, no_markup);
criterion_main!(benches);
