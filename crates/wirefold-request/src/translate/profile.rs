//! What each target takes. The passes do what this table says, and `family` adjusts it to the model.

use std::ops::RangeInclusive;

use super::conversation::{Effort, Media, MediaKind, UNKNOWN_TYPE};
use crate::Target;

pub(super) struct Profile {
    pub target: Target,
    /// What a report calls it.
    pub title: &'static str,

    pub tool_names: Spelling,
    pub call_ids: Spelling,
    pub schemas: Schemas,
    pub strict_tools: bool,
    pub web_search: bool,
    /// Whether a tool choice can forbid calls, demand one, name several tools, or ask for one call
    /// at a time.
    pub bans_calls: bool,
    pub forces_calls: bool,
    pub lists_choices: bool,
    pub serial_calls: bool,
    /// Whether a conversation with calls is refused unless it declares tools.
    pub needs_declarations: bool,

    pub later_system: bool,
    pub blank_text: bool,
    pub needs_a_turn: bool,
    pub needs_user_first: bool,
    /// Whether the conversation may end with the assistant's turn.
    pub prefill: bool,
    pub results_in_call_order: bool,
    pub cache_marks: bool,

    pub media: fn(&Media<'_>) -> bool,
    /// Which of those may be inside a tool's result.
    pub result_media: fn(&Media<'_>) -> bool,
    pub filenames: bool,
    pub image_detail: bool,
    pub documents_need_text: bool,

    pub tokens: RangeInclusive<u64>,
    pub default_tokens: Option<u64>,
    pub max_stops: usize,
    pub sampling: Sampling,
    pub max_temperature: f64,
    pub top_k: bool,
    pub seed: bool,
    pub penalties: bool,

    /// Whether Claude's rules for signatures, sampling and forced tools apply.
    pub is_claude: bool,
    pub control: Control,
    /// Whether the model reasons if it is told nothing, and whether it can be told not to.
    pub habit: Habit,
    pub effort_with_tools: bool,
}

/// What a name or an id may be.
#[derive(Clone, Copy)]
pub(super) struct Spelling {
    pub max_len: usize,
    /// What it may hold beside ASCII letters and digits, or `None` for anything.
    pub symbols: Option<&'static [u8]>,
    pub starts_with_letter: bool,
}

/// Whose rules a schema must meet.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Schemas {
    OpenAi,
    Claude,
    Gemini,
}

/// When `temperature`, `top_p` and `top_k` are taken.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Sampling {
    Always,
    WithoutReasoning,
    Never,
}

/// How the amount of reasoning is set.
#[derive(Clone, Eq, PartialEq)]
pub(super) enum Control {
    None,
    Budget(RangeInclusive<u64>),
    Effort(RangeInclusive<Effort>),
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Habit {
    WhenAsked,
    ByDefault,
    Always,
}

impl Profile {
    pub fn of(target: Target) -> Self {
        match target {
            Target::OpenAi => OPENAI,
            Target::Compatible => COMPATIBLE,
            Target::Responses => RESPONSES,
            Target::Anthropic => ANTHROPIC,
            Target::Gemini => GEMINI,
            Target::Bedrock => BEDROCK,
        }
    }

