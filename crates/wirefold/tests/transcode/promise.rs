//! The transcoder's promise, for the corpus test, the fuzz target and the `transcode_all` example.

use wirefold::{
    Builder, Choice, Collapsed, Collapser, Dialect, Report, ReportKind, Stop, Transcoded,
};

pub fn transcode(builder: Builder, target: Dialect, chunks: &[&[u8]]) -> (Vec<u8>, Transcoded) {
    let (mut transcoder, mut out) = (builder.build_transcoder(target).with_seed(1), Vec::new());
    chunks.iter().for_each(|chunk| transcoder.push(chunk, &mut out));
    let done = transcoder.finish(&mut out);
    (out, done)
}

/// Collapses output as a client would, which parses no markup.
pub fn read_back(target: Dialect, out: &[u8]) -> Collapsed {
    let mut collapser = Collapser::builder().dialect(target).harmony(false).build();
    collapser.push(out);
    collapser.finish()
}

/// Checks that the output is the same for each way to `cut` the stream, and says what the source
/// said. Gives the reports that were needed to excuse a difference.
pub fn check(
    builder: Builder,
    target: Dialect,
    stream: &[u8],
    cuts: &[Vec<&[u8]>],
) -> Result<Vec<Report>, String> {
    let (out, done) = transcode(builder, target, &[stream]);
    for (other, other_done) in cuts.iter().map(|chunks| transcode(builder, target, chunks)) {
        let lines = |out| <[u8]>::split(out, |&byte| byte == b'\n').map(String::from_utf8_lossy);
        if (&other, &other_done) != (&out, &done) {
            let difference = lines(&out).zip(lines(&other)).find(|(whole, cut)| whole != cut);
            return Err(format!("the output depends on the cuts: {difference:?}"));
        }
    }
    let mut collapser = builder.build();
    collapser.push(stream);
    if collapser.finish() != done.result {
        return Err("the result is not the collapsed source".to_owned());
    }
    let back = read_back(target, &out);
    if back.error.is_some() != done.error.is_some() {
        return Err(format!("the client got {:?}, and the caller {:?}", back.error, done.error));
    }
    let mut judge = Judge { source: &done.result, reports: &done.reports, excuses: Vec::new() };
    judge.compare(&back)?;
    Ok(judge.excuses)
}

struct Judge<'a> {
    source: &'a Collapsed,
    reports: &'a [Report],
    excuses: Vec<Report>,
}

