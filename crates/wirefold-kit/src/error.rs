//! Errors that have a kind and a place.

/// Makes an error of a struct with the fields `kind` and `offset`. It prints the fields that are listed.
#[macro_export]
macro_rules! error_at_offset {
    ($error:ident { $($field:ident),+ } => $format:literal) => {
        impl $error {
            /// What went wrong.
            pub fn kind(&self) -> ErrorKind {
                self.kind
            }

            /// Where, in bytes from the start of the input.
            pub fn offset(&self) -> u64 {
                self.offset
            }
        }

        impl std::fmt::Display for $error {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, $format, $($field = self.$field),+)
            }
        }

        impl std::error::Error for $error {}
    };
}

/// The start of a model's `text`, fit to print in an error.
pub fn excerpt(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" })
}
