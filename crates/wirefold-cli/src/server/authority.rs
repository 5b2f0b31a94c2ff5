//! A certificate authority for one run. Its key exists only in this process's memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};

use super::client::crypto;
use crate::lock::lock;

/// Far more hosts than a program has. Past it, certificates are made afresh.
const MAX_HOSTS: usize = 1024;

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    hosts: Mutex<HashMap<String, Arc<ServerConfig>>>,
}

impl Authority {
    /// Two runs must differ in `id`, since one may run inside the other and roots are found by name.
    pub fn new(id: &str) -> anyhow::Result<Self> {
        let mut root = CertificateParams::default();
        root.distinguished_name.push(DnType::CommonName, format!("wirefold run {id}"));
        root.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        root.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let issuer = CertifiedIssuer::self_signed(root, KeyPair::generate()?)?;
        Ok(Self { issuer, hosts: Mutex::default() })
    }

    pub fn root(&self) -> &CertificateDer<'static> {
        self.issuer.der()
    }

    /// What it takes to speak TLS as `host`.
    pub fn config_for(&self, host: &str) -> anyhow::Result<Arc<ServerConfig>> {
        let mut hosts = lock(&self.hosts);
        if let Some(config) = hosts.get(host) {
            return Ok(Arc::clone(config));
        }
        let mut leaf = CertificateParams::new([host.trim_matches(['[', ']']).to_owned()])?;
        leaf.distinguished_name.push(DnType::CommonName, "wirefold");
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python 3.13 refuses a certificate that lacks it.
        leaf.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let chain = vec![leaf.signed_by(&key, &self.issuer)?.into()];
        let mut config = ServerConfig::builder_with_provider(crypto())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        config.alpn_protocols = vec![b"http/1.1".into(), b"h2".into()];
        if hosts.len() == MAX_HOSTS {
            hosts.clear();
        }
        Ok(Arc::clone(hosts.entry(host.to_owned()).or_insert(config.into())))
    }
}
