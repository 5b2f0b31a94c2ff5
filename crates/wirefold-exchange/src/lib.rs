//! Serves one LLM API from another. An [`Exchange`] has the client's request in the server's dialect, and
//! its [`Reply`] turns the server's response into what the client asked for.
//!
//! There is no I/O, and no state between requests.
//!
//! ```
//! use wirefold_exchange::{Dialect, Route, Target};
//!
//! let route = Route::new(Target::Compatible).with_model("qwen3"); // made once
//! let body = br#"{"model":"claude","max_tokens":9,"messages":[{"role":"user","content":"Hi"}]}"#;
//! let exchange = route.exchange(Dialect::Anthropic, "/v1/messages", body)?;
//! assert_eq!(exchange.request().path, "/chat/completions");
//!
//! let (mut reply, mut out) = (exchange.reply(200, [("content-type", "application/json")]), Vec::new());
//! reply.push(br#"{"choices":[{"message":{"content":"Hello"},"finish_reason":"stop"}]}"#, &mut out);
//! assert_eq!(reply.finish(&mut out).head.status, 200);
//! let answer = wirefold::collapse(&out);
//! assert_eq!((answer.dialect, answer.model.as_deref()), (Some(Dialect::Anthropic), Some("claude")));
//! # Ok::<(), wirefold_exchange::Refusal>(())
//! ```
//!
//! With the feature `http`, `Exchange::http_request` and `Exchange::response` do the same with the types of
//! the `http` crate.

#![forbid(unsafe_code)]

mod envelopes;
mod exchange;
mod head;
#[cfg(feature = "http")]
mod http;
mod outcome;
mod passage;
mod reply;
mod rewrite;
mod route;
mod tools;

pub use wirefold::{BodyEnd, Dialect};
pub use wirefold_request::Target;

pub use self::exchange::{Exchange, Request};
pub use self::head::{Head, Refusal};
#[cfg(feature = "http")]
pub use self::http::{Replying, TimeLimits};
pub use self::reply::{Replied, Reply};
pub use self::route::{Route, client_of};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
