//! AWS EventStream, as Bedrock uses it.

use eventstream::{ErrorKind, Message, Parser};
use stream_collapse::TruncationKind;

use crate::assemble::Listener;
use crate::limits::Limit;
use crate::reader::{Carrier, Reader, Source};

const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;

#[inline(never)]
pub(super) fn push(
    parser: &mut Parser,
    mut input: &[u8],
    reader: &mut Reader,
    listener: &mut Listener<'_>,
) {
    while !reader.assembler.has_stopped() {
        match parser.next(&mut input) {
            Ok(Some(message)) => {
                // The checksums differ in every message, so shapes lie between them.
                let frame = &message.raw()[PRELUDE..message.raw().len() - CHECKSUM];
                if !reader.replay_message(
                    frame,
                    message.header_bytes().len(),
                    message.range().start,
                    listener,
                ) {
                    read(&message, frame, reader, listener);
                }
            }
            Ok(None) => return,
            Err(error) if error.kind() == ErrorKind::FrameTooLarge => {
                reader.assembler.stop_at(Limit::Frame, error.offset())
            }
            Err(error) => reader.assembler.stop(
                TruncationKind::Corrupt,
                error.kind().to_string(),
                error.offset(),
            ),
        }
    }
}

pub(super) fn finish(parser: Parser, reader: &mut Reader) {
    if let Some(leftover) =
        parser.finish().filter(|leftover| !leftover.bytes().trim_ascii().is_empty())
    {
        reader.assembler.stop(
            TruncationKind::Cut,
            "the bytes stop inside an EventStream message",
            leftover.offset(),
        );
    }
}

fn read(message: &Message<'_>, frame: &[u8], reader: &mut Reader, listener: &mut Listener<'_>) {
    let [mut message_type, mut label, mut failure, mut complaint] = [None; 4];
    for header in message.headers() {
        *match header.name {
            ":message-type" => &mut message_type,
            ":event-type" => &mut label,
            ":exception-type" | ":error-code" => &mut failure,
            ":error-message" => &mut complaint,
            _ => continue,
        } = header.value.as_str();
    }
    let label = label.unwrap_or_default();
    if matches!(message_type, Some("exception" | "error")) || label.ends_with("Exception") {
        let payload = Some(message.payload()).filter(|payload| !payload.is_empty());
        let payload = payload.or(complaint.map(str::as_bytes)).unwrap_or_default();
        let kind = failure.or(Some(label).filter(|label| !label.is_empty()));
        return reader.assembler.fail(payload, kind, listener);
    }
    let source = Source {
        offset: message.range().start,
        frame: Some(frame),
        label,
        carrier: Carrier::EventStream,
    };
    reader.read(message.payload(), source, listener);
}
