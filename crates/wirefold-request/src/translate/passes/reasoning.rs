//! Turns the client's wish for reasoning into what the model takes.

use crate::Target;
use crate::report::Reports;
use crate::translate::conversation::{
    Author, Conversation, Effort, Mode, Part, Reasoning, Role, Turn,
};
use crate::translate::profile::{Control, Habit, Profile};

/// The efforts that have a budget of their own. A budget is the first effort that covers it.
const BUDGETS: [(Effort, u64); 3] =
    [(Effort::Low, 2048), (Effort::Medium, 8192), (Effort::High, 24_576)];

/// What to send, and why if that is not what was asked.
type Decision = (Option<Reasoning>, Option<&'static str>);

pub(super) fn decide<'a>(
    conversation: &mut Conversation<'a>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) {
    conversation.settings.encrypts_reasoning = profile.control != Control::None;
    let has_tools = conversation.has_tools();
    let Some(wish) = &conversation.settings.wish else {
        if has_tools && !profile.effort_with_tools && profile.habit == Habit::ByDefault {
            let reason = "turned reasoning off: OpenAI Chat refuses it beside tools";
            reports.add(conversation.root, reason);
            conversation.settings.reasoning = Some(Reasoning::Off);
        }
        return;
    };
    let (reasoning, why) = match (wish.reasoning, obstacle(conversation, profile)) {
        _ if profile.control == Control::None => {
            (None, Some("dropped: this model has no setting for reasoning"))
        }
        (Reasoning::Off, _) if profile.habit == Habit::Always => {
            (Some(least(profile)), Some("made the least that it takes: this model always reasons"))
        }
        (Reasoning::Off, _) => (Some(Reasoning::Off), None),
        (_, Some(why)) if profile.habit != Habit::Always => (Some(Reasoning::Off), Some(why)),
        (wanted, _) => amount(wanted, conversation, profile),
    };
    if let Some(why) = why {
        [wish.at].into_iter().chain(wish.also_at).for_each(|at| reports.add(at, why));
    }
    conversation.settings.reasoning = reasoning;
}

/// Why the target would refuse this request with reasoning on.
fn obstacle(conversation: &Conversation<'_>, profile: &Profile) -> Option<&'static str> {
    let has_budget = matches!(profile.control, Control::Budget(_));
    let is_forced = conversation.choice.as_ref().is_some_and(|it| it.mode == Mode::Required);
    if !profile.effort_with_tools && conversation.has_tools() {
        Some("turned off: OpenAI Chat refuses reasoning beside tools; Responses takes both")
    } else if profile.is_claude && has_budget && is_forced {
        Some("turned off: Claude refuses a budget beside a forced tool")
    } else if profile.is_claude && is_loop_unsigned(&conversation.turns, has_budget) {
        Some("turned off: the turn with the open calls has no signature of Claude's")
    } else {
        None
    }
}

/// Whether the conversation ends in a tool loop that Claude did not sign. It need only think at a
/// loop's start, and with no budget it need not think at all.
fn is_loop_unsigned(turns: &[Turn<'_>], has_budget: bool) -> bool {
    let answers = turns.iter().rev().filter(|turn| turn.role == Role::Assistant);
    let mut open_loop = answers.take_while(|turn| turn.calls().next().is_some()).peekable();
    let is_signed = |turn: &Turn<'_>| {
        turn.parts.iter().any(Part::is_reasoning) || !has_budget && turn.author == Author::Target
    };
    match open_loop.peek() {
        Some(last) if last.author == Author::Other => true,
        Some(_) => !open_loop.any(is_signed),
        None => false,
    }
}

fn least(profile: &Profile) -> Reasoning {
    match &profile.control {
        Control::Budget(range) => Reasoning::Budget(*range.start()),
        Control::Effort(range) => Reasoning::Effort(*range.start()),
        Control::None => Reasoning::Off,
    }
}

fn amount(wanted: Reasoning, conversation: &Conversation<'_>, profile: &Profile) -> Decision {
    const NEAREST: &str = "made the nearest amount that this model takes";
    match (&profile.control, wanted) {
        (Control::Effort(_), Reasoning::Adaptive) if profile.is_claude => (Some(wanted), None),
        (Control::Budget(_), Reasoning::Adaptive) if !profile.is_claude => (Some(wanted), None),
        (Control::Effort(range), _) => {
            let effort = match wanted {
                Reasoning::Effort(effort) => effort,
                Reasoning::Budget(budget) => {
                    BUDGETS.iter().find(|it| budget <= it.1).map_or(Effort::High, |it| it.0)
                }
                // Gemini's highest level is its adaptive one.
                _ if profile.target == Target::Gemini => Effort::High,
                _ => Effort::Medium,
            };
            let fitted = effort.clamp(*range.start(), *range.end());
            (Some(Reasoning::Effort(fitted)), (fitted != effort).then_some(NEAREST))
        }
        (Control::Budget(range), _) => {
            let of_effort =
                |effort| BUDGETS.iter().find(|it| effort <= it.0).unwrap_or(&BUDGETS[2]).1;
            let budget = match wanted {
                Reasoning::Budget(budget) => budget,
                Reasoning::Effort(effort) => of_effort(effort),
                _ => of_effort(Effort::Medium),
            };
            let limit =
                conversation.settings.max_tokens.as_ref().map_or(u64::MAX, |it| it.value as u64);
            // Reasoning counts towards the limit, so some is left for the answer.
            let below_limit = if budget < limit { budget } else { limit / 4 * 3 };
            let fitted = below_limit.clamp(*range.start(), *range.end());
            if fitted >= limit && profile.habit != Habit::Always {
                return (Some(Reasoning::Off), Some("turned off: the token limit leaves no room"));
            }
            (Some(Reasoning::Budget(fitted)), (fitted != budget).then_some(NEAREST))
        }
        (Control::None, _) => (None, None),
    }
}
