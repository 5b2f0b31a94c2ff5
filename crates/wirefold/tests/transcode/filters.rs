//! A caller's filter may change a delta, drop it or stop the stream.

use wirefold::{Delta, Dialect, ErrorClass, Field, Stop, Transcoder};

use crate::{DONE, Run, call, calls, finish, text};

#[test]
fn changed_text_is_not_held_against_the_source() {
    for &target in Dialect::ALL {
        let transcoder = Transcoder::new(target).with_filter(|delta, onward| match delta {
            Delta::Append { choice, block, field: field @ Field::Text, text } => {
                onward.send(Delta::Append { choice, block, field, text: &text.to_uppercase() })
            }
            _ => onward.send(delta),
        });
        let ran = Run::of(target, transcoder).all(&[&text("a"), &text("b"), DONE]);
        assert_eq!(ran.back.into_whole().unwrap().text(), "AB", "{target}");
        assert_eq!(ran.done.result.text(), "ab");
    }
}

#[test]
fn a_call_whose_start_is_dropped_is_gone() {
    for &target in Dialect::ALL {
        let run = |frames: &[&str]| {
            let transcoder = Transcoder::new(target).with_filter(|delta, onward| match delta {
                Delta::Start { name: Some("rm"), .. } => {}
                _ => onward.send(delta),
            });
            Run::of(target, transcoder).all(frames).back.into_whole().unwrap()
        };
        let (rm, ls, end) =
            (call(0, "rm", "{\"a\":1}"), call(1, "ls", "{\"b\":2}"), finish("tool_calls"));
        assert_eq!(calls(&run(&[&rm, &ls, &end, DONE])), ["ls {\"b\":2}"], "{target}");
        assert_eq!(
            run(&[&text("a"), &rm, &end, DONE]).choices[0].stop,
            Some(Stop::End),
            "{target}"
        );
    }
}

#[test]
fn nothing_follows_a_stop_but_the_error() {
    for &target in Dialect::ALL {
        let transcoder = Transcoder::new(target).with_filter(|delta, onward| match delta {
            Delta::Append { text: "secret", .. } => onward.stop("not allowed"),
            _ => onward.send(delta),
        });
        let mut run = Run::of(target, transcoder);
        run.push(&[text("a"), text("secret"), text("b")].concat());
        assert!(run.transcoder.has_stopped());
        let ran = run.all(&[&finish("stop"), DONE]);
        assert_eq!(
            (&*ran.back.text(), &*ran.back.error.as_ref().unwrap().message),
            ("a", "not allowed")
        );
        assert_eq!(ran.done.error.unwrap().class, Some(ErrorClass::Filtered));
    }
}
