//! How a response is read, for `collapse` and `transcode` alike.

use std::path::PathBuf;

use wirefold::{Builder, Collapser, Dialect, Tools};

use crate::commands::names::one_of;
use crate::input;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The API format of the input, instead of detecting it
    #[arg(long, value_name = "D", value_parser = one_of(Dialect::ALL))]
    dialect: Option<Dialect>,
    /// Parse the reasoning and tool calls that an open model wrote as tags in the text, such as
    /// <think> and <tool_call>
    #[arg(long)]
    markup: bool,
    /// A JSON file with the request's `tools`; calls in markup must name one of them, and their
    /// arguments get the types in its schema
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// The model's prompt template ends in a tag such as <think>, so the text starts as reasoning
    #[arg(long, requires = "markup")]
    pub open_reasoning: bool,
    /// Leave the control tokens of gpt-oss models in the text
    #[arg(long)]
    no_harmony: bool,
}

impl Options {
    pub fn read_tools(&self) -> anyhow::Result<Option<Tools>> {
        self.tools.as_deref().map(input::read_tools).transpose()
    }

    pub fn builder(&self) -> Builder {
        Collapser::builder().dialect(self.dialect).markup(self.markup).harmony(!self.no_harmony)
    }

    pub fn collapser(&self, tools: Option<Tools>) -> Collapser {
        self.builder().build().with_tools(tools).with_open_reasoning(self.open_reasoning)
    }
}
