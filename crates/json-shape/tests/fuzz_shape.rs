//! The body of the `shape` fuzz target: the reader agrees with serde_json, and the cache with the
//! reader.

use json_shape::{Document, MAX_DEPTH, Pattern, Ref, Shapes, Validator, Value, Values};
use serde_json::value::RawValue;

/// The input is a document, a line break, and edits that each make another frame of it. Gives the
/// number of cache hits.
pub fn check(data: &[u8]) -> usize {
    compare_with_serde_json(data);
    let mut lines = data.split(|&byte| byte == b'\n');
    let original = lines.next().unwrap_or_default();
    let (mut cache, mut run, mut hits, mut frame) =
        (Shapes::new(1, 8 << 10), None, 0, original.to_vec());
    for edit in lines.take(64) {
        // An edit is a position, a length to remove there, and what to put in.
        let [at, removed, inserted @ ..] = edit else { continue };
        let at = usize::from(*at) % (frame.len() + 1);
        let mut edited = frame.clone();
        edited.splice(at..frame.len().min(at + usize::from(removed % 8)), inserted.iter().copied());
        compare_with_serde_json(&edited);
        hits += usize::from(compare_with_cache(&edited, &mut cache, &mut run));
        if Document::parse(&edited, MAX_DEPTH).is_ok() {
            frame = edited;
        }
    }
    hits
}

fn compare_with_serde_json(bytes: &[u8]) {
    let ours = Document::parse(bytes, usize::MAX);
    let text = str::from_utf8(bytes).ok();
    assert_eq!(
        ours.is_ok(),
        text.is_some_and(|text| serde_json::from_str::<&RawValue>(text).is_ok())
    );
    if text.is_some() {
        let mut validator = Validator::new(128);
        bytes.chunks(3).for_each(|piece| _ = validator.accept(piece));
        assert_eq!(validator.is_complete(), Document::parse(bytes, 128).is_ok());
    }
    assert_eq!(json_shape::is_json(bytes, usize::MAX), ours.is_ok());
    if let Some(text) = text {
        assert_eq!(json_shape::quoted(text), serde_json::to_string(text).unwrap());
    }
    // serde_json makes no value of lone surrogates, huge numbers or deep nesting.
    if let Ok(theirs) = serde_json::from_slice(bytes) {
        assert_same(ours.unwrap().root(), &theirs);
    }
}

fn assert_same(ours: Value<'_>, theirs: &serde_json::Value) {
    use serde_json::Value::{Array, Bool, Null, Number, Object, String};
    match theirs {
        Null => assert!(!ours.is_present()),
        Bool(value) => assert!(ours.is_bool() && ours.is_true() == *value),
        Number(value) => {
            assert_eq!(
                &serde_json::from_str::<serde_json::Number>(ours.raw().json()).unwrap(),
                value
            );
            assert!(value.as_i128().is_none_or(|whole| ours.raw().to_integer() == Some(whole)));
        }
        String(value) => assert!(ours.is_string() && ours.tag() == *value),
        Array(items) => {
            assert!(ours.is_array() && ours.items().count() == items.len());
            ours.items().zip(items).for_each(|(ours, theirs)| assert_same(ours, theirs));
        }
        Object(members) => {
            assert!(
                ours.is_object()
                    && ours.members().all(|member| members.contains_key(&*member.name()))
            );
            members.iter().for_each(|(name, theirs)| assert_same(ours.get(name), theirs));
        }
    }
}

/// What a reader concluded, and what it forwarded.
#[derive(Clone, Default)]
struct Reading(Vec<String>, Vec<Ref>);

impl Reading {
    /// Treats each member as the first letter of its name says.
    fn read(&mut self, object: Value<'_>) {
        for member in object.members() {
            self.0.push(format!(
                "{} {} {} {}",
                member.is_present(),
                member.is_filled(),
                member.is_array(),
                member.has_text()
            ));
            match member.name().bytes().next() {
                Some(b't') => self.1.extend(member.text()),
                Some(b'f') => {
                    self.1.extend(member.json().into_iter().chain([member.forward_name()]))
                }
                Some(b'r') => self.0.push(member.raw().json().to_owned()),
                Some(b'l') => member.items().for_each(|item| self.read(item)),
                Some(b'g') => self.1.extend(member.get("t").text()),
                _ => {
                    self.1.extend(member.json());
                    self.read(member);
                }
            }
        }
    }

