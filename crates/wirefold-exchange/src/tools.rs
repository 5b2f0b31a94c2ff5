//! Gives each call the name, namespace and kind under which the client declared its tool.

use std::collections::BTreeMap;

use json_shape::{Document, quoted};
use wirefold::{Attachment, Delta, Field, Kind, Onward, Scope};
use wirefold_request::{ToolKind, ToolName};

const SEARCH: &str = "tool_search_call";
const MAX_DEPTH: usize = 128;

pub(crate) struct ClientTools {
    /// Those that the server knows in another form, by its name for them.
    tools: BTreeMap<String, ToolName>,
    /// The arguments so far of each call to a custom tool, whose input is one string among them.
    custom: BTreeMap<(u64, usize), String>,
}

impl ClientTools {
    /// Gives nothing if there is nothing to undo.
    pub fn new(tools: Vec<ToolName>) -> Option<Self> {
        let tools: BTreeMap<_, _> = tools.into_iter().map(|it| (it.upstream.clone(), it)).collect();
        (!tools.is_empty()).then(|| Self { tools, custom: BTreeMap::new() })
    }

    pub fn take(&mut self, delta: Delta<'_>, onward: &mut Onward<'_>) {
        match delta {
            Delta::Start { choice, block, kind: kind @ Kind::ToolCall, id, name: Some(name) }
                if self.tools.contains_key(name) =>
            {
                onward.send(Delta::Start { choice, block, kind, id, name: None });
                self.name(choice, block, name, onward);
            }
            Delta::Replace { choice, block, field: Field::Name, text }
                if self.tools.contains_key(text) =>
            {
                self.name(choice, block, text, onward)
            }
            Delta::Append { choice, block, field: Field::Arguments, text }
                if let Some(arguments) = self.custom.get_mut(&(choice, block)) =>
            {
                *arguments += text
            }
            Delta::Replace { choice, block, field: Field::Arguments, text }
                if let Some(arguments) = self.custom.get_mut(&(choice, block)) =>
            {
                text.clone_into(arguments)
            }
            Delta::End { choice, block }
                if let Some(arguments) = self.custom.get(&(choice, block)) =>
            {
                // With half its arguments, a call has not ended.
                if let Some(input) = input_of(arguments) {
                    onward.send(Delta::Replace {
                        choice,
                        block,
                        field: Field::Arguments,
                        text: &input,
                    });
                    onward.send(delta);
                }
            }
            _ => onward.send(delta),
        }
    }

    fn name(&mut self, choice: u64, block: usize, upstream: &str, onward: &mut Onward<'_>) {
        let ToolName { name, namespace, kind, .. } = &self.tools[upstream];
        let text = if *kind == ToolKind::Search { SEARCH } else { name };
        onward.send(Delta::Replace { choice, block, field: Field::Name, text });
        if let Some(namespace) = namespace {
            onward.send_own_member(choice, block, "namespace", &quoted(namespace));
        }
        let json = &quoted(match kind {
            ToolKind::Custom => "custom",
            ToolKind::Search => SEARCH,
            _ => return,
        });
        let attachment = Attachment::Extra { key: "type", json };
        onward.send(Delta::Attach { to: Scope::Block { choice, block }, attachment });
        if *kind == ToolKind::Custom {
            self.custom.entry((choice, block)).or_default();
        } else {
            onward.send_own_member(choice, block, "type", json);
        }
    }
}

/// The input of a custom tool. If the model did not give it as `input`, the tool gets all that it wrote,
/// and can say what is wrong.
fn input_of(arguments: &str) -> Option<String> {
    arguments.trim_end().ends_with('}').then_some(())?;
    let document = Document::parse(arguments.as_bytes(), MAX_DEPTH).ok()?;
    let input = document.root().get("input");
    Some(if input.is_string() { input.tag().into_owned() } else { arguments.to_owned() })
}
