//! What credentials are called. Case and punctuation never count.

/// A name that ends in one of these is a credential's, whatever it holds.
const ENDINGS: &[&str] = &[
    "accesskey",
    "accesskeyid",
    "accesstoken",
    "apikey",
    "apitoken",
    "authentication",
    "authorization",
    "authorizationtoken",
    "authtoken",
    "bearertoken",
    "credential",
    "credentials",
    "password",
    "refreshtoken",
    "secret",
    "secretkey",
    "securitytoken",
    "sessiontoken",
    "subscriptionkey",
];

/// Endings that are a credential's unless it is a number or a switch, as `use_auth` would be.
const LIKELY_ENDINGS: &[&str] = &[
    "accountkey",
    "adminkey",
    "auth",
    "authkey",
    "connectionstring",
    "cookie",
    "encryptionkey",
    "jwt",
    "licensekey",
    "masterkey",
    "passphrase",
    "passwd",
    "privatekey",
    "signingkey",
    "token",
    "virtualkey",
];

/// What may follow a credential's name, as in `apiKeyString` or `domain_secrets`.
const WRAPPERS: &[&str] = &["s", "string", "value", "json", "base64", "data"];

/// Endings of tokens that are a place in a list, a request's id, or a piece of text.
const OTHER_TOKENS: &[&str] = &[
    "bostoken",
    "clienttoken",
    "continuationtoken",
    "endtoken",
    "eostoken",
    "masktoken",
    "nexttoken",
    "padtoken",
    "pagetoken",
    "paginationtoken",
    "requesttoken",
    "starttoken",
    "stoptoken",
    "unktoken",
];

/// Credentials among parameters and headers, but too common a word to be taken for one in JSON.
const PARAMETERS: &[&str] = &["assertion", "auth", "idtoken", "jwt", "key", "sig", "token"];

/// Endings of the names beside a credential, whose values a response may well repeat.
const HARMLESS: &[&str] = &[
    "accept",
    "agent",
    "domain",
    "host",
    "idempotencykey",
    "location",
    "name",
    "region",
    "type",
    "version",
];

/// A name in lower case, with no punctuation.
pub struct Name(String);

impl Name {
    pub fn new(name: &str) -> Self {
        let letters = name.chars().filter(|c| !matches!(c, '-' | '_' | '$'));
        Self(letters.map(|c| c.to_ascii_lowercase()).collect())
    }

    pub fn is(&self, names: &[&str]) -> bool {
        names.contains(&self.0.as_str())
    }

    pub fn ends_in(&self, endings: &[&str]) -> bool {
        ends_in(&self.0, endings)
    }

    /// A credential, or headers for another server, of which any may be one.
    pub fn is_certain(&self) -> bool {
        self.ends_in(ENDINGS) || self.ends_in(&["headers"])
    }

    pub fn is_likely(&self) -> bool {
        let is_secret = |name| ends_in(name, ENDINGS) || ends_in(name, LIKELY_ENDINGS);
        let mut unwrapped = WRAPPERS.iter().filter_map(|wrapper| self.0.strip_suffix(wrapper));
        // Many tokens are a model's, not a user's.
        !self.ends_in(OTHER_TOKENS)
            && !self.ends_in(&["tokens"])
            && (is_secret(&self.0) || unwrapped.any(is_secret))
    }

    pub fn is_parameter(&self) -> bool {
        self.is(PARAMETERS) || self.ends_in(ENDINGS) || self.ends_in(&["signature"])
    }

    pub fn is_harmless(&self) -> bool {
        self.ends_in(HARMLESS)
    }
}

fn ends_in(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.ends_with(ending))
}
