//! Harmony on the inputs that make a naive parser quadratic. Time is linear if the throughput is
//! the same at every size.

use std::hint::black_box;

use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use harmony_lexer::{Ending, Event, Message, Parser, has_markup, parse};

const SIZES: [(&str, usize); 3] = [("100 KB", 100_000), ("1 MB", 1_000_000), ("10 MB", 10_000_000)];

/// About the size of one token, and no multiple of a repeated unit, so the cuts fall everywhere.
const DELTA_LEN: usize = 5;

fn call_tokens_in_a_string(c: &mut Criterion) {
    // A built-in's body is held until it proves to be JSON, so it takes another path.
    for (group, recipient, name) in [
        ("function_full_of_call", "functions.f", "f"),
        ("built_in_full_of_call", "python", "python"),
    ] {
        measure(c, group, |size| {
            let arguments = format!(r#"{{"a":"{}"}}"#, fill("<|call|>", size));
            let turn =
                format!("<|channel|>commentary to={recipient}<|message|>{arguments}<|call|>");
            (turn, arguments.len(), Message::Call { name: name.into(), arguments })
        });
    }
}

fn token_prefixes(c: &mut Criterion) {
    measure(c, "text_of_token_prefixes", |size| {
        let text = fill("<|", size);
        (format!("<|channel|>final<|message|>{text}<|return|>"), text.len(), Message::Text(text))
    });
}

/// What a response that is not harmony pays.
fn no_markup(c: &mut Criterion) {
    let mut group = c.benchmark_group("harmony/has_markup");
    for (shape, unit) in [("prose", "Plain words, as most answers are. "), ("token_prefixes", "<|")]
    {
        for (label, size) in [("100 B", 100)].into_iter().chain(SIZES) {
            let text = fill(unit, size);
            assert!(!has_markup(&text));
            group.throughput(Throughput::Bytes(text.len() as u64));
            group.bench_function(BenchmarkId::new(shape, label), |b| {
                b.iter(|| has_markup(black_box(&text)));
            });
        }
    }
}

/// `build` gives a turn of about the size asked for, the length of its body, and its one message.
fn measure(c: &mut Criterion, name: &str, build: impl Fn(usize) -> (String, usize, Message)) {
    let mut group = c.benchmark_group(format!("harmony/{name}"));
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    for (label, size) in SIZES {
        let (turn, body_len, message) = build(size);
        group.throughput(Throughput::Bytes(turn.len() as u64));
        group.bench_function(BenchmarkId::new("whole", label), |b| {
            assert!(parse(&turn, Ending::Complete).unwrap() == std::slice::from_ref(&message));
            b.iter(|| parse(black_box(&turn), Ending::Complete));
        });
        group.bench_function(BenchmarkId::new(format!("{DELTA_LEN}-byte deltas"), label), |b| {
            b.iter(|| assert_eq!(forwarded_len(black_box(&turn)), body_len));
        });
    }
}

fn forwarded_len(mut turn: &str) -> usize {
    let len = |event: Event<'_>| match event {
        Event::Text(piece) | Event::Arguments(piece) => piece.len(),
        _ => 0,
    };
    let mut parser = Parser::new();
    let mut total = 0;
    while !turn.is_empty() {
        let mut delta;
        (delta, turn) = turn.split_at(DELTA_LEN.min(turn.len()));
        while let Some(event) = parser.next(&mut delta).unwrap() {
            total += len(event);
        }
    }
    total + parser.finish(Ending::Complete).unwrap().events().map(len).sum::<usize>()
}

fn fill(unit: &str, size: usize) -> String {
    unit.repeat(size.div_ceil(unit.len()))
}

criterion_group!(benches, call_tokens_in_a_string, token_prefixes, no_markup);
criterion_main!(benches);
