/// Writes `text` as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    let (mut json, mut copied) = (String::with_capacity(text.len() + 2), 0);
    json.push('"');
    for (at, byte) in
        text.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'"' | b'\\' | ..b' '))
    {
        json.push_str(&text[copied..at]);
        copied = at + 1;
        match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' => {
                json.extend(byte.escape_ascii().map(char::from))
            }
            _ => json.push_str(&format!("\\u{byte:04x}")),
        }
    }
    json + &text[copied..] + "\""
}
