//! A wish for an answer in JSON.

use crate::Target;
use crate::report::Reports;
use crate::translate::conversation::{Conversation, Part, Role, Turn, texts};
use crate::translate::profile::{Profile, Schemas};
use crate::translate::schema;

const ASK_FOR_JSON: &str = "Answer in JSON.";

pub(super) fn fit<'a>(
    conversation: &mut Conversation<'a>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) {
    let Conversation { system, turns, settings, .. } = conversation;
    let Some(format) = &mut settings.format else { return };
    let at = format.at;
    let takes_description = profile.schemas == Schemas::OpenAi || profile.target == Target::Bedrock;
    if let Some(description) = format.description.take_if(|_| !takes_description) {
        reports.add(description, profile.lacks_it());
    }
    match (profile.schemas, &mut format.schema) {
        (Schemas::Gemini, _) => {}
        (Schemas::Claude, None) => {
            reports.add(at, "dropped: the target takes JSON output only with a schema");
            settings.format = None;
        }
        (Schemas::Claude, Some(schema)) => {
            if schema.change(schema::closed_for_claude) {
                let reason =
                    "its schema's objects were closed, and what Claude cannot enforce is dropped";
                reports.add(at, reason);
            }
        }
        (Schemas::OpenAi, Some(schema)) => {
            let is_lax = format.strict == Some(true) && !schema.read(schema::is_strict_for_openai);
            if is_lax {
                reports.add(at, "it is not strict: the target cannot enforce this schema");
                format.strict = None;
            }
            if !format.name.is_some_and(|name| profile.tool_names.allows(name)) {
                reports.add(at, r#"invented the name "response": OpenAI needs one for a schema"#);
                format.name = Some("response");
            }
        }
        (Schemas::OpenAi, None) if mentions_json(system, turns, profile.target) => {}
        (Schemas::OpenAi, None) => {
            reports.add(at, "invented system text: OpenAI wants a message to ask for JSON");
            let part = Part::text(at, ASK_FOR_JSON);
            if profile.target == Target::Responses {
                turns.insert(0, Turn::new(at, Role::System, vec![part]));
            } else {
                system.push(part);
            }
        }
    }
}

/// Only the opening counts, so that a later turn cannot change what comes before it. Responses does
/// not look in its `instructions`.
fn mentions_json(system: &[Part<'_>], turns: &[Turn<'_>], target: Target) -> bool {
    let system = texts(system).filter(|_| target != Target::Responses);
    let opening = turns.iter().take_while(|turn| turn.role != Role::Assistant);
    let mut all = system.chain(opening.flat_map(|turn| texts(&turn.parts)));
    all.any(|text| text.as_bytes().windows(4).any(|word| word.eq_ignore_ascii_case(b"json")))
}
