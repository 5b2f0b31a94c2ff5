//! Enums that print as a word.

/// Declares an enum with each variant's text beside it. The enum prints as that, and with `as method`
/// it also has a method that gives it.
#[macro_export]
macro_rules! named {
    ($(#[$meta:meta])* $vis:vis enum $type:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
        #[non_exhaustive]
        $vis enum $type {
            $($(#[$doc])* $variant,)+
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $text,)+ })
            }
        }
    };
    ($(#[$meta:meta])* $vis:vis enum $type:ident as $method:ident {
        $($(#[$doc:meta])* $variant:ident = $text:literal,)+
    }) => {
        $crate::named! {
            $(#[$meta])* $vis enum $type { $(#[doc = concat!("`", $text, "`.")] $(#[$doc])* $variant = $text,)+ }
        }

        impl $type {
            /// The text that it prints as.
            pub const fn $method(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }
        }
    };
}
