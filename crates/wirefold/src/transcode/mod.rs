//! Writes a stream in another dialect while it arrives.

mod filter;
mod parsed;
mod relay;
mod reply;
mod stream_encoder;
mod transcoded;
mod transcoder;
#[cfg(feature = "http")]
mod transcoding;

pub use self::filter::Onward;
pub use self::relay::Relay;
pub use self::reply::Reply;
pub use self::stream_encoder::StreamEncoder;
pub use self::transcoded::Transcoded;
pub use self::transcoder::Transcoder;
#[cfg(feature = "http")]
pub use self::transcoding::Transcoding;
