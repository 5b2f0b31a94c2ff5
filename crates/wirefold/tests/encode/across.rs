//! Any result in any dialect: what every dialect can carry arrives, and the rest arrives or is reported.

use std::fs;

use arbitrary::Unstructured;
use wirefold::{
    Block, Choice, Collapsed, Collapser, Content, Dialect, Encoded, Encoder, Outcome, ReportKind,
};

use crate::{generate, round_trip};

#[test]
fn generated_results_arrive_or_are_reported() {
    testkit::run_seeded(400, &[], |data| {
        let result = generate::result(&mut Unstructured::new(&data[1..])).unwrap();
        check_everywhere(&result, usize::from(data[0] % 12));
    });
}

#[test]
fn the_corpus_arrives_or_is_reported() {
    for path in round_trip::streams_under(&testkit::corpus("")) {
        println!("{}", path.display());
        check_everywhere(&round_trip::collapse(None, &fs::read(path).unwrap()), 64);
    }
}

fn check_everywhere(result: &Collapsed, piece_size: usize) {
    // What was no response has nothing to carry.
    for &dialect in Dialect::ALL.iter().filter(|_| result.outcome() != Outcome::Unrecognised) {
        let encoder = Encoder::new(dialect).with_piece_size(piece_size);
        let stream = encoder.encode(result);
        assert_eq!(stream.frames().collect::<Vec<_>>().concat(), stream.bytes());
        Trip::new(result, dialect, stream).check();

        let body = encoder.encode_native(result);
        assert!(!body.bytes().contains(&b'\n'));
        serde_json::from_slice::<serde_json::Value>(body.bytes()).unwrap();
        let trip = Trip::new(result, dialect, body);
        match result.outcome() {
            Outcome::Complete => trip.check(),
            Outcome::Error => trip.same("outcome", |it| it.outcome()),
            _ => assert!(trip.is_reported("integrity.truncation")),
        }
    }
}

/// Embedded arguments may come back with other spaces and escapes.
fn meaning(arguments: &str) -> serde_json::Value {
    serde_json::from_str(arguments).unwrap_or_else(|_| arguments.into())
}

struct Trip<'a> {
    before: &'a Collapsed,
    encoded: Encoded,
    after: Collapsed,
}

impl<'a> Trip<'a> {
    fn new(before: &'a Collapsed, dialect: Dialect, encoded: Encoded) -> Self {
        let mut collapser = Collapser::builder().dialect(dialect).harmony(false).build();
        collapser.push(encoded.bytes());
        Self { before, encoded, after: collapser.finish() }
    }

    fn check(&self) {
        self.same("outcome", |it| it.outcome());
        assert_eq!(self.after.integrity.dropped_chunks, 0, "{self}");
        self.same("id", |it| it.id.clone());
        self.same("model", |it| it.model.clone());
        self.same("error.message", |it| Some(it.error.clone()?.message));
        self.same("error.kind", |it| it.error.clone()?.kind);
        let is_made_up = |name| self.is_reported(name);
        if !is_made_up("usage.input_tokens") && !is_made_up("usage.output_tokens") {
            self.same("usage", |it| it.usage.as_ref()?.total_input_tokens);
            self.same("usage", |it| it.usage.as_ref()?.total_output_tokens);
        }
        self.same("usage.cache_read_tokens", |it| it.usage.as_ref()?.cache_read_tokens);
        self.same("usage.reasoning_tokens", |it| it.usage.as_ref()?.reasoning_tokens);

        for (position, choice) in self.before.choices.iter().enumerate() {
            let path = format!("choices[{position}]");
            if position == 0 || !self.is_reported(&path) {
                let after = self.after.choices.get(position).cloned().unwrap_or_default();
                self.check_choice(&path, choice, &after);
            }
        }
    }

