//! Reads a request's body, up to a limit.

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body as _, Incoming};

use super::refusal::Refusal;

pub const MAX_BODY: usize = 512 << 20;

/// Into one buffer as it comes, since joining the chunks afterwards takes twice the memory.
pub async fn read(mut body: Incoming) -> Result<Bytes, Refusal> {
    if body.size_hint().lower() > MAX_BODY as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(body.size_hint().lower() as usize).map_err(Refusal::internal)?;
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| Refusal(StatusCode::BAD_REQUEST, error.to_string()))?;
        let chunk = frame.into_data().unwrap_or_default();
        if bytes.len() + chunk.len() > MAX_BODY {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes.into())
}

pub fn too_large() -> Refusal {
    let message = format!("the request's body is over {} MiB", MAX_BODY >> 20);
    Refusal(StatusCode::PAYLOAD_TOO_LARGE, message)
}
