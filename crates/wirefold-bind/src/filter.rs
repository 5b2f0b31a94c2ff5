//! Runs a filter that is written in the other language.

use serde::Deserialize;
use serde_json::value::RawValue;
use wirefold::{
    Attachment, Delta, Field, Kind, Metadata, Onward, ProviderError, Scope, Stop, Truncation, Usage,
};

use crate::json::from_json;

/// Makes a filter of `ask`, which takes a delta as JSON and gives a JSON list of steps: a delta to send,
/// `null` to send the one that was shown, or a message to stop with.
///
/// If it gives no list, or a wrong one, the output stops, so that nothing passes unfiltered.
pub fn filter(
    mut ask: impl FnMut(&str) -> Option<String> + Send + Sync + 'static,
) -> impl FnMut(Delta<'_>, &mut Onward<'_>) + Send + Sync + 'static {
    move |delta: Delta<'_>, onward: &mut Onward<'_>| {
        let Some(steps) = serde_json::to_string(&delta).ok().and_then(|json| ask(&json)) else {
            return onward.stop("the filter failed");
        };
        if let Err(why) = follow(&steps, delta, onward) {
            onward.stop(&format!("the filter sent a wrong delta: {why}"));
        }
    }
}

fn follow(steps: &str, shown: Delta<'_>, onward: &mut Onward<'_>) -> Result<(), String> {
    for step in from_json::<Vec<Option<&RawValue>>>(steps)? {
        match step.map(RawValue::get) {
            None => onward.send(shown),
            Some(json) if json.starts_with('"') => onward.stop(&from_json::<String>(json)?),
            Some(json) => {
                let sent: Sent<'_> = from_json(json)?;
                if !sent.adds_nothing() {
                    let wrong = || format!("it is no complete delta of the type `{}`", sent.r#type);
                    onward.send(sent.as_delta().ok_or_else(wrong)?);
                }
            }
        }
    }
    Ok(())
}

/// The members of any delta.
#[derive(Deserialize)]
struct Sent<'a> {
    r#type: String,
    choice: Option<u64>,
    block: Option<usize>,
    kind: Option<Kind>,
    id: Option<String>,
    name: Option<String>,
    field: Option<Field>,
    text: Option<String>,
    signature: Option<String>,
    #[serde(borrow)]
    citation: Option<&'a RawValue>,
    #[serde(borrow)]
    logprobs: Option<&'a RawValue>,
    key: Option<String>,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    reason: Option<String>,
    stop: Option<Stop>,
    usage: Option<Usage>,
    model: Option<String>,
    error: Option<ProviderError>,
    offset: Option<u64>,
    sample: Option<String>,
    truncation: Option<Truncation>,
}

impl Sent<'_> {
    /// Only a decoder can make an unknown event, and an append is never empty.
    fn adds_nothing(&self) -> bool {
        self.r#type == "unknown" || self.r#type == "append" && self.text.as_deref() == Some("")
    }

    fn as_delta(&self) -> Option<Delta<'_>> {
        let Self { choice, block, field, .. } = *self;
        let (id, name) = (self.id.as_deref(), self.name.as_deref());
        let (text, reason) = (self.text.as_deref(), self.reason.as_deref());
        Some(match &*self.r#type {
            "start" => Delta::Start { choice: choice?, block: block?, kind: self.kind?, id, name },
            "append" => {
                Delta::Append { choice: choice?, block: block?, field: field?, text: text? }
            }
            "replace" => {
                Delta::Replace { choice: choice?, block: block?, field: field?, text: text? }
            }
            "attach" => {
                let to = match (choice, block) {
                    (_, Some(block)) => Scope::Block { choice: choice?, block },
                    (Some(choice), None) => Scope::Choice(choice),
                    (None, None) => Scope::Response,
                };
                Delta::Attach { to, attachment: self.attachment()? }
            }
            "end" => Delta::End { choice: choice?, block: block? },
            "finish" => Delta::Finish { choice: choice?, reason: reason?, stop: self.stop? },
            "usage" => Delta::Usage(self.usage.as_ref()?),
            "metadata" => {
                let model = self.model.as_deref().map(Metadata::Model);
                Delta::Metadata(id.map(Metadata::Id).or(model).or(choice.map(Metadata::Choice))?)
            }
            "error" => Delta::Error(self.error.as_ref()?),
            "dropped" => {
                let (offset, sample) = (self.offset?, self.sample.as_deref()?);
                Delta::Dropped { reason: reason?, offset, sample }
            }
            "truncated" => Delta::Truncated(self.truncation.as_ref()?),
            "end_marker_missing" => Delta::EndMarkerMissing,
            _ => return None,
        })
    }

    fn attachment(&self) -> Option<Attachment<'_>> {
        let json = self.value.map_or("null", RawValue::get);
        (self.signature.as_deref().map(Attachment::Signature))
            .or(self.citation.map(|it| Attachment::Citation(it.get())))
            .or(self.logprobs.map(|it| Attachment::Logprobs(it.get())))
            .or(self.key.as_deref().map(|key| Attachment::Extra { key, json }))
    }
}
