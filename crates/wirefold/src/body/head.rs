//! What the head of a response says about reading its body.

use crate::apply::Head;
use crate::head::read_head;

#[derive(Clone, Debug, Default)]
pub(crate) struct ResponseHead {
    pub status: Option<u16>,
    pub(super) failure: Head,
    /// The content codings, such as `gzip`, if any changes the bytes.
    pub(super) coding: Option<String>,
    pub len: Option<u64>,
}

impl ResponseHead {
    pub fn set_status(&mut self, status: u16) {
        (self.status, self.failure.failure) = (Some(status), (status >= 400).then_some(status));
    }

    pub fn set_headers<N: AsRef<[u8]>, V: AsRef<[u8]>>(
        &mut self,
        headers: impl IntoIterator<Item = (N, V)>,
    ) {
        let mut codings = Vec::new();
        let headers = headers.into_iter().inspect(|(name, value)| {
            let value = || String::from_utf8_lossy(value.as_ref()).to_ascii_lowercase();
            if name.as_ref().eq_ignore_ascii_case(b"content-length") {
                self.len = value().trim().parse().ok();
            } else if name.as_ref().eq_ignore_ascii_case(b"content-encoding") {
                codings.extend(value().split(',').map(|coding| coding.trim().to_owned()));
            }
        });
        self.failure = read_head(self.status.unwrap_or(200), headers);
        codings.retain(|coding| !coding.is_empty() && coding != "identity");
        self.coding = (!codings.is_empty()).then(|| codings.join(", "));
    }
}
