//! The token limit, sampling and stop sequences.

use crate::Target;
use crate::lookup::Lookup;
use crate::report::Reports;
use crate::translate::conversation::{Conversation, Number, Settings};
use crate::translate::json::is_blank;
use crate::translate::profile::{Habit, Profile, Sampling};

pub(super) fn limit_tokens<'a>(
    conversation: &mut Conversation<'a>,
    profile: &Profile,
    of_route: Option<u64>,
    reports: &mut Reports<'a>,
) {
    let fit = |tokens: u64| tokens.clamp(*profile.tokens.start(), *profile.tokens.end());
    let limit = &mut conversation.settings.max_tokens;
    if let Some(given) = limit {
        let fitted = fit(given.value as u64);
        if given.value < 0.0 {
            // Some servers take -1 for no limit.
            reports.add(given.at, "dropped: it is negative");
            *limit = None;
        } else if fitted != given.value as u64 {
            reports.add(given.at, format!("made {fitted}, the nearest that the model takes"));
            *given = Number::whole(given.at, fitted);
        }
    }
    if let (None, Some(tokens)) = (&limit, of_route.or(profile.default_tokens).map(fit)) {
        if of_route.is_none() {
            reports.add(conversation.root, "invented a token limit: Claude needs one");
        }
        *limit = Some(Number::whole(conversation.root, tokens));
    }
}

pub(super) fn fit<'a>(settings: &mut Settings<'a>, profile: &Profile, reports: &mut Reports<'a>) {
    let reasons = settings.is_reasoning_on()
        || settings.reasoning.is_none() && profile.habit != Habit::WhenAsked;
    let is_refused = match profile.sampling {
        Sampling::Always => false,
        Sampling::WithoutReasoning => reasons,
        Sampling::Never => true,
    };
    let is_wide_seed = |seed: &Number<'_>| seed.value.abs() > f64::from(i32::MAX);
    let is_seed_refused =
        profile.target == Target::Gemini && settings.seed.as_ref().is_some_and(is_wide_seed);
    let mut drop_if = |is_dropped: bool, setting: &mut Option<Number<'a>>, why| {
        if is_dropped && setting.is_some() {
            drop_setting(setting, why, profile, reports);
        }
    };
    let refused = Some("dropped: this model refuses it, at least while it reasons");
    drop_if(!profile.top_k, &mut settings.top_k, None);
    drop_if(!profile.seed, &mut settings.seed, None);
    drop_if(is_seed_refused, &mut settings.seed, Some("dropped: Gemini's seed has 32 bits"));
    for penalty in [&mut settings.frequency_penalty, &mut settings.presence_penalty] {
        drop_if(!profile.penalties, penalty, Some("dropped: this model takes no penalties"));
    }
    for setting in [&mut settings.temperature, &mut settings.top_p, &mut settings.top_k] {
        drop_if(is_refused, setting, refused);
    }
    let has_both = profile.is_claude && settings.temperature.is_some();
    drop_if(has_both, &mut settings.top_p, Some("dropped: Claude refuses it beside a temperature"));

    let most = profile.max_temperature;
    if let Some(temperature) = settings.temperature.as_mut().filter(|it| it.value > most) {
        reports.add(temperature.at, format!("made {most}, the most that the target takes"));
        *temperature = Number::whole(temperature.at, most as u64);
    }
    let mut kept = 0;
    settings.stop.retain(|&sequence| {
        if !profile.blank_text && sequence.string().is_some_and(|text| is_blank(text.raw())) {
            reports.add(sequence, "dropped: the target refuses a stop sequence that is blank");
            return false;
        }
        kept += 1;
        if kept > profile.max_stops {
            let most = profile.max_stops;
            reports.add(sequence, format!("dropped: this model takes {most} stop sequences"));
        }
        kept <= profile.max_stops
    });
}

#[cold]
fn drop_setting<'a>(
    setting: &mut Option<Number<'a>>,
    why: Option<&str>,
    profile: &Profile,
    reports: &mut Reports<'a>,
) {
    if let Some(number) = setting.take() {
        reports.add(number.at, why.map_or_else(|| profile.lacks_it(), String::from));
    }
}
