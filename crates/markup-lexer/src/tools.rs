use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use json_shape::{Document, Value};

use crate::schema::Schema;

/// The tools that a request declared: their names, and the types of their parameters.
///
/// A clone shares its data, so one list can serve many streams and threads.
#[derive(Clone, Debug)]
pub struct Tools(Arc<BTreeMap<String, Schema>>);

/// Why some JSON is not a list of tools. It displays as one line for a person.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct ToolsError(String);

/// Far deeper than any request, and shallow enough to follow a schema on the stack.
const MAX_DEPTH: usize = 256;

impl Tools {
    /// The name of each tool.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Reads a `tools` list, or a request body that has one. A tool may be in any of these forms:
    ///
    /// ```
    /// markup_lexer::Tools::from_json(r#"[
    ///     {"type": "function", "function": {"name": "chat", "parameters": {}}},
    ///     {"type": "function", "name": "responses", "parameters": {}},
    ///     {"name": "anthropic", "input_schema": {}}
    /// ]"#)?;
    /// # Ok::<(), markup_lexer::ToolsError>(())
    /// ```
    ///
    /// A built-in tool with a `type` and no name is passed over. An empty list allows no call.
    ///
    /// # Errors
    ///
    /// The text is not JSON, has no list, or has a function with no name.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, ToolsError> {
        let json = json.as_ref();
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let document = Document::parse(json, MAX_DEPTH)
            .map_err(|error| ToolsError(format!("the tools cannot be read: {error}")))?;
        let list = document.root().get("tools").or(document.root());
        if !list.is_array() {
            let problem = "expected a list of tools, or a request whose \"tools\" is one";
            return Err(ToolsError(problem.to_owned()));
        }
        let mut tools = BTreeMap::new();
        for (index, tool) in list.items().enumerate() {
            let declaration = tool.get("function").or(tool.get("custom")).or(tool);
            let name = declaration.get("name");
            if name.has_text() {
                let parameters = declaration.get("parameters").or(declaration.get("input_schema"));
                tools.insert(name.tag().into_owned(), Schema::new(parameters));
            } else if !is_built_in(tool) {
                return Err(ToolsError(format!("tools[{index}] has no name")));
            }
        }
        Ok(Self(Arc::new(tools)))
    }

    /// The schema of a tool's arguments, if it is declared.
    pub(crate) fn parameters(&self, name: &str) -> Option<&Schema> {
        self.0.get(name)
    }
}

fn is_built_in(tool: Value<'_>) -> bool {
    !matches!(&*tool.get("type").tag(), "" | "function" | "custom")
}

impl fmt::Display for ToolsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ToolsError {}
