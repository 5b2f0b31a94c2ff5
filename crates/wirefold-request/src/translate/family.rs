//! The few families of models that take less than their API does, or take it in an older form. A
//! name that is not recognised gets the newest form, and a route's patch can do the rest.

use super::conversation::{Effort, MediaKind};
use super::profile::{Control, Habit, Profile, Sampling};
use crate::Target;

type Version = (u32, u32);

/// What `target` takes when it runs `model`.
pub(super) fn profile(target: Target, model: &str) -> Profile {
    let mut profile = Profile::of(target);
    match target {
        Target::OpenAi | Target::Responses => openai(&mut profile, model),
        Target::Gemini => gemini(&mut profile, model),
        Target::Anthropic => claude(&mut profile, model),
        Target::Bedrock => bedrock(&mut profile, model),
        Target::Compatible => {}
    }
    profile
}

/// The first number after `family`, and the one that follows it: 4.5 in `claude-haiku-4-5-20251001`
/// and in `gpt-4.5-preview`. A date or a size is no version.
#[inline(always)]
fn version(model: &str, family: &str) -> Option<Version> {
    first_version(&model[find(model, family)? + family.len()..])
}

fn first_version(rest: &str) -> Option<Version> {
    let starts_with_digit = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
    let mut words = rest.split(['-', '.', '@', ':']).skip_while(|word| !starts_with_digit(word));
    let number = |word: &str| word.parse().ok().filter(|_| word.len() <= 2);
    let major = number(words.next()?.trim_end_matches('o'))?;
    Some((major, words.next().and_then(number).unwrap_or(0)))
}

/// Setting up `str::find` takes longer than searching a name.
#[inline(always)]
fn find(model: &str, word: &str) -> Option<usize> {
    let mut windows = model.as_bytes().windows(word.len());
    windows.position(
        #[inline(always)]
        |window| window == word.as_bytes(),
    )
}

#[inline(always)]
fn has(model: &str, word: &str) -> bool {
    find(model, word).is_some()
}

fn cap_tokens(profile: &mut Profile, most: u64) {
    profile.tokens = *profile.tokens.start()..=most;
}

fn openai(profile: &mut Profile, model: &str) {
    let is_o_series = matches!(model.as_bytes(), [b'o', b'1'..=b'9', ..]);
    let version = match version(model, "gpt-") {
        _ if is_o_series => (5, 0),
        Some(version) => version,
        None => return,
    };
    if version < (5, 0) {
        (profile.control, profile.sampling) = (Control::None, Sampling::Always);
        let most = match version {
            (4, 1) => 32_768,
            _ if has(model, "4o") || version == (4, 5) => 16_384,
            _ => 4096,
        };
        return cap_tokens(profile, most);
    }
    (profile.max_stops, profile.penalties) = (0, false);
    let is_special = has(model, "-codex") || has(model, "-pro");
    let least = match version {
        (5, 0) if !is_o_series && !is_special => Effort::Minimal,
        _ => Effort::Low,
    };
    let most = match version {
        (5, ..2) => Effort::High,
        (5, ..6) => Effort::XHigh,
        _ => Effort::Max,
    };
    profile.control = Control::Effort(least..=most);
    if version == (5, 0) || is_special {
        (profile.habit, profile.effort_with_tools) = (Habit::Always, true);
    } else if version >= (5, 5) {
        profile.habit = Habit::ByDefault;
    }
    if is_o_series {
        cap_tokens(profile, 100_000);
    }
}

fn gemini(profile: &mut Profile, model: &str) {
    let Some(version) = version(model, "gemini-") else { return };
    let is_pro = has(model, "-pro");
    cap_tokens(profile, if version < (2, 5) { 8192 } else { 65_536 });
    profile.penalties = version < (2, 5);
    profile.prefill = version < (3, 5);
    if version >= (3, 0) || is_pro {
        profile.habit = Habit::Always;
    }
    if version < (3, 0) {
        profile.result_media = |_| false;
        profile.control = match (version, is_pro) {
            ((2, 5), true) => Control::Budget(128..=32_768),
            ((2, 5), false) => Control::Budget(512..=24_576),
            _ => Control::None,
        };
    }
}

fn claude(profile: &mut Profile, model: &str) {
    if has(model, "fable") || has(model, "mythos") {
        profile.habit = Habit::Always;
    }
    let Some(version) = version(model, "claude-") else { return };
    let is_haiku = has(model, "haiku");
    if version >= (5, 5) && !is_haiku {
        profile.habit = Habit::Always;
    }
    profile.forces_calls = profile.habit != Habit::Always || version < (5, 1);
    profile.sampling = if version < (4, 7) { Sampling::WithoutReasoning } else { Sampling::Never };
    profile.strict_tools = version >= (4, 5);
    profile.prefill = version < (4, 6);
    profile.control = match version {
        _ if version < (3, 7) => Control::None,
        _ if version < (4, 6) => Control::Budget(1024..=u64::MAX),
        (4, 6) => Control::Effort(Effort::Low..=Effort::High),
        _ => return,
    };
    let most = match version {
        (..3, _) | (3, 0) => 4096,
        (3, 5) => 8192,
        (4, ..=4) if has(model, "opus") => 32_000,
        (4, 6) => 128_000,
        _ => 64_000,
    };
    cap_tokens(profile, most);
}

fn bedrock(profile: &mut Profile, model: &str) {
    if has(model, "claude") {
        profile.default_tokens = Profile::of(Target::Anthropic).default_tokens;
        profile.media = |media| {
            let is_sound = matches!(media.kind(), MediaKind::Audio | MediaKind::Video);
            !is_sound && media.url().is_none() && media.format().is_some()
        };
        claude(profile, model);
    } else if model.contains('.') {
        // Another vendor's, as in `amazon.nova-pro-v1:0`.
        (profile.is_claude, profile.sampling) = (false, Sampling::Always);
        (profile.strict_tools, profile.cache_marks) = (false, false);
        profile.habit = Habit::Always;
        profile.control = if has(model, "openai.") {
            Control::Effort(Effort::Low..=Effort::High)
        } else {
            Control::None
        };
    }
}
