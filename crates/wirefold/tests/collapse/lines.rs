//! Turns a fuzzer's input into a stream.

use wirefold::Dialect;

/// Makes a payload of each line, so that the fuzzer need not forge checksums, and may `repeat` each
/// so that the cache is hit.
pub fn frame(input: &[u8], dialect: Option<Dialect>, as_lines: bool, repeat: bool) -> Vec<u8> {
    if !as_lines {
        return input.to_vec();
    }
    let mut stream = Vec::new();
    for line in
        input.split(|&byte| byte == b'\n').flat_map(|line| vec![line; if repeat { 4 } else { 1 }])
    {
        match dialect {
            Some(Dialect::Ollama) => stream.extend([line, b"\n"].concat()),
            Some(Dialect::BedrockConverse) => {
                eventstream::write_message(&mut stream, [], line).unwrap()
            }
            Some(Dialect::BedrockInvoke) => {
                let wrapper =
                    format!(r#"{{"bytes":"{}"}}"#, base64_simd::STANDARD.encode_to_string(line));
                eventstream::write_message(&mut stream, [], wrapper.as_bytes()).unwrap();
            }
            _ => stream.extend([b"data: ", line, b"\n\n"].concat()),
        }
    }
    stream
}
