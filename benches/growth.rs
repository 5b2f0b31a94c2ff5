//! Time and memory at 1, 10 and 100 MB on input that is made to hurt: `cargo bench --bench growth`.

use std::hint::black_box;
use std::time::Instant;

use allocation_counter::measure;
use wirefold::{Collapser, Dialect};

const SIZES: [usize; 3] = [1_000_000, 10_000_000, 100_000_000];

/// A name, a chunk size, the start, what repeats with `#` counting up, and the end.
const SHAPES: [(&str, usize, &str, &str, &str); 10] = [
    (
        "one event, a byte at a time",
        1,
        r#"data: {"choices":[{"delta":{"content":""#,
        "0123456789",
        "\"}}]}\n\n",
    ),
    ("comments", 16384, "", ": keep-alive\n", ""),
    ("blank lines", 16384, ":\n", "\r\n", ""),
    (
        "calls with distinct ids",
        16384,
        "",
        r#"data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"call_#","function":{"name":"f","arguments":"{}"}}]}}]}"#,
        "",
    ),
    (
        "arguments in fragments",
        16384,
        "data: {\"choices\":[{\"delta\":{\"tool_calls\":[{\"function\":{\"name\":\"f\",\"arguments\":\"[\"}}]}}]}\n\n",
        r#"data: {"choices":[{"delta":{"tool_calls":[{"function":{"name":"f","arguments":"1#,"}}]}}]}"#,
        "",
    ),
    (
        "an index of 2^63",
        16384,
        "",
        r#"data: {"choices":[{"index":9223372036854775808,"delta":{"tool_calls":[{"index":9223372036854775808,"function":{"name":"f","arguments":"a"}}]}}]}"#,
        "",
    ),
    (
        "a new shape in every event",
        16384,
        "",
        r#"data: {"choices":[{"delta":{"content":"a"}}],"key_#":0}"#,
        "",
    ),
    (
        "a new usage key in every event",
        16384,
        "",
        r#"data: {"choices":[],"usage":{"key_#":0}}"#,
        "",
    ),
    ("opening brackets", 16384, "data: ", "[[[[[[[[[[", "\n\n"),
    ("one event of tiny values", 16384, r#"data: {"x":["#, "0,0,0,0,0,", "0]}\n\n"),
];

fn main() {
    println!("| Input | ns a byte at 1, 10, 100 MB | Peak memory over input |\n|---|--:|--:|");
    for (name, chunk_size, start, repeated, end) in SHAPES {
        let figures = SIZES.map(|size| run(&generate(start, repeated, end, size), chunk_size));
        let list = |pick: fn(&(f64, f64)) -> f64| {
            figures.map(|pair| format!("{:.2}", pick(&pair))).join(", ")
        };
        println!("| {name} | {} | {} |", list(|pair| pair.0), list(|pair| pair.1));
    }
}

fn generate(start: &str, repeated: &str, end: &str, size: usize) -> Vec<u8> {
    let separator = if repeated.starts_with("data:") { "\n\n" } else { "" };
    let (mut stream, mut count) = (start.to_owned(), 0);
    while stream.len() < size {
        match repeated.split_once('#') {
            Some((before, after)) => stream.extend([before, &count.to_string(), after, separator]),
            None => stream.extend([repeated, separator]),
        }
        count += 1;
    }
    (stream + end).into()
}

/// The limits are lifted, since they would end most of these early.
fn run(stream: &[u8], chunk_size: usize) -> (f64, f64) {
    let builder = Collapser::builder().dialect(Dialect::OpenAiChat);
    let builder = builder.max_frame(usize::MAX).max_blocks(usize::MAX).max_result(usize::MAX);
    let start = Instant::now();
    let memory = measure(|| {
        let mut collapser = builder.build();
        stream.chunks(chunk_size).for_each(|chunk| collapser.push(chunk));
        assert!(!collapser.has_stopped());
        black_box(collapser.finish());
    });
    let len = stream.len() as f64;
    (start.elapsed().as_nanos() as f64 / len, memory.bytes_max as f64 / len)
}
