//! What the providers' finish reasons, statuses and error codes mean.
//!
//! Gateways pass other providers' words on, so one table serves every dialect. The command's
//! `e2e/sdk_words.py` checks it against the official SDKs.

use stream_collapse::ErrorClass::{self, *};
use stream_collapse::Stop;

use self::Meaning::{Fails, Stops, Unfinished};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Meaning {
    Stops(Stop),
    /// The answer is not over, though no limit or filter is named.
    Unfinished,
    Fails(ErrorClass),
}

/// Case does not count. MiniMax's codes are bare numbers, so they stand here behind `base_resp:`.
const WORDS: &[(Meaning, &str)] = &[
    (
        Stops(Stop::End),
        "stop end_turn stop_sequence completed complete eos eos_token finish finished \
         STOP_CRITERIA_MET",
    ),
    (Stops(Stop::ToolCalls), "tool_calls tool_use tool_call function_call requires_action"),
    (
        Stops(Stop::Length),
        "length max_tokens max_output_tokens max_completion_tokens max_messages model_length \
         model_context_window_exceeded budget_exceeded reasoning_deadline_exceeded CONTINUATION \
         requires_continuation",
    ),
    (
        Stops(Stop::Filtered),
        "content_filter content_filtered refusal sensitive guardrail_intervened SAFETY RECITATION \
         LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII MODEL_ARMOR JAILBREAK ESCALATION IMAGE_SAFETY \
         IMAGE_PROHIBITED_CONTENT IMAGE_RECITATION PUP_LIMITED_DISABLED content_blocked",
    ),
    (Stops(Stop::Other), "idle load unload FINISH_REASON_UNSPECIFIED BLOCKED_REASON_UNSPECIFIED"),
    (
        Unfinished,
        "incomplete pause_turn compaction steered in_progress queued OTHER IMAGE_OTHER NO_IMAGE",
    ),
    (
        Fails(Server),
        "failed error abort aborted cancelled canceled USER_CANCEL interrupted \
         schema_enforcement_failed UNEXPECTED_TOOL_CALL TOO_MANY_TOOL_CALLS MALFORMED_RESPONSE \
         MALFORMED_FUNCTION_CALL malformed_model_output malformed_tool_use server_error api_error \
         InternalServerException ModelErrorException ModelStreamErrorException base_resp:1000 \
         base_resp:1013",
    ),
    (
        Fails(Overloaded),
        "overloaded_error insufficient_system_resource ServiceUnavailableException \
         ModelNotReadyException",
    ),
    (
        Fails(Timeout),
        "timeout timeout_error server_timeout vector_store_timeout ModelTimeoutException \
         base_resp:1001",
    ),
    (
        Fails(RateLimit),
        "rate_limit_exceeded rate_limit_error ThrottlingException ServiceQuotaExceededException \
         base_resp:1002",
    ),
    (Fails(Quota), "quota_exceeded billing_error base_resp:1008"),
    (Fails(ContextLength), "context_length_exceeded ERROR_LIMIT"),
    (Fails(TooLarge), "request_too_large image_too_large image_file_too_large"),
    (
        Fails(Filtered),
        "ERROR_TOXIC bio_policy misalignment_policy_violation image_content_policy_violation \
         base_resp:1026 base_resp:1027",
    ),
    (Fails(Auth), "authentication_error permission_error AccessDeniedException base_resp:1004"),
    (Fails(NotFound), "not_found_error ResourceNotFoundException"),
    (
        Fails(InvalidRequest),
        "invalid_request_error invalid_prompt parameter_unknown MISSING_THOUGHT_SIGNATURE \
         data_residency_mismatch invalid_image invalid_image_format invalid_image_mode \
         invalid_image_url invalid_base64_image image_too_small image_parse_error empty_image_file \
         unsupported_image_media_type failed_to_download_image image_file_not_found conflict_error \
         memory_path_conflict_error memory_precondition_failed_error ValidationException \
         ConflictException base_resp:2013",
    ),
];

