//! The body of the `collapse` fuzz target: however a stream is cut, cached or watched, it has one
//! result.

#[path = "collapse/by_turns.rs"]
mod by_turns;
#[path = "collapse/lines.rs"]
mod lines;
#[path = "collapse/oracle.rs"]
mod oracle;

use arbitrary::Unstructured;
use testkit::Cuts;
use wirefold::{Builder, Collapsed, Collapser, Delta, Dialect, Fold, OwnedDelta};

use self::oracle::Oracle;

/// The input is the cuts, a byte for the dialect, a byte of options and the stream.
pub fn check(data: &[u8]) {
    let mut data = Unstructured::new(data);
    let Ok((cuts, dialect, options)) = data.arbitrary::<(Cuts, u8, u8)>() else { return };
    let dialect = Dialect::ALL.get(usize::from(dialect % 12)).copied();
    let input = data.take_rest();
    let stream = lines::frame(input, dialect, options & 1 == 0, options & 2 != 0);
    let is_limited = options >= 224;
    let builder = Collapser::builder().dialect(dialect).harmony(false);
    let builder = match options & 28 {
        _ if !is_limited => builder,
        0 => builder.max_blocks(3).max_choices(2),
        4 => builder.max_depth(5),
        size @ 8..=16 => builder.max_frame(usize::from(size) * 12),
        // A run needs about this much room to start.
        28 => builder.max_result(1500),
        size => builder.max_result(usize::from(size - 19) * 40),
    };

    let (expected, expected_deltas) = watch(builder.shape_cache(false), &[&stream]);
    // Another stream teaches the cache first: these lines backwards, with no limits.
    let lines: Vec<_> = input.split_inclusive(|&byte| byte == b'\n').rev().collect();
    let mut teacher = Collapser::builder().dialect(dialect).metadata_only(options & 4 == 0).build();
    teacher.push(&lines::frame(&lines.concat(), dialect, options & 1 == 0, false));
    let chunks = cuts.split(&stream);
    let (cached, cached_deltas) = watch(builder, &chunks);
    assert_eq!((&cached, &cached_deltas), (&expected, &expected_deltas));
    let by_turns = |builder| by_turns::watch(builder, &chunks, options);
    assert_eq!(by_turns(builder), by_turns(builder.shape_cache(false)));
    assert_eq!(
        serde_json::from_str::<Collapsed>(&serde_json::to_string(&expected).unwrap()).unwrap(),
        expected
    );

    let mut collapser = builder.harmony(true).build();
    collapser.push(&stream);
    let mut parsed = collapser.finish();
    if parsed.integrity.harmony_note.take().is_some() && parsed.choices.len() == 1 {
        assert_eq!(parsed.choices, expected.choices, "markup that is not parsed stays as it came");
    }
    assert_eq!((parsed.outcome(), &parsed.usage), (expected.outcome(), &expected.usage));

    // A decoder keeps less, so it meets the size limit later, and cannot send again the arguments of
    // a call that is withdrawn or left open.
    let has = |word: &str| memchr::memmem::find(input, word.as_bytes()).is_some();
    if !is_limited && !has("incomplete") && !has("willContinue") {
        let (mut decoder, mut deltas) = (builder.build_decoder(), Vec::new());
        let mut on_delta = |delta: Delta<'_>| deltas.push(delta.into_owned());
        chunks.iter().for_each(|chunk| decoder.push(chunk, &mut on_delta));
        decoder.finish(&mut on_delta);
        assert_eq!(deltas, expected_deltas);
    }
}

fn watch(builder: Builder, chunks: &[&[u8]]) -> (Collapsed, Vec<OwnedDelta>) {
    let (mut collapser, mut fold, mut deltas) = (builder.build(), Fold::new(), Vec::new());
    let mut oracle = Oracle::default();
    let mut on_delta = |delta: Delta<'_>| {
        oracle.push(delta);
        assert!(!matches!(delta, Delta::Append { text: "", .. }));
        deltas.push(delta.into_owned());
        fold.push(delta);
    };
    chunks.iter().for_each(|chunk| collapser.push_with(chunk, &mut on_delta));
    let result = collapser.finish_with(&mut on_delta);
    oracle.assert_gives(&result);
    let mut folded = fold.finish();
    // These come from the finished message, and so have no delta.
    folded.integrity.broken_calls = result.integrity.broken_calls;
    folded.integrity.markup.clone_from(&result.integrity.markup);
    assert_eq!(folded, result.response);
    (result, deltas)
}

#[test]
fn seeded() {
    let seeds = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fuzz/seeds/collapse");
    for path in testkit::files_under(&seeds) {
        let seed = std::fs::read(path).unwrap();
        check(&seed);
        // Its own events, shuffled and damaged.
        let events: Vec<_> = seed[6..].split_inclusive(|&byte| byte == b'\n').collect();
        testkit::run_seeded(40, &events, |data| {
            check(&[&data[..4], &[seed[4], data[0]], &data[4..]].concat())
        });
    }
}
