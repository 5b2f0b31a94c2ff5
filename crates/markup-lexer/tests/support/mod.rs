//! Drives the push parser, checking on the way what it promises about its events.

use markup_lexer::{Ending, Error, Event, Family, Options, Parser, parse};

/// A turn's parts. A call is its id, name and arguments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parts {
    pub family: Option<Family>,
    pub reasoning: String,
    pub text: String,
    pub calls: Vec<(Option<String>, String, String)>,
    pub has_note: bool,
}

/// Everything a parser said. None of it may depend on the cuts.
#[derive(Debug, Default, PartialEq)]
pub struct Run {
    pub parts: Parts,
    /// Every piece of reasoning and prose, joined as it came.
    pub shown: String,
    /// The events, with each run of pieces as one.
    pub outline: Vec<&'static str>,
    pub error: Option<Error>,
    /// On an error, what a live consumer passes on as text.
    pub unsent: String,
}

impl Run {
    pub fn new(mut parser: Parser, chunks: &[&[u8]], text: &str, ending: Ending) -> Self {
        let mut run = Self::default();
        let (mut unread, mut end) = (String::new(), 0);
        for chunk in chunks {
            let start = text.floor_char_boundary(end);
            end += chunk.len();
            let mut delta = &text[start..text.floor_char_boundary(end)];
            while let Ok(Some(event)) = parser.next(&mut delta) {
                assert!(!matches!(event, Event::Call { .. }), "a call before the verdict");
                run.add(event);
            }
            unread += delta;
        }
        match parser.finish(ending) {
            Ok(remainder) => {
                remainder.events().for_each(|event| run.add(event));
                assert_eq!((run.open_part(), &*unread), (None, ""));
                run.parts.family = remainder.family();
                run.parts.has_note = remainder.note().is_some();
            }
            Err(error) => {
                run.unsent = error.unsent().to_owned() + &unread;
                run.error = Some(error);
            }
        }
        run
    }

    fn open_part(&self) -> Option<&'static str> {
        self.outline.last().copied().filter(|last| !["end", "retract"].contains(last))
    }

    fn add(&mut self, event: Event<'_>) {
        let (open, parts) = (self.open_part(), &mut self.parts);
        let name = match (event, open) {
            (Event::Reasoning("") | Event::Text(""), _) => panic!("an empty piece"),
            (Event::Reasoning(piece), None | Some("reasoning" | "relabel")) => {
                parts.reasoning += piece;
                self.shown += piece;
                "reasoning"
            }
            (Event::Text(piece), None | Some("text")) => {
                parts.text += piece;
                self.shown += piece;
                "text"
            }
            (Event::Relabel, Some("text")) => {
                let text = std::mem::take(&mut parts.text);
                parts.reasoning = text.trim_start_matches([' ', '\t', '\r', '\n']).to_owned();
                "relabel"
            }
            (Event::Retract, Some("text")) => {
                parts.text.clear();
                "retract"
            }
            (Event::Call { id, name, .. }, None) => {
                parts.calls.push((id.map(str::to_owned), name.to_owned(), String::new()));
                "call"
            }
            (Event::Arguments(json), Some("call")) => {
                parts.calls.last_mut().unwrap().2 += json;
                "arguments"
            }
            (Event::End, Some(_)) => "end",
            _ => panic!("{event:?} within {open:?}"),
        };
        if open != Some(name) {
            self.outline.push(name);
        }
    }
}

/// The verdict on `text`, which must be the same whole and at each of `cuts`.
pub fn agree<'t>(
    text: &'t str,
    ending: Ending,
    options: &Options,
    cuts: impl IntoIterator<Item = Vec<&'t [u8]>>,
) -> Result<Parts, Error> {
    let run = |chunks: &[&[u8]]| Run::new(Parser::new(options.clone()), chunks, text, ending);
    let whole = run(&[text.as_bytes()]);
    for chunks in cuts {
        assert_eq!(run(&chunks), whole, "{text:?} cut at {}", chunks[0].len());
    }
    let parsed = parse(text, ending, options.clone()).map(|turn| Parts {
        family: turn.family,
        reasoning: turn.reasoning,
        text: turn.text,
        calls: turn.calls.into_iter().map(|call| (call.id, call.name, call.arguments)).collect(),
        has_note: turn.note.is_some(),
    });
    match &parsed {
        Ok(parts) if parts.family.is_none() => assert_eq!(parts.text, text),
        Ok(_) => {}
        Err(error) => {
            assert!(text.is_char_boundary(error.offset() as usize), "{text:?}: {error}");
            assert!(!error.to_string().contains(char::is_control), "{text:?}: {error:?}");
            assert!(text.ends_with(&whole.unsent), "{text:?}: {error:?}");
        }
    }
    assert_eq!(whole.error.map_or(Ok(whole.parts), Err), parsed, "{text:?}");
    parsed
}
