//! Enums whose variants a user picks by name.

/// Declares one, and the error for any other name, which lists the right ones after its `$words`.
macro_rules! choice {
    (
        $(#[$meta:meta])* pub enum $type:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)+ }
        else $unknown:ident = $words:literal
    ) => {
        wirefold_kit::named! {
            $(#[$meta])* pub enum $type as name { $($(#[$doc])* $variant = $name,)+ }
        }

        impl $type {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }

        impl std::str::FromStr for $type {
            type Err = $unknown;

            fn from_str(name: &str) -> Result<Self, $unknown> {
                Self::ALL.iter().copied().find(|it| it.name() == name).ok_or($unknown)
            }
        }

        #[doc = concat!("The error from parsing a string that names no [`", stringify!($type), "`].")]
        #[derive(Clone, Debug, Eq, PartialEq)]
        #[non_exhaustive]
        pub struct $unknown;

        impl std::fmt::Display for $unknown {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{} {}", $words, [$($name),+].join(", "))
            }
        }

        impl std::error::Error for $unknown {}
    };
}
pub(crate) use choice;
