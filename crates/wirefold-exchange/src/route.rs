//! What is the same for all requests to one server.

use wirefold::{Builder, Dialect, ErrorClass};
use wirefold_request::{Client, ErrorKind, Options, Target, translate_from};

use crate::exchange::Exchange;
use crate::head::Refusal;

/// A server, and how requests are prepared for it. Make it once, and share it between threads.
#[derive(Clone, Debug)]
#[must_use]
pub struct Route {
    target: Target,
    options: Options,
    builder: Builder,
    has_markup: bool,
    open_reasoning: bool,
}

/// The dialect of a client that posts to this path, if an exchange can serve it.
pub fn client_of(path: &str) -> Option<Dialect> {
    let path = path.split('?').next()?.trim_end_matches('/');
    let endings = [
        ("/messages", Dialect::Anthropic),
        ("/chat/completions", Dialect::OpenAiChat),
        ("/responses", Dialect::OpenAiResponses),
        (":generateContent", Dialect::Gemini),
        (":streamGenerateContent", Dialect::Gemini),
    ];
    endings.into_iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, client)| client)
}

impl Route {
    /// A route to a server of this kind, which gets the model that the client asks for.
    pub fn new(target: Target) -> Self {
        let (options, builder) = (Options::for_target(target), Builder::default());
        Self { target, options, builder, has_markup: false, open_reasoning: false }
    }

    /// The kind of server.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Asks the server for this model. The client still gets back the name that it asked for.
    pub fn with_model(self, model: impl Into<String>) -> Self {
        self.with_options(|options| options.with_model(model))
    }

    /// Applies a JSON Merge Patch to every request, last of all.
    ///
    /// # Errors
    ///
    /// `patch` is not a JSON object.
    pub fn with_patch(self, patch: &str) -> Result<Self, wirefold_request::Error> {
        Ok(Self { options: self.options.with_patch(patch)?, ..self })
    }

    /// Changes the other options for requests, such as the token limit and the repair of images.
    pub fn with_options(self, change: impl FnOnce(Options) -> Options) -> Self {
        Self { options: change(self.options), ..self }
    }

    /// Sets whether the server leaves [markup](Builder::markup) in its text. Calls in it must then name one
    /// of the request's tools.
    pub fn with_markup(self, has_markup: bool) -> Self {
        Self { has_markup, ..self }
    }

    /// Sets whether the model's prompt ends in a tag such as `<think>`, for a route with markup.
    pub fn with_open_reasoning(self, open_reasoning: bool) -> Self {
        Self { open_reasoning, ..self }
    }

    /// Takes the limits on responses, and whether harmony is parsed, from `builder`.
    pub fn with_builder(self, builder: Builder) -> Self {
        Self { builder, ..self }
    }

    /// Translates one request. Only a Gemini client's `path` is read, for its model and whether it streams.
    ///
    /// # Errors
    ///
    /// The request is malformed, or asks for what cannot be honoured. Send the error to the client.
    pub fn exchange(&self, client: Dialect, path: &str, body: &[u8]) -> Result<Exchange, Refusal> {
        let Ok(speaker) = client.name().parse::<Client>() else {
            let message = format_args!("requests in {client} cannot be translated");
            return Err(Refusal::new(client, ErrorClass::InvalidRequest, message));
        };
        let options = self.options.clone().with_tool_list(self.has_markup);
        let translation = translate_from(speaker, path, body, &options).map_err(|error| {
            let is_large = error.kind() == ErrorKind::TooLarge;
            let class = if is_large { ErrorClass::TooLarge } else { ErrorClass::InvalidRequest };
            Refusal::new(client, class, error)
        })?;
        let builder =
            self.builder.dialect(self.target.dialect().parse().ok()).markup(self.has_markup);
        let may_pass = self.target.speaks(speaker) && !self.has_markup;
        Ok(Exchange::new(translation, client, self.target, builder, self.open_reasoning, may_pass))
    }
}
