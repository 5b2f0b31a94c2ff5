//! The tools to offer, and the choice among them.

use std::collections::HashSet;

use super::Refusal;
use super::names::Names;
use crate::report::Reports;
use crate::translate::conversation::{Conversation, Mode, Tool, Turn};
use crate::translate::profile::{Profile, Schemas};
use crate::translate::schema::{self, Allowance};
use crate::translate::translation::ToolKind;
use crate::{Finding, FindingKind, Target};

pub(super) fn offer<'a>(
    conversation: &mut Conversation<'a>,
    names: &mut Names<'a>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) {
    let mut allowance = Allowance::CLAUDE;
    conversation.tools.retain_mut(|tool| {
        let Ok(renamed) = names.declare(tool.namespace, &tool.name) else {
            reports.add(tool.at, "dropped: a tool of this name is offered already");
            return false;
        };
        if let Some(name) = &renamed {
            let at = tool.at.get("name").or(tool.at.get("function").get("name")).or(tool.at);
            reports.add(at, format!("renamed {name}"));
        }
        tool.renamed = renamed;
        fit_schema(tool, profile, &mut allowance, reports);
        true
    });
    fit_choice(conversation, names, profile, reports);
}

/// Leaves a web search if it is the only tool and the target has its own.
pub(super) fn limit_server_tools<'a>(
    conversation: &mut Conversation<'a>,
    profile: &Profile,
    may_omit: bool,
    reports: &mut Reports<'a>,
) -> Result<(), Refusal<'a>> {
    let Conversation { tools, server_tools, .. } = conversation;
    match &server_tools[..] {
        [] => {}
        [only] if tools.is_empty() && only.is_web_search && profile.web_search => {
            let kept = match only.domains {
                Some(_) if profile.target != Target::Gemini => "only its allowed domains",
                _ => "none of its settings",
            };
            reports.add(only.at, format!("replaced by the target's own search, with {kept}"));
        }
        [first, ..] if tools.is_empty() && !may_omit => {
            let message = format!(
                "only its own provider can run this tool, and {} would be offered none; \
                 remove it, or allow it to be omitted",
                profile.title
            );
            return Err((first.at, Finding::blocking(FindingKind::UnsupportedTool, message)));
        }
        _ => server_tools.drain(..).for_each(|tool| {
            reports.add(tool.at, "dropped: only its own provider knows this tool");
        }),
    }
    Ok(())
}

fn fit_schema<'a>(
    tool: &mut Tool<'a>,
    profile: &Profile,
    allowance: &mut Allowance,
    reports: &mut Reports<'a>,
) {
    if let Some(schema) = &mut tool.schema {
        if profile.schemas == Schemas::OpenAi {
            schema.change(schema::with_properties);
        } else if schema.change(|it| {
            let is_refused_union = profile.schemas == Schemas::Claude && schema::is_union(it);
            (is_refused_union || !it.get("type").is("object")).then(|| schema::as_one_object(it))
        }) {
            reports.add(tool.at, "its schema was made one object, with every branch's properties");
        }
    }
    if tool.strict == Some(true) {
        let is_taken = tool.schema.as_ref().is_some_and(|schema| match profile.schemas {
            _ if !profile.strict_tools => false,
            Schemas::OpenAi => schema.read(schema::is_strict_for_openai),
            _ => schema.read(|it| allowance.admit(it)),
        });
        if !is_taken {
            let at = tool.at.get("strict").or(tool.at.get("function").get("strict"));
            reports.add(at, "dropped: the target cannot enforce this schema");
            tool.strict = None;
        }
    }
}

fn fit_choice<'a>(
    conversation: &mut Conversation<'a>,
    names: &Names<'a>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) {
    // Gemini's choice is only about functions.
    let has_tools = !conversation.tools.is_empty()
        || conversation.has_tools() && profile.target != Target::Gemini;
    let is_banned = conversation.choice.as_ref().is_some_and(|choice| choice.mode == Mode::None);
    let is_moot = !has_tools || is_banned && profile.is_claude;
    let serial_calls = &mut conversation.settings.serial_calls;
    if let Some(at) = serial_calls.take_if(|_| is_moot || !profile.serial_calls) {
        // Anthropic has it inside the choice, which is reported whole.
        let choice = conversation.choice.as_ref().filter(|_| !has_tools);
        let is_reported = choice.is_some_and(|choice| choice.at.span().contains(&at.span().start));
        if !is_reported {
            reports.add(at, "dropped: the target cannot be held to one call at a time here");
        }
    }
    let Some(mut choice) = conversation.choice.take() else { return };
    let (at, wanted) = (choice.at, choice.among.len());
    if !has_tools {
        return reports.add(at, "dropped: there are no tools to choose from");
    } else if is_banned && !profile.bans_calls {
        return reports.add(at, profile.lacks_it());
    }
    choice.among.retain_mut(|(namespace, name)| {
        let found = names.find(*namespace, name);
        match &found {
            Some(found) if found == name => {}
            Some(_) => reports.add(at, "it names a tool by its new name"),
            None => reports.add(at, "dropped: a tool that it names is not offered"),
        }
        found.map(|found| *name = found).is_some()
    });
    if wanted > 0 && choice.among.is_empty() && conversation.server_tools.is_empty() {
        return;
    }
    if choice.mode == Mode::Required && !profile.forces_calls {
        reports.add(at, "made auto: this model cannot be made to call a tool");
        choice.mode = Mode::Auto;
    }
    if !choice.among.is_empty() && choice.forced().is_none() {
        if !profile.lists_choices || is_banned {
            reports.add(at, "it keeps its mode but not its list of tools");
            choice.among.clear();
        } else if profile.target == Target::OpenAi {
            reports.add(at, "written as allowed_tools, which only newer models take");
        }
    }
    conversation.choice = Some(choice);
}

/// Declares the tools that the history calls, for a target that insists.
pub(super) fn declare_called<'a>(
    conversation: &mut Conversation<'a>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) {
    if !profile.needs_declarations || !conversation.tools.is_empty() {
        return;
    }
    let mut declared = HashSet::new();
    let calls = conversation.turns.iter().flat_map(Turn::calls);
    for (part, call) in calls.filter(|(_, call)| declared.insert(&call.name)) {
        reports.add(part.at, "invented a declaration: the target refuses calls with no tools");
        conversation.tools.push(Tool {
            description: Some("This tool is no longer available. Do not call it.".into()),
            ..Tool::new(part.at, ToolKind::Function, call.name.clone())
        });
    }
}
