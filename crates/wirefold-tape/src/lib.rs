//! Records HTTP exchanges with LLM providers, and finds the recording that answers a request.
//!
//! A [`Tape`] is one request and its response, with the response's exact bytes and when each part
//! arrived. A [`Recorder`] makes one, and a [`Library`] holds many for replay.
//!
//! The crate does no I/O and has no clock: the caller pushes bytes with their times.
//!
//! ```
//! use std::time::Duration;
//! use wirefold_tape::{Ending, Library, Recorder, Request, Tape};
//!
//! let ms = Duration::from_millis;
//! let (head, ()) = http::Request::post("/v1/chat?key=hunter2").body(())?.into_parts();
//! let request = Request::new(&head, br#"{"model": "m", "stream": true}"#, &[]);
//!
//! let mut recorder = Recorder::new(request, http::StatusCode::OK, &Default::default(), ms(90));
//! recorder.push(b"data: caf\xC3", ms(100)); // half a character
//! recorder.push(b"\xA9\n\ndata: [DONE]\n\n", ms(130));
//! let file = recorder.finish(Ending::Normal, ms(131))?.to_json();
//! assert!(file.contains("café") && !file.contains("hunter2"));
//!
//! let mut library = Library::new(&[]);
//! library.insert("chat.json", Tape::from_json(file.as_bytes())?);
//! let again = Request::new(&head, br#"{"stream":true,"model":"m"}"#, &[]);
//! let (_name, tape) = library.play(&again)?;
//! assert_eq!(tape.frames()[0].bytes, "data: café\n\n");
//! assert_eq!(tape.frames()[0].at, ms(130));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The file format is version 1 of wirefold's tapes, described in the project's
//! `docs/recording.md`. A tape's frames, joined, are exactly the bytes that were pushed, with one
//! exception: a credential that the response repeats or issues is overwritten, and
//! [`Tape::masked`] says so. A string of more than 64 KiB in a request is stored as its length and
//! SHA-256.
//!
//! Pushing cannot fail. A body over the limit (512 MiB unless changed) is discarded at once, and
//! [`Recorder::finish`] then returns an error rather than an incomplete tape.

mod body;
mod credentials;
mod difference;
mod error;
mod format;
mod frames;
mod framing;
mod headers;
mod json;
mod key;
mod large;
mod library;
mod mask;
mod masking;
mod multipart;
mod pointer;
mod recorder;
mod request;
mod secrets;
mod summary;
mod tape;
mod view;

pub use error::{Error, ErrorKind};
pub use http;
pub use key::Key;
pub use library::{Library, Miss};
pub use mask::Mask;
pub use pointer::Pointer;
pub use recorder::Recorder;
pub use request::Request;
pub use secrets::KnownCredentials;
pub use summary::Summary;
pub use tape::{Ending, Frame, Tape};
