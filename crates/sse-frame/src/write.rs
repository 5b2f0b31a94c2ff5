use crate::breaks::find_break;

/// Appends one event to `out`.
///
/// Each line of `data` becomes a `data` line, so no text can end the event or add a field. The
/// format cannot carry a CR: a reader gets every CR or CRLF back as LF.
///
/// ```
/// let mut out = Vec::new();
/// sse_frame::write_event(&mut out, Some("note"), "one\n\nevent: two")?;
/// assert_eq!(out, b"event: note\ndata: one\ndata: \ndata: event: two\n\n");
/// # Ok::<(), sse_frame::WriteError>(())
/// ```
///
/// # Errors
///
/// If `name` has a line break in it. Nothing is written then.
pub fn write_event(out: &mut Vec<u8>, name: Option<&str>, data: &str) -> Result<(), WriteError> {
    if let Some(name) = name {
        if name.contains(['\n', '\r']) {
            return Err(WriteError::InvalidName);
        }
        write_lines(out, "event: ", name);
    }
    write_lines(out, "data: ", data);
    out.push(b'\n');
    Ok(())
}

/// Appends a comment line for each line of `text`, as servers do to keep a connection open.
pub fn write_comment(out: &mut Vec<u8>, text: &str) {
    write_lines(out, ": ", text);
}

wirefold_kit::named! {
    /// A value that the format cannot carry.
    pub enum WriteError {
        /// An event's name has a CR or LF in it.
        InvalidName = "an event name cannot contain a line break",
    }
}

impl std::error::Error for WriteError {}

fn write_lines(out: &mut Vec<u8>, prefix: &str, text: &str) {
    let mut rest = text.as_bytes();
    loop {
        let (line, after) = rest.split_at(find_break(rest).unwrap_or(rest.len()));
        out.extend_from_slice(prefix.as_bytes());
        out.extend_from_slice(line);
        out.push(b'\n');
        match after {
            [b'\r', b'\n', next @ ..] | [_, next @ ..] => rest = next,
            [] => return,
        }
    }
}
