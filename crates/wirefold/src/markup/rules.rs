//! Which markup is parsed.

use markup_lexer::Tools;

use crate::dialects::Dialect;

#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    pub harmony: bool,
    /// The caller knows that this route leaks markup.
    pub is_on: bool,
    pub tools: Option<Tools>,
    /// The prompt ends in a tag that opens reasoning.
    pub open_reasoning: bool,
}

impl Rules {
    /// Local servers leak through all their routes, but unasked only two are looked at.
    pub fn apply_to(&self, dialect: Dialect) -> bool {
        self.is_on || dialect.spec().harmony
    }

    /// Whether harmony counts after prose. Any model can be made to quote a call.
    pub(super) fn expect_harmony(&self, model: Option<&str>) -> bool {
        let name = model.unwrap_or_default().to_lowercase();
        let is_dash = |c: char| !c.is_alphanumeric();
        self.is_on
            || name
                .split("gpt")
                .skip(1)
                .any(|it| it.strip_prefix(is_dash).unwrap_or(it).starts_with("oss"))
    }
}