    fn check_choice(&self, path: &str, before: &Choice, after: &Choice) {
        // A word that the dialect itself does not know is written back as it came, with no meaning.
        let is_unknown = before.finish_reason.as_ref().is_some_and(|it| it.starts_with("its_"));
        if self.before.dialect == self.after.dialect && is_unknown {
            assert!(
                before.finish_reason == after.finish_reason || self.after.error.is_some(),
                "{self}"
            );
        } else if before.stop.is_some() && !self.is_reported(&format!("{path}.finish_reason")) {
            assert_eq!(before.stop, after.stop, "{self}");
        }

        if !self.is_reported(&format!("{path}.logprobs")) {
            assert_eq!(before.logprobs.is_empty(), after.logprobs.is_empty(), "{self}");
        }

        // Every dialect can carry these, so no report excuses them.
        let is_parted = self.says("a blank line");
        let prose = |text: &str| if is_parted { text.replace('\n', "") } else { text.to_owned() };
        assert_eq!(prose(&before.reasoning()), prose(&after.reasoning()), "{self}");
        let names =
            |choice: &Choice| choice.tool_calls().map(|it| it.name.to_owned()).collect::<Vec<_>>();
        let is_cut =
            self.encoded.reports().iter().any(|it| it.reason.contains("a call that is not whole"));
        assert!(is_cut || names(before) == names(after), "{self}");
        for (call, back) in before.tool_calls().zip(after.tool_calls()).filter(|_| !is_cut) {
            if serde_json::from_str::<serde_json::Map<_, _>>(call.arguments).is_ok() {
                assert_eq!(meaning(call.arguments), meaning(back.arguments), "{self}");
            }
        }
        if !self.says("as text") {
            assert_eq!(prose(&before.text()), prose(&after.text()), "{self}");
        }

        let mut rest = after.blocks.iter();
        for (position, block) in before.blocks.iter().enumerate() {
            let path = format!("{path}.blocks[{position}]");
            let may_have_grown = self.says("joined") || self.says("moved to the last text");
            if !may_have_grown && !self.is_reported(&path) {
                assert!(
                    rest.any(|back| self.is_alike(&path, block, back)),
                    "{path} is missing: {self}"
                );
            }
        }
    }

    /// Whether two blocks differ only in what was reported.
    fn is_alike(&self, path: &str, before: &Block, after: &Block) -> bool {
        let unreported = |block: &Block| {
            let mut json = serde_json::to_value(block).unwrap();
            if let Content::ToolCall { arguments, .. } = &block.content {
                json["arguments"] = meaning(arguments);
            }
            let fields = json.as_object_mut().unwrap();
            let prefix = |key: &str| format!("{path}.{key}");
            fields.retain(|key, _| {
                !self.encoded.reports().iter().any(|it| it.path.starts_with(&prefix(key)))
            });
            json
        };
        // Responses repeats a block's id as its item's, and says what sort of reasoning it is.
        let mut after = after.clone();
        let is_implied = |key: &str| {
            self.after.dialect == Some(Dialect::OpenAiResponses)
                && before.as_tool_call().is_none()
                && matches!(key, "item_id" | "type")
        };
        after.extra.retain(|key, _| !is_implied(key) || before.extra.get(key).is_some());
        unreported(before) == unreported(&after)
    }

    #[track_caller]
    fn same<T: PartialEq + std::fmt::Debug>(&self, path: &str, pick: impl Fn(&Collapsed) -> T) {
        let parent = path.split_once('.').map_or(path, |(parent, _)| parent);
        if !self.is_reported(path) && !self.is_reported(parent) {
            assert_eq!(pick(self.before), pick(&self.after), "{path}: {self}");
        }
    }

    fn is_reported(&self, path: &str) -> bool {
        self.encoded.reports().iter().any(|report| report.path == path)
    }

    fn says(&self, words: &str) -> bool {
        let mut reports = self.encoded.reports().iter();
        reports.any(|report| report.kind == ReportKind::Changed && report.reason.contains(words))
    }
}

impl std::fmt::Display for Trip<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [before, after] =
            [self.before, &self.after].map(|it| serde_json::to_string(it).unwrap());
        let reports: Vec<_> = self.encoded.reports().iter().map(ToString::to_string).collect();
        write!(f, "as {}\n{before}\n{after}\n{reports:?}", self.encoded.content_type())
    }
}