/// For the codes that no SDK lists: their parts, in lower case and without punctuation. Where an
/// error's codes disagree, the class that comes first here counts.
const PARTS: &[(ErrorClass, &str)] = &[
    (
        ContextLength,
        "contextlength contextwindow contextsize toomanytokens toomanyprompttokens prompttoolong",
    ),
    (
        Quota,
        "insufficientquota insufficientbalance insufficientcredit insufficientfunds billing \
         paymentrequired usagelimit spendlimit creditbalance arrearage exceededcurrentquota \
         budgetexceeded",
    ),
    (
        Filtered,
        "contentfilter policy moderation safety toxic guardrail datainspectionfailed responsibleai",
    ),
    (TooLarge, "toolarge"),
    (RateLimit, "ratelimit throttl toomanyrequests resourceexhausted quotaexceeded"),
    (Overloaded, "overloaded unavailable notready capacity serverbusy slowdown"),
    (Timeout, "timeout deadlineexceeded"),
    (
        Auth,
        "authentication unauthenticated unauthorized permission accessdenied forbidden apikey \
         unrecognizedclient expiredtoken",
    ),
    (NotFound, "notfound invalidmodel unknownmodel"),
    (InvalidRequest, "invalid badrequest validation failedprecondition unsupported unprocessable"),
    (Server, "servererror internal apierror modelstreamerror modelerror upstream badgateway"),
];

/// What a finish reason or a status says of why the model stopped.
pub(crate) fn stop_of(word: &str) -> Stop {
    match look_up(word) {
        Some((Stops(stop), _)) => stop,
        Some((Fails(Filtered), _)) => Stop::Filtered,
        Some((Fails(ContextLength), _)) => Stop::Length,
        _ => Stop::Other,
    }
}

/// Whether its provider documents a finish reason as that of an unfinished answer, such as
/// `pause_turn`. The [stop](stop_of) of such a word is `Other`, and it is never a natural end.
#[cfg(any(feature = "encode", test))]
pub(crate) fn is_unfinished(word: &str) -> bool {
    matches!(look_up(word), Some((Unfinished, _)))
}

/// The class of the failure that a finish reason or a status stands for, if it does.
pub(crate) fn failure_of(word: &str) -> Option<ErrorClass> {
    match look_up(word) {
        _ if word.is_empty() => None,
        Some((Fails(class), _)) => Some(class),
        Some(_) => None,
        None => {
            let word = word.to_lowercase();
            let has_failed = ["error", "timeout", "malformed"].iter().any(|it| word.contains(it));
            // It came after the request was accepted, so the request is not to blame.
            let class = || by_parts(&word).filter(|&it| it != InvalidRequest).unwrap_or(Server);
            has_failed.then(class)
        }
    }
}

/// The class that an error's types and codes give it.
pub(super) fn class_of(codes: &[String]) -> Option<ErrorClass> {
    let class = |code: &String| match look_up(code) {
        // A response's own `error` or `failed` says nothing of the cause.
        Some((_, "error" | "failed")) => None,
        Some((Fails(class), _)) => Some(class),
        Some((Stops(Stop::Filtered), _)) => Some(Filtered),
        _ => by_parts(&code.to_lowercase()),
    };
    codes.iter().filter_map(class).min_by_key(|&class| PARTS.iter().position(|it| it.0 == class))
}

/// The table's own copy of an error code.
pub(crate) fn known_code(code: &str) -> Option<&'static str> {
    look_up(code).map(|(_, own)| own)
}

fn look_up(word: &str) -> Option<(Meaning, &'static str)> {
    WORDS.iter().filter(|_| !word.is_empty()).find_map(|&(meaning, words)| {
        Some((meaning, words.split_ascii_whitespace().find(|it| it.eq_ignore_ascii_case(word))?))
    })
}

fn by_parts(code: &str) -> Option<ErrorClass> {
    let letters = code.replace(|c: char| !c.is_alphabetic(), "");
    let fits = |parts: &str| parts.split(' ').any(|part| letters.contains(part));
    PARTS.iter().find(|(_, parts)| fits(parts)).map(|it| it.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_word_has_two_meanings() {
        for &(meaning, words) in WORDS {
            for word in words.split(' ') {
                assert_eq!(look_up(&word.to_uppercase()), Some((meaning, word)));
            }
        }
    }

    #[test]
    fn an_unfinished_answer_is_neither_an_end_nor_a_failure() {
        for word in ["pause_turn", "incomplete", "OTHER"] {
            assert!(is_unfinished(word));
            assert_eq!((stop_of(word), failure_of(word)), (Stop::Other, None));
        }
        assert!(!is_unfinished("end_turn") && !is_unfinished("novel"));
    }
}