impl Judge<'_> {
    fn compare(&mut self, back: &Collapsed) -> Result<(), String> {
        let source = self.source;
        if back.integrity.dropped_chunks > 0 || back.integrity.unknown_events > 0 {
            return Err(format!("the output is damaged: {:?}", back.integrity));
        }
        // Trouble is always the target's own error, and only what is reported may end without it.
        let is_forgiven =
            ["integrity.broken_calls", "integrity.harmony_unparsed", "integrity.markup_unparsed"];
        let is_doomed =
            source.outcome() != wirefold::Outcome::Complete || source.integrity.dropped_chunks > 0;
        self.same("failure", !source.is_whole(), back.error.is_some(), |it| {
            !is_doomed && (is_forgiven.contains(&&*it.path) || it.path == "error")
        })?;
        if back.error.is_none() && !back.is_whole() && source.integrity.broken_calls == 0 {
            return Err(format!("the output is not whole: {:?}", back.integrity));
        }

        let totals = |it: &Collapsed| {
            let usage = it.usage.clone().unwrap_or_default();
            [usage.total_input_tokens, usage.total_output_tokens, usage.total_tokens]
                .map(|it| it.unwrap_or(0))
        };
        self.same("usage", totals(source), totals(back), |it| {
            ["usage", "usage.total_tokens"].contains(&&*it.path)
        })?;
        let nothing = Choice::default();
        for (position, choice) in source.choices.iter().enumerate() {
            let path = format!("choices[{position}]");
            let is_moved = self.reports.iter().any(|it| it.path == format!("{path}.index"));
            if position == 0 || !self.reports.iter().any(|it| it.path == path) {
                let after = back.choice(if is_moved { 0 } else { choice.index });
                self.compare_choice(
                    &path,
                    choice,
                    after.unwrap_or(&nothing),
                    back.error.is_some(),
                )?;
            }
        }
        Ok(())
    }

    fn compare_choice<'c>(
        &mut self,
        path: &str,
        before: &'c Choice,
        after: &'c Choice,
        has_failed: bool,
    ) -> Result<(), String> {
        let blocks = format!("choices[{}].blocks", before.index);
        let says = |words: &'static [&str]| {
            let blocks = blocks.clone();
            move |it: &Report| {
                it.path.starts_with(&blocks) && words.iter().any(|word| it.reason.contains(word))
            }
        };
        // The client never sees a report, so none excuses wrong text or a wrong call. An error does.
        let is_retracted = |it: &Report| it.path == "error" && has_failed;
        let is_left = says(&["markup that was left"]);
        self.same("reasoning", visible(&before.reasoning()), visible(&after.reasoning()), |it| {
            is_retracted(it)
                || is_left(it)
                || says(&[
                    "reasoning that went out",
                    "a revision",
                    "after a later block",
                    "after the ending",
                ])(it)
        })?;
        self.same("text", visible(&before.text()), visible(&after.text()), |it| {
            is_retracted(it) || is_left(it) || says(&["written as text"])(it)
        })?;
        if visible(&before.text()) == visible(&after.text())
            && self.source.dialect != Some(Dialect::OpenAiResponses)
        {
            self.same("white space", before.text(), after.text(), |it| {
                is_retracted(it)
                    || is_left(it)
                    || says(&["only white space", "after the ending", "a revision", "as text"])(it)
            })?;
        }
        // A client that gets an error runs no call, and may join broken arguments in another way.
        let is_broken = has_failed
            && [calls(before), calls(after)]
                .concat()
                .iter()
                .any(|(_, arguments)| !arguments.is_object());
        let calls = |choice| -> Vec<_> {
            calls(choice).into_iter().map(|(name, it)| (name, (!is_broken).then_some(it))).collect()
        };
        self.same("calls", calls(before), calls(after), |it| {
            is_retracted(it) || says(&["a call that is not whole", "free text"])(it)
        })?;
        if before.stop.is_some() && !has_failed {
            let is_call_lost =
                before.stop == Some(Stop::ToolCalls) && after.tool_calls().next().is_none();
            self.same("stop", before.stop, after.stop, |it| {
                it.path == format!("{path}.finish_reason") && it.kind != ReportKind::Invented
                    || is_call_lost && it.path.starts_with("integrity.")
            })?;
        }
        let mut ids: Vec<_> = after.tool_calls().filter_map(|call| call.id).collect();
        ids.sort_unstable();
        ids.dedup();
        self.same("distinct call ids", after.tool_calls().count(), ids.len(), |_| false)
    }

    fn same<T: PartialEq + std::fmt::Debug>(
        &mut self,
        what: &str,
        before: T,
        after: T,
        excuses: impl Fn(&Report) -> bool,
    ) -> Result<(), String> {
        if before != after {
            let (before, after) = (format!("{before:?}"), format!("{after:?}"));
            let excuse = self.reports.iter().find(|it| excuses(it));
            self.excuses
                .push(excuse.ok_or(format!("{what}: {before:.300} became {after:.300}"))?.clone());
        }
        Ok(())
    }
}

/// Half a character is given up only after the ending.
fn visible(text: &str) -> String {
    text.trim_end_matches('\u{fffd}').split_ascii_whitespace().collect()
}

/// Embedded arguments may come back with other spaces and escapes.
fn calls(choice: &Choice) -> Vec<(&str, serde_json::Value)> {
    let meaning = |text: &str| {
        serde_json::from_str(text)
            .unwrap_or_else(|_| wirefold::Json::new(text.trim()).as_str().into())
    };
    choice.tool_calls().map(|call| (call.name, meaning(call.arguments))).collect()
}
