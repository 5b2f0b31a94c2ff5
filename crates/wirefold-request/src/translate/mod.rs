//! A request goes through a reader for its client, the passes that its target's profile calls for,
//! and a writer for that target. Its strings stay escaped and borrowed until they are written.

mod conversation;
mod endpoint;
mod family;
mod json;
mod pass_through;
mod passes;
mod patch;
mod profile;
mod read;
mod schema;
mod translation;
mod write;

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use self::conversation::{Conversation, Tool};
use self::profile::Profile;
pub use self::translation::{Asked, ToolKind, ToolName, Translation};
use crate::check::{body_size, judge};
use crate::lookup::Value;
use crate::report::Reports;
use crate::request::{self, Request};
use crate::walk::{Stop, Survey};
use crate::{Client, Error, Finding, Limits, Options, Target};

/// Translates an Anthropic Messages request into one for OpenAI Chat Completions. It is first
/// checked against `limits`, which should be those of the server that will receive it.
///
/// # Errors
///
/// As for [`translate_from`].
pub fn translate(request: &[u8], limits: &Limits) -> Result<Translation, Error> {
    translate_with(request, &Options::new(limits.clone()))
}

/// Translates an Anthropic Messages request as `options` say.
///
/// # Errors
///
/// As for [`translate_from`].
pub fn translate_with(request: &[u8], options: &Options) -> Result<Translation, Error> {
    translate_from(Client::Anthropic, "", request, options)
}

/// Translates the request that `client` posted to `path`, as `options` say. Only Gemini's path is
/// read, since it names the model and asks for a stream. If the target speaks the client's dialect,
/// the request is only checked, and changed in its model, by the patch, and to remove envelopes.
///
/// ```
/// use wirefold_request::{Client, Options, Target, translate_from};
///
/// let options = Options::for_target(Target::Anthropic).with_model("claude-sonnet-5");
/// let path = "/v1beta/models/gemini-3-flash:streamGenerateContent?alt=sse";
/// let request = br#"{"contents": [{"parts": [{"text": "Hi"}]}]}"#;
///
/// let translation = translate_from(Client::Gemini, path, request, &options)?;
/// assert_eq!(translation.path, "/v1/messages");
/// assert!(translation.stream && translation.request.contains(r#""max_tokens":32000"#));
/// # Ok::<(), wirefold_request::Error>(())
/// ```
///
/// # Errors
///
/// As for [`check`](crate::check()), and [`Refused`](crate::ErrorKind::Refused) if there is a
/// blocking finding.
pub fn translate_from(
    client: Client,
    path: &str,
    request: &[u8],
    options: &Options,
) -> Result<Translation, Error> {
    Job { client, path, options }.run(request, options.repair || options.omit)
}

struct Job<'a> {
    client: Client,
    path: &'a str,
    options: &'a Options,
}

