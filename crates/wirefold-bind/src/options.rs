use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;
use wirefold::{Builder, Collapser, Dialect, Tap, Tools, Transcoder};

/// How a stream is to be read. What is left out keeps the library's default.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[expect(missing_docs, reason = "each field is the library's setting of the same name")]
pub struct Options {
    pub dialect: Option<Dialect>,
    pub metadata_only: bool,
    pub markup: bool,
    pub open_reasoning: bool,
    pub harmony: Option<bool>,
    pub max_frame: Option<usize>,
    pub max_result: Option<usize>,
    #[serde(deserialize_with = "tools")]
    pub tools: Option<Tools>,
    pub status: Option<u16>,
    #[serde(skip)]
    pub headers: Vec<(String, String)>,
}

/// How a stream is to be written.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[expect(missing_docs, reason = "each field is the transcoder's setting of the same name")]
pub struct Writing {
    pub to: Dialect,
    pub model: Option<String>,
    pub seed: Option<u64>,
    pub input_estimate: Option<u64>,
    pub usage_chunk: Option<bool>,
}

impl Options {
    /// A collapser with these settings.
    pub fn collapser(self) -> Collapser {
        let status = self.status_if_known();
        let collapser = self.builder().build().with_tools(self.tools);
        let collapser = collapser.with_open_reasoning(self.open_reasoning);
        given(collapser, status, |it, status| it.with_head(status, self.headers))
    }

    /// A tap with these settings, or why there can be none.
    pub fn tap(self) -> Result<Tap, &'static str> {
        if self.tools.is_some() || self.status_if_known().is_some() || self.open_reasoning {
            return Err("a tap takes no tools, status, headers or open reasoning");
        }
        Ok(Tap::new().with_builder(self.builder()))
    }

    /// A transcoder with these settings.
    pub fn transcoder(self, writing: Writing) -> Transcoder {
        let status = self.status_if_known();
        let it = self.builder().build_transcoder(writing.to);
        let it = it.with_open_reasoning(self.open_reasoning);
        let it = given(it, self.tools, Transcoder::with_tools);
        let it = given(it, status, |it, status| it.with_head(status, self.headers));
        let it = given(it, writing.model, Transcoder::with_model);
        let it = given(it, writing.seed, Transcoder::with_seed);
        let it = given(it, writing.input_estimate, Transcoder::with_input_estimate);
        given(it, writing.usage_chunk, Transcoder::with_usage_chunk)
    }

    /// The status, if anything is known of the response's head.
    fn status_if_known(&self) -> Option<u16> {
        self.status.or((!self.headers.is_empty()).then_some(200))
    }

    pub(crate) fn builder(&self) -> Builder {
        let it = Collapser::builder().dialect(self.dialect).metadata_only(self.metadata_only);
        let it = given(it.markup(self.markup), self.harmony, Builder::harmony);
        let it = given(it, self.max_frame, Builder::max_frame);
        given(it, self.max_result, Builder::max_result)
    }
}

/// Applies a setting if it has a value.
pub(crate) fn given<T, V>(it: T, value: Option<V>, set: impl FnOnce(T, V) -> T) -> T {
    match value {
        Some(value) => set(it, value),
        None => it,
    }
}

fn tools<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Tools>, D::Error> {
    let json = Option::<&RawValue>::deserialize(deserializer)?;
    json.map(|json| Tools::from_json(json.get()).map_err(de::Error::custom)).transpose()
}
