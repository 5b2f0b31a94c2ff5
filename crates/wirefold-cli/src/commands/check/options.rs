//! The options that `check` and `translate` share.

use std::path::PathBuf;

use anyhow::Context;
use wirefold_request::{Limits, Provider};

use crate::input;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("changes").multiple(true))]
pub struct Options {
    /// Fix malformed base64 and wrong media types, and remove the images over a tool result's limit
    #[arg(long, group = "changes")]
    repair: bool,
    /// Repair, then replace each image or document that would still be refused with a short text
    #[arg(long, group = "changes")]
    pub omit: bool,
    /// The most images in a request; one tool result may have half as many
    #[arg(long, value_name = "N")]
    max_images: Option<usize>,
    /// The most bytes of base64 in one image
    #[arg(long, value_name = "N")]
    max_image_bytes: Option<usize>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// The request's body, or - for standard input
    #[arg(default_value = "-")]
    request: PathBuf,
}

impl Options {
    pub fn repairs(&self) -> bool {
        self.repair || self.omit
    }

    pub fn for_library(&self, provider: Provider) -> wirefold_request::Options {
        let options = wirefold_request::Options::new(self.limits(provider));
        options.with_repair(self.repair).with_omit(self.omit)
    }

    pub fn limits(&self, provider: Provider) -> Limits {
        let mut limits = Limits::new(provider);
        if let Some(max) = self.max_images {
            limits = limits.with_max_images(max);
        }
        if let Some(max) = self.max_image_bytes {
            limits = limits.with_max_image_bytes(max);
        }
        limits
    }

    pub fn read_request(&self) -> anyhow::Result<Vec<u8>> {
        input::read_document(&self.request).with_context(|| format!("cannot read {}", self.name()))
    }

    /// What to call the request in a message.
    pub fn name(&self) -> String {
        input::name(&self.request)
    }
}
