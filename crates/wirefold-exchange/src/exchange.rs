//! One translated request, and what its reply must undo.

use std::borrow::Cow;
use std::fmt;

use wirefold::{Builder, Delta, Dialect, Onward, Tools};
use wirefold_request::{Asked, Report, Target, ToolName, Translation};

use crate::envelopes::Envelopes;
use crate::passage::Passage;
use crate::reply::{Reply, Way};
use crate::rewrite::Rewrite;
use crate::tools::ClientTools;

/// One request on its way to the server.
#[must_use]
pub struct Exchange {
    request: Request,
    pub(crate) client: Dialect,
    pub(crate) target: Target,
    asked: Asked,
    tools: Vec<ToolName>,
    tool_list: Option<String>,
    seed: u64,
    builder: Builder,
    open_reasoning: bool,
    /// The server's response is what the client wants, if it has the right form.
    may_pass: bool,
    filter: Option<Filter>,
}

type Filter = Box<dyn FnMut(Delta<'_>, &mut Onward<'_>) + Send + Sync>;

/// What to post to the server, beside its key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// What follows the base URL that the provider's SDK would be given.
    pub path: Cow<'static, str>,
    /// Names in lower case, and their values.
    pub headers: &'static [(&'static str, &'static str)],
    /// The JSON.
    pub body: String,
    /// What was left out, changed or made up.
    pub reports: Vec<Report>,
    /// The model that the server is asked for.
    pub model: Option<String>,
    /// Whether it is asked for a stream.
    pub stream: bool,
    /// Roughly how many tokens the input has.
    pub input_estimate: u64,
}

impl Exchange {
    /// The request for the server.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// Takes the request's body out, to send it with no copy.
    pub fn take_body(&mut self) -> String {
        std::mem::take(&mut self.request.body)
    }

    /// What the client asked for.
    pub fn asked(&self) -> &Asked {
        &self.asked
    }

    /// Shows `filter` each delta of the answer, with the client's names for tools. Only what it sends
    /// [`Onward`] reaches the client.
    pub fn with_filter(
        self,
        filter: impl FnMut(Delta<'_>, &mut Onward<'_>) + Send + Sync + 'static,
    ) -> Self {
        Self { filter: Some(Box::new(filter)), ..self }
    }

    /// Starts on the server's response, which has this head.
    pub fn reply<N: AsRef<[u8]>, V: AsRef<[u8]>>(
        self,
        status: u16,
        headers: impl IntoIterator<Item = (N, V)>,
    ) -> Reply {
        let headers: Vec<_> = headers.into_iter().collect();
        let header = |wanted: &str| {
            let found =
                headers.iter().find(|it| it.0.as_ref().eq_ignore_ascii_case(wanted.as_bytes()));
            found.map(|it| it.1.as_ref().to_ascii_lowercase())
        };
        let is_stream = header("content-type")
            .map_or(self.request.stream, |it| it.starts_with(b"text/event-stream"));
        let is_as_asked = is_stream == self.asked.stream && header("content-encoding").is_none();
        let (client, asks_for_stream) = (self.client, self.asked.stream);
        let way = if self.may_pass && is_as_asked && status < 300 && self.filter.is_none() {
            let model = self.asked.model.filter(|asked| self.request.model.as_ref() != Some(asked));
            let collapser = self.builder.metadata_only(false).harmony(false).build();
            Way::Passed(Box::new(Passage::new(collapser, client, is_stream, model)))
        } else {
            Way::Rewritten(Box::new(self.rewrite(status, headers)))
        };
        Reply::new(way, client, asks_for_stream && status < 300)
    }

    pub(crate) fn new(
        translation: Translation,
        client: Dialect,
        target: Target,
        builder: Builder,
        open_reasoning: bool,
        may_pass: bool,
    ) -> Self {
        let Translation {
            request: body,
            path,
            headers,
            reports,
            model,
            stream,
            input_estimate,
            asked,
            tools,
            tool_list,
            seed,
            ..
        } = translation;
        let request = Request { path, headers, body, reports, model, stream, input_estimate };
        Self {
            request,
            client,
            target,
            asked,
            tools,
            tool_list,
            seed,
            builder,
            open_reasoning,
            may_pass,
            filter: None,
        }
    }

    fn rewrite(self, status: u16, headers: Vec<(impl AsRef<[u8]>, impl AsRef<[u8]>)>) -> Rewrite {
        let mut transcoder = (self.builder.build_transcoder(self.client))
            // A redirect is not followed, and is no answer.
            .with_head(if (300..400).contains(&status) { 502 } else { status }, headers)
            .with_tools(self.tool_list.and_then(|list| Tools::from_json(list).ok()))
            .with_open_reasoning(self.open_reasoning)
            .with_seed(self.seed)
            .with_input_estimate(self.request.input_estimate)
            .with_usage_chunk(self.asked.usage || !self.asked.stream)
            .with_ending_at_finish(!self.asked.stream);
        if let Some(model) = self.asked.model {
            transcoder = transcoder.with_model(model);
        }
        if let Some(mut tools) = ClientTools::new(self.tools) {
            transcoder = transcoder.with_filter(move |delta, onward| tools.take(delta, onward));
        }
        // An envelope must hold only what the caller's filter has let through.
        if let Some(filter) = self.filter {
            transcoder = transcoder.with_filter(filter);
        }
        if self.target.dialect() != self.client.name() {
            let mut envelopes = Envelopes::new(self.target, self.client, self.seed);
            transcoder = transcoder.with_filter(move |delta, onward| envelopes.take(delta, onward));
        }
        Rewrite::new(transcoder, self.client, self.asked.stream)
    }
}

impl fmt::Debug for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { client, target, .. } = self;
        f.debug_struct("Exchange")
            .field("client", client)
            .field("target", target)
            .finish_non_exhaustive()
    }
}
