use crate::{Media, sniff_base64};

/// A `data:` URL (RFC 2397), split but not decoded.
///
/// ```
/// use media_sniff::{DataUrl, MediaType};
///
/// let url = DataUrl::parse("data:image/png;base64,R0lGODlhAwACAAAAACw=").unwrap();
/// assert_eq!(url.declared_type, "image/png");
/// assert_eq!(url.sniff().unwrap().media_type, MediaType::Gif);
/// ```
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct DataUrl<'a> {
    /// What lies between `data:` and the first `;`, as written. Its case has no meaning.
    pub declared_type: &'a str,
    /// Whether the header ends in `;base64`, in any case.
    pub is_base64: bool,
    /// Everything after the first comma.
    pub payload: &'a str,
}

impl<'a> DataUrl<'a> {
    /// Splits `url`, if it starts with `data:` in any case and has a comma.
    pub fn parse(url: &'a str) -> Option<Self> {
        let (scheme, rest) = url.split_at_checked("data:".len())?;
        if !scheme.eq_ignore_ascii_case("data:") {
            return None;
        }
        let (header, payload) = rest.split_once(',')?;
        Some(Self {
            declared_type: header.split_once(';').map_or(header, |(declared, _)| declared),
            is_base64: header
                .rsplit_once(';')
                .is_some_and(|(_, s)| s.eq_ignore_ascii_case("base64")),
            payload,
        })
    }

    /// What the payload really is, as by [`sniff_base64`]. Without `;base64` it is `None`.
    pub fn sniff(&self) -> Option<Media> {
        if self.is_base64 { sniff_base64(self.payload) } else { None }
    }
}
