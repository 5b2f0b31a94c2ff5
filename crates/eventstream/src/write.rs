use crate::header::tag;
use crate::prelude::{CRC_LEN, PRELUDE_LEN};
use crate::{Header, Value};

/// Appends one message to `out`. The [crate's page](crate) has an example.
///
/// # Errors
///
/// If a length does not fit the format. `out` is then left as it was.
pub fn write_message<'a>(
    out: &mut Vec<u8>,
    headers: impl IntoIterator<Item = Header<'a>>,
    payload: &[u8],
) -> Result<(), WriteError> {
    let start = out.len();
    append_message(out, headers, payload).inspect_err(|_| out.truncate(start))
}

wirefold_kit::named! {
    /// A message that the format cannot carry.
    pub enum WriteError {
        /// A header's name is empty, or longer than 255 bytes.
        InvalidName = "a header name must be 1 to 255 bytes long",
        /// A header's string or byte array is longer than 32,767 bytes.
        ValueTooLong = "a header value cannot be longer than 32,767 bytes",
        /// The message would be 4 GiB or longer.
        MessageTooLong = "a message must be shorter than 4 GiB",
    }
}

impl std::error::Error for WriteError {}

fn append_message<'a>(
    out: &mut Vec<u8>,
    headers: impl IntoIterator<Item = Header<'a>>,
    payload: &[u8],
) -> Result<(), WriteError> {
    let start = out.len();
    out.extend([0; PRELUDE_LEN]);
    headers.into_iter().try_for_each(|header| append_header(out, header))?;

    let word = |len| u32::try_from(len).map(u32::to_be_bytes).or(Err(WriteError::MessageTooLong));
    let message = &mut out[start..];
    let total_len = word(message.len() + payload.len() + CRC_LEN)?;
    let headers_len = word(message.len() - PRELUDE_LEN)?;
    message[..4].copy_from_slice(&total_len);
    message[4..8].copy_from_slice(&headers_len);
    let prelude_crc = crc32fast::hash(&message[..8]);
    message[8..PRELUDE_LEN].copy_from_slice(&prelude_crc.to_be_bytes());

    out.extend_from_slice(payload);
    out.extend(crc32fast::hash(&out[start..]).to_be_bytes());
    Ok(())
}

fn append_header(out: &mut Vec<u8>, Header { name, value }: Header<'_>) -> Result<(), WriteError> {
    let Ok(name_len @ 1..) = u8::try_from(name.len()) else {
        return Err(WriteError::InvalidName);
    };
    out.push(name_len);
    out.extend_from_slice(name.as_bytes());

    let mut append = |tag: u8, bytes: &[u8]| {
        out.push(tag);
        if matches!(tag, tag::BYTES | tag::STRING) {
            // The field has sixteen bits, but some of AWS's readers refuse the top one.
            out.extend(i16::try_from(bytes.len()).or(Err(WriteError::ValueTooLong))?.to_be_bytes());
        }
        out.extend_from_slice(bytes);
        Ok(())
    };
    match value {
        Value::Bool(true) => append(tag::TRUE, &[]),
        Value::Bool(false) => append(tag::FALSE, &[]),
        Value::Byte(number) => append(tag::BYTE, &number.to_be_bytes()),
        Value::Short(number) => append(tag::SHORT, &number.to_be_bytes()),
        Value::Int(number) => append(tag::INT, &number.to_be_bytes()),
        Value::Long(number) => append(tag::LONG, &number.to_be_bytes()),
        Value::Bytes(bytes) => append(tag::BYTES, bytes),
        Value::String(text) => append(tag::STRING, text.as_bytes()),
        Value::Timestamp(millis) => append(tag::TIMESTAMP, &millis.to_be_bytes()),
        Value::Uuid(uuid) => append(tag::UUID, &uuid),
    }
}
