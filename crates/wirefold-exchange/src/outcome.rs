//! What either way to the client knows once the server's response is over.

use wirefold::{Collapsed, ProviderError, Report};

pub(crate) struct Outcome {
    pub result: Collapsed,
    pub reports: Vec<Report>,
    pub error: Option<ProviderError>,
    pub last_write: usize,
}
