use wirefold::Delta;

/// Gathers deltas as one JSON list, so that a chunk's deltas cross to the other language at once.
#[derive(Debug, Default)]
pub struct DeltaList {
    json: Vec<u8>,
    failure: Option<serde_json::Error>,
}

impl DeltaList {
    /// Adds the next delta.
    pub fn push(&mut self, delta: Delta<'_>) {
        self.json.push(if self.json.is_empty() { b'[' } else { b',' });
        if let Err(error) = serde_json::to_writer(&mut self.json, &delta) {
            self.failure = Some(error);
        }
    }

    /// The list.
    pub fn finish(mut self) -> serde_json::Result<String> {
        self.json.extend_from_slice(if self.json.is_empty() { b"[]" } else { b"]" });
        match self.failure {
            Some(error) => Err(error),
            None => String::from_utf8(self.json).map_err(serde::ser::Error::custom),
        }
    }
}
