use crate::{Error, Limits, Target, request};

/// How [`repair_with`](crate::repair_with) and [`translate_from`](crate::translate_from) treat a
/// request.
///
/// ```
/// use wirefold_request::{Options, Target};
///
/// let options = Options::for_target(Target::Compatible)
///     .with_model("local")
///     .with_patch(r#"{"top_k": 20}"#)?;
/// let request = br#"{"model": "remote", "messages": [{"role": "user", "content": "Hi"}]}"#;
/// assert_eq!(
///     wirefold_request::translate_with(request, &options)?.request,
///     r#"{"model":"local","messages":[{"role":"user","content":"Hi"}],"top_k":20}"#
/// );
/// # Ok::<(), wirefold_request::Error>(())
/// ```
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Options {
    pub(crate) limits: Limits,
    pub(crate) repair: bool,
    pub(crate) omit: bool,
    pub(crate) target: Target,
    pub(crate) model: Option<String>,
    pub(crate) max_tokens: Option<u64>,
    pub(crate) patch: Option<String>,
    pub(crate) tool_list: bool,
}

impl Options {
    /// Options that check against `limits`, repair nothing before translating, and translate for
    /// [`Target::OpenAi`].
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            repair: false,
            omit: false,
            target: Target::OpenAi,
            model: None,
            max_tokens: None,
            patch: None,
            tool_list: false,
        }
    }

    /// Options that translate for `target`, and check against its provider's limits.
    pub fn for_target(target: Target) -> Self {
        Self::new(Limits::new(target.provider())).with_target(target)
    }

    /// Sets whether a request is [repaired](crate::repair()) before it is translated.
    #[must_use]
    pub fn with_repair(self, repair: bool) -> Self {
        Self { repair, ..self }
    }

    /// Sets whether each image or document that would be refused even after repair is replaced by a
    /// short text that says so. This also turns repair on. If there are too many images, the oldest
    /// are replaced first. A translation then also goes ahead when none of its tools can be offered.
    #[must_use]
    pub fn with_omit(self, omit: bool) -> Self {
        Self { omit, ..self }
    }

    /// Sets the kind of server to translate for. The limits stay as they are.
    #[must_use]
    pub fn with_target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// Sets the model that a translation names, in place of the request's own.
    #[must_use]
    pub fn with_model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// Sets the limit on output tokens for a translated request that gives none. Without it, only
    /// Claude gets one, since it needs one: 32,000.
    #[must_use]
    pub fn with_max_tokens(self, max_tokens: u64) -> Self {
        Self { max_tokens: Some(max_tokens), ..self }
    }

    /// Sets a JSON Merge Patch (RFC 7396) that is applied to every translation, last of all.
    ///
    /// # Errors
    ///
    /// If `patch` is not a JSON object.
    pub fn with_patch(self, patch: &str) -> Result<Self, Error> {
        if !request::parse(patch.as_bytes(), &self.limits)?.untraced_root().is_object() {
            return Err(Error::new(crate::ErrorKind::Malformed, "the patch is not a JSON object"));
        }
        Ok(Self { patch: Some(patch.into()), ..self })
    }

    /// Sets whether a translation has its [`tool_list`](crate::Translation::tool_list).
    #[must_use]
    pub fn with_tool_list(self, tool_list: bool) -> Self {
        Self { tool_list, ..self }
    }
}
