//! The certificates that the user trusts.

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::variables::first_set;

/// The variables from which HTTP clients take a file of roots.
pub const VARIABLES: &[&str] = &[
    "AWS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "DENO_CERT",
    "GIT_SSL_CAINFO",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "HTTPLIB2_CA_CERTS",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
];

/// The system's, and those in any of the [`VARIABLES`].
pub fn load() -> Vec<CertificateDer<'static>> {
    let mut files: Vec<_> = VARIABLES.iter().filter_map(|name| first_set(&[name])).collect();
    files.dedup();
    let own = files
        .iter()
        .flat_map(CertificateDer::pem_file_iter)
        .flat_map(|it| it.map_while(Result::ok));
    let mut roots: Vec<_> = own.chain(rustls_native_certs::load_native_certs().certs).collect();
    roots.sort_by(|a, b| a.cmp(b));
    roots.dedup();
    roots
}
