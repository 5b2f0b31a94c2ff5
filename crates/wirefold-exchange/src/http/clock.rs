//! Tells when a server has been silent for too long.

use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use wirefold::{ErrorClass, ProviderError};

use crate::head::own_error;

/// How long a server may keep its client waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeLimits {
    /// Until the first content. Events that have none do not count.
    pub first_token: Duration,
    /// Between two pieces of the body.
    pub idle: Duration,
}

pub(super) type Alarm = Box<dyn FnMut(Instant, &mut Context<'_>) -> Poll<()> + Send>;

pub(super) struct Clock {
    limits: TimeLimits,
    alarm: Alarm,
    started_at: Instant,
    heard_at: Option<Instant>,
    pub first_token_at: Option<Instant>,
}

impl Clock {
    pub fn start(limits: TimeLimits, alarm: Alarm) -> Self {
        Self { limits, alarm, started_at: Instant::now(), heard_at: None, first_token_at: None }
    }

    /// Notes that a piece of the body has come.
    pub fn hear(&mut self, has_answered: bool) {
        self.heard_at = Some(Instant::now());
        self.first_token_at = self.first_token_at.or(self.heard_at.filter(|_| has_answered));
    }

    pub fn poll_expired(&mut self, cx: &mut Context<'_>) -> Poll<ProviderError> {
        let TimeLimits { first_token, idle } = self.limits;
        let asked_at = self.first_token_at.is_none().then_some(self.started_at);
        let waits = [(asked_at, first_token, "no content"), (self.heard_at, idle, "nothing more")];
        let deadlines = waits
            .into_iter()
            .filter_map(|(since, limit, what)| Some((since?.checked_add(limit)?, limit, what)));
        let Some((deadline, limit, what)) = deadlines.min_by_key(|it| it.0) else {
            return Poll::Pending;
        };
        (self.alarm)(deadline, cx).map(|()| {
            own_error(ErrorClass::Timeout, format_args!("the upstream sent {what} for {limit:?}"))
        })
    }
}