    fn forwarded(&self, values: &Values<'_>) -> Vec<String> {
        let forwarded = self.1.iter().map(|&value| values.get(value));
        forwarded.flat_map(|raw| [raw.json().into(), raw.to_str().into()]).collect()
    }

    fn resolve(&self, values: &Values<'_>) -> Vec<String> {
        [self.0.clone(), self.forwarded(values), vec![values.get(Ref::ROOT).json().into()]].concat()
    }
}

/// A run, and the forwarded values of the frame it was narrowed to. The first is its token.
type Narrowed = Option<(Pattern, Vec<String>)>;

fn compare_with_cache(
    payload: &[u8],
    cache: &mut Shapes<Reading>,
    narrowed: &mut Narrowed,
) -> bool {
    let input = [b"data:", payload, b"\nwhatever comes next"].concat();
    let frame = &input[..payload.len() + 6];
    let in_run = narrowed.as_mut().and_then(|(pattern, fixed)| {
        let mut token = Vec::new();
        let len = pattern.read(&input, &mut token, &mut [0; _])?;
        pattern.tighten(&input[..len]);
        assert_eq!(pattern.read(&input, &mut Vec::new(), &mut [0; _]), Some(len));
        Some((len, [&[String::from_utf8(token).unwrap()], &fixed[2..]].concat()))
    });
    let hit = cache.find(0, &input).map(|hit| {
        let mut pattern = Pattern::default();
        let is_narrowed = hit.plan.1.first().and_then(|&token| pattern.narrow(&hit, token, 0));
        *narrowed = is_narrowed.map(|()| (pattern, hit.plan.forwarded(&hit.values)));
        (hit.len, hit.plan.resolve(&hit.values))
    });
    let Ok(document) = Document::parse(&frame[5..frame.len() - 1], MAX_DEPTH) else {
        assert_eq!((hit, in_run), (None, None));
        return false;
    };
    let mut reading = Reading::default();
    reading.read(document.root());
    document.with_values(|values| {
        assert!(hit.as_ref().is_none_or(|hit| *hit == (frame.len(), reading.resolve(values))));
        let decoded = || reading.forwarded(values)[1..].to_vec();
        assert!(in_run.is_none_or(|in_run| in_run == (frame.len(), decoded())));
    });
    if hit.is_none() {
        cache.learn(0, frame, &document, reading, 0);
    }
    hit.is_some()
}

#[test]
fn seeded() {
    let sample =
        br#"{"t":"ab","r":1,"f":[1],"g":{"s":"xy","n":12,"t":"c" },"o":{"f":20,"l":[{"t":"d"}]}} "#;
    let pieces: Vec<&[u8]> =
        "x|1|0|-|.5|e3| |\r|\"|\\|\\n|\\ud83d|\\u00e9|é|[|]|[[[[[]]]]]|{}|,|null|\"t\":"
            .split('|')
            .map(str::as_bytes)
            .collect();
    let hits = std::sync::atomic::AtomicUsize::new(0);
    testkit::run_seeded(600, &[], |random| {
        let mut data = sample.to_vec();
        for &[at, removed, piece] in random.as_chunks().0 {
            data.extend(
                [b'\n', at, removed % 4 / 2]
                    .iter()
                    .chain(pieces[usize::from(piece) % pieces.len()]),
            );
        }
        hits.fetch_add(check(&data), std::sync::atomic::Ordering::Relaxed);
    });
    assert!(hits.into_inner() > 500, "the cache must really be hit");
    testkit::run_seeded(3000, &pieces, |data| _ = check(&data[4..]));
}

#[test]
fn deep_nesting_keeps_its_brackets_apart() {
    let deep = r#"{"a":[["#.repeat(70) + "1" + &"]]}".repeat(70);
    assert!(
        json_shape::is_json(deep.as_bytes(), 210) && !json_shape::is_json(deep.as_bytes(), 209)
    );
    check(deep.replacen("]}", "}]", 1).as_bytes());
}

#[test]
fn the_number_of_values_can_be_limited() {
    for json in [&b"[1,[]]"[..], b"[[],1]"] {
        assert!(Document::parse_within(json, 9, 3).is_ok());
        let error = Document::parse_within(json, 9, 2).unwrap_err();
        assert_eq!(error.kind(), json_shape::ErrorKind::TooManyValues);
    }
}