impl Job<'_> {
    fn run(&self, bytes: &[u8], may_repair: bool) -> Result<Translation, Error> {
        let mut envelope_bytes = Vec::new();
        let mut document = request::parse(bytes, &self.options.limits)?;
        document.shrink();
        let request = Request::new(bytes, &document);
        let survey = self.survey(&request)?;
        let findings = judge(&request, &survey, &self.options.limits);
        if may_repair && !findings.is_empty() {
            drop(document);
            let repaired = crate::repair_with(bytes, self.options)?;
            let mut translation =
                self.run(repaired.request.as_bytes(), false).map_err(Error::unplaced)?;
            translation.reports.splice(..0, repaired.reports);
            return Ok(translation);
        }
        if findings.iter().any(Finding::is_blocking) {
            return Err(Error::refused(findings));
        }
        let mut translation = self.convert(&request, &mut envelope_bytes)?;
        if let Some(patch) = &self.options.patch {
            patch::apply(patch, &mut translation, self.options.target)?;
        }
        if let Some(finding) = body_size(translation.request.len(), &self.options.limits) {
            return Err(Error::refused(vec![finding]));
        }
        translation.input_estimate = estimate_tokens(bytes.len(), &survey);
        translation.advice = findings;
        Ok(translation)
    }

    fn passes_through(&self) -> bool {
        self.options.target.speaks(self.client)
    }

    fn survey<'a>(&self, request: &Request<'a>) -> Result<Survey<'a>, Error> {
        read::confirm_dialect(self.client, request)?;
        if self.passes_through() {
            // The server may well know a shape that the check does not.
            return Ok(Survey::of(request.root).unwrap_or_default());
        }
        read::refuse_server_state(self.client, request)?;
        Survey::of(request.root).map_err(|value| request.error(value))
    }

    fn convert<'a>(
        &self,
        request: &Request<'a>,
        envelope_bytes: &'a mut Vec<u8>,
    ) -> Result<Translation, Error> {
        let (options, target, root) = (self.options, self.options.target, request.root);
        let asked = endpoint::asked(self.client, self.path, root);
        let mut model = options.model.clone().or_else(|| asked.model.clone());
        let path = endpoint::path(target, model.as_deref(), asked.stream)?;
        let profile = family::profile(target, model.as_deref().unwrap_or_default());
        let mut reports = Reports::default();
        let (body, tools, tool_list) = if self.passes_through() {
            let body = pass_through::edit(request, options, &profile, &mut reports)?;
            (body, Vec::new(), options.tool_list.then(|| self.own_tool_list(root, &profile)))
        } else {
            let mut conversation = Conversation::new(root);
            self.fit(request, &mut conversation, envelope_bytes, &profile, &mut reports)?;
            conversation.settings.model = model;
            conversation.settings.stream = asked.stream;
            let body = write::request(&conversation, &profile, request.bytes.len(), &mut reports);
            model = conversation.settings.model.take();
            let list = options.tool_list.then(|| write::tool_list(&conversation.tools));
            (body, conversation.tools.iter().filter_map(Tool::changed).collect(), list)
        };
        Ok(Translation {
            request: body,
            path,
            headers: endpoint::headers(target),
            reports: reports.in_input_order(root),
            advice: Vec::new(),
            model,
            stream: asked.stream,
            asked,
            tools,
            tool_list,
            seed: seed(request.bytes, read::history(self.client, root)),
            input_estimate: 0,
        })
    }

    fn fit<'a>(
        &self,
        request: &Request<'a>,
        conversation: &mut Conversation<'a>,
        envelope_bytes: &'a mut Vec<u8>,
        profile: &Profile,
        reports: &mut Reports<'a>,
    ) -> Result<(), Error> {
        read::conversation(self.client, conversation, profile, reports)
            .map_err(|value| request.error(value))?;
        // Every provider but Anthropic caches without being asked, and an agent counts on it.
        conversation.settings.caches = self.client != Client::Anthropic
            && profile.target == Target::Anthropic
            && !conversation.tools.is_empty();
        passes::run(conversation, envelope_bytes, profile, self.options, reports)
            .map_err(|(at, finding)| Error::refused(vec![finding.at(request.path(at))]))
    }

    fn own_tool_list(&self, root: Value<'_>, profile: &Profile) -> String {
        let mut conversation = Conversation::new(root);
        _ = read::conversation(self.client, &mut conversation, profile, &mut Reports::default());
        write::tool_list(&conversation.tools)
    }
}

/// Each request of a conversation has another length, so its latest words are enough to hash.
fn seed(request: &[u8], history: Value<'_>) -> u64 {
    const LATEST_LEN: usize = 256;
    let history = &request[history.span()];
    let latest = &history[history.len().saturating_sub(LATEST_LEN)..];
    (request.len() as u64) << 32 | FixedState::default().hash_one(latest) >> 32
}

fn estimate_tokens(request_len: usize, survey: &Survey<'_>) -> u64 {
    const BYTES_PER_TOKEN: usize = 4;
    const TOKENS_PER_FILE: usize = 1500;
    let base64_len = |stop: &Stop<'_>| match stop {
        Stop::Media(found) => found.inline.as_ref().map_or(0, |(it, _)| it.text().raw().len()),
        Stop::TooDeep(..) => 0,
    };
    let text_len = request_len.saturating_sub(survey.stops.iter().map(base64_len).sum());
    (text_len.div_ceil(BYTES_PER_TOKEN) + survey.stops.len() * TOKENS_PER_FILE) as u64
}