    pub fn lacks_it(&self) -> String {
        ["dropped: ", self.title, " has no counterpart"].concat()
    }
}

const fn word(max_len: usize, symbols: &'static [u8]) -> Spelling {
    Spelling { max_len, symbols: Some(symbols), starts_with_letter: false }
}

const fn anything(max_len: usize) -> Spelling {
    Spelling { max_len, symbols: None, starts_with_letter: false }
}

pub(super) fn is_image_or_pdf(media: &Media<'_>) -> bool {
    matches!(media.kind(), MediaKind::Image | MediaKind::Pdf)
}

const OPENAI: Profile = Profile {
    target: Target::OpenAi,
    title: "OpenAI Chat",
    tool_names: word(64, b"_-"),
    call_ids: anything(40),
    schemas: Schemas::OpenAi,
    strict_tools: true,
    web_search: false,
    bans_calls: true,
    forces_calls: true,
    lists_choices: true,
    serial_calls: true,
    needs_declarations: false,
    later_system: true,
    blank_text: true,
    needs_a_turn: false,
    needs_user_first: false,
    prefill: true,
    results_in_call_order: false,
    cache_marks: false,
    media: |media| {
        media.kind() == MediaKind::Image
            || media.url().is_none() && matches!(media.format(), Some("pdf" | "wav" | "mp3"))
    },
    result_media: |_| false,
    filenames: true,
    image_detail: true,
    documents_need_text: false,
    tokens: 0..=u64::MAX,
    default_tokens: None,
    max_stops: 4,
    sampling: Sampling::WithoutReasoning,
    max_temperature: 2.0,
    top_k: false,
    seed: true,
    penalties: true,
    is_claude: false,
    control: Control::Effort(Effort::Low..=Effort::Max),
    habit: Habit::WhenAsked,
    effort_with_tools: false,
};

const COMPATIBLE: Profile = Profile {
    target: Target::Compatible,
    lists_choices: false,
    later_system: false,
    sampling: Sampling::Always,
    control: Control::Effort(Effort::Low..=Effort::High),
    effort_with_tools: true,
    ..OPENAI
};

const RESPONSES: Profile = Profile {
    target: Target::Responses,
    title: "OpenAI Responses",
    call_ids: anything(64),
    web_search: true,
    needs_a_turn: true,
    media: |media| {
        let is_linked = media.url().is_some() && media.mime != UNKNOWN_TYPE;
        is_image_or_pdf(media) || media.kind() == MediaKind::OtherFile && is_linked
    },
    result_media: |_| true,
    tokens: 16..=u64::MAX,
    max_stops: 0,
    seed: false,
    penalties: false,
    effort_with_tools: true,
    ..OPENAI
};

const ANTHROPIC: Profile = Profile {
    target: Target::Anthropic,
    title: "Anthropic",
    tool_names: word(128, b"_-"),
    call_ids: word(usize::MAX, b"_-"),
    schemas: Schemas::Claude,
    lists_choices: false,
    later_system: false,
    blank_text: false,
    prefill: false,
    cache_marks: true,
    media: is_image_or_pdf,
    image_detail: false,
    tokens: 1..=u64::MAX,
    default_tokens: Some(32_000),
    max_stops: usize::MAX,
    sampling: Sampling::Never,
    max_temperature: 1.0,
    top_k: true,
    is_claude: true,
    ..RESPONSES
};

const GEMINI: Profile = Profile {
    target: Target::Gemini,
    title: "Gemini",
    tool_names: Spelling { starts_with_letter: true, ..word(128, b"_-.:") },
    call_ids: anything(usize::MAX),
    schemas: Schemas::Gemini,
    strict_tools: false,
    web_search: true,
    serial_calls: false,
    later_system: false,
    needs_a_turn: true,
    needs_user_first: true,
    results_in_call_order: true,
    media: |media| {
        media.kind() != MediaKind::OtherFile
            || media.url().is_some() && media.mime.starts_with("text/")
    },
    result_media: |media| is_image_or_pdf(media) && media.url().is_none(),
    filenames: false,
    image_detail: false,
    max_stops: 5,
    sampling: Sampling::Always,
    top_k: true,
    control: Control::Effort(Effort::Low..=Effort::High),
    effort_with_tools: true,
    ..OPENAI
};

/// A model's name need not say whose it is, so this is for Claude, less what would harm another.
const BEDROCK: Profile = Profile {
    target: Target::Bedrock,
    title: "Bedrock",
    tool_names: word(64, b"_-"),
    call_ids: word(64, b"_-.:"),
    web_search: false,
    bans_calls: false,
    serial_calls: false,
    needs_declarations: true,
    needs_user_first: true,
    media: |media| media.url().is_none() && media.format().is_some(),
    result_media: |media| media.kind() != MediaKind::Audio,
    filenames: false,
    documents_need_text: true,
    default_tokens: None,
    sampling: Sampling::WithoutReasoning,
    top_k: false,
    ..ANTHROPIC
};
