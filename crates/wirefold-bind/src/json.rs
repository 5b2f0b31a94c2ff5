use serde::Deserialize;

/// Reads JSON that a package made of its caller's values, or says what is wrong with them.
pub fn from_json<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| {
        // The caller never saw this JSON, so a position in it would only confuse.
        let message = error.to_string();
        message.rsplit_once(" at line ").map_or(&*message, |(what, _)| what).to_owned()
    })
}
