//! What is wrong with one block, and whether the provider would refuse it for that.

use media_sniff::MediaType;

use crate::block::{Role, Shape};
use crate::limits::WrongImageType;
use crate::payload::{Label, Payload};
use crate::walk::{Found, MAX_CONTAINERS, Stop, Survey};
use crate::{Finding, FindingKind, Limits, document};

pub(crate) struct Rules<'a> {
    pub(crate) survey: &'a Survey<'a>,
    pub(crate) limits: &'a Limits,
}

impl Rules<'_> {
    /// The findings about one block, in order and as yet with no path.
    pub(crate) fn findings(&self, stop: &Stop<'_>) -> impl Iterator<Item = Finding> + use<> {
        let (own, count) = match stop {
            Stop::TooDeep(..) => (vec![too_deep()], None),
            Stop::Media(found) => (self.payload(found), self.count(found)),
        };
        own.into_iter().chain(count)
    }

    fn payload(&self, found: &Found<'_>) -> Vec<Finding> {
        match &found.inline {
            None => Vec::new(),
            Some((_, Err(flaw))) => {
                vec![Finding::blocking(FindingKind::InvalidBase64, flaw.to_string())]
            }
            Some((_, Ok(payload))) if is_other_document(found, payload) => Vec::new(),
            Some((inline, Ok(payload))) => {
                let findings = [
                    self.mismatch(found, inline.label, payload),
                    self.unsupported(found, payload),
                    self.size(found.role, payload),
                    self.dimensions(found.role, payload),
                ];
                findings.into_iter().flatten().collect()
            }
        }
    }

    fn mismatch(&self, found: &Found<'_>, label: Label, payload: &Payload<'_>) -> Option<Finding> {
        let real = payload.mismatch(label)?;
        let declared = payload.declared.as_deref().unwrap_or_default();
        let shown = match declared {
            "" => "missing".into(),
            _ if could_be_a_type(declared) => format!("{declared:?}"),
            _ => "not a media type".into(),
        };
        let message = format!(
            "the declared type is {shown}, but the data is {real}; declare {:?}",
            label.spell(real)
        );
        let is_lenient = match self.limits.wrong_image_type {
            WrongImageType::Refused => false,
            WrongImageType::ToleratedInDataUrl => label == Label::DataUrl,
            WrongImageType::Tolerated => true,
        };
        let names_an_image = declared.to_ascii_lowercase().starts_with("image/");
        let is_tolerated =
            is_lenient && names_an_image && real.is_image() && found.role == Role::Image;
        let finding = Finding::blocking(FindingKind::MediaTypeMismatch, message);
        Some(finding.advice_if(is_tolerated || lacks_optional_format(found, payload)))
    }

    fn unsupported(&self, found: &Found<'_>, payload: &Payload<'_>) -> Option<Finding> {
        let (accepted, tolerated, others) = match found.role {
            Role::Image => {
                (&self.limits.image_types[..], self.limits.tolerated_image_types, &[][..])
            }
            Role::Document => {
                (&[MediaType::Pdf][..], &[][..], document::other_formats(found.shape))
            }
            Role::Other => return None,
        };
        let (actual, remedy) = match payload.sniffed {
            None => ("of no known type".into(), "see that it is the file and not an error page"),
            Some(real) if !accepted.contains(&real.media_type) => {
                (real.media_type.to_string(), "convert it")
            }
            Some(real) if real.damaged => {
                (format!("{} with a damaged header", real.media_type), "read the file again")
            }
            Some(_) => return None,
        };
        let accepted = accepted.iter().map(|media_type| media_type.mime());
        let accepted = accepted.chain(others.iter().copied()).collect::<Vec<_>>().join(", ");
        let message = format!("the data is {actual}, and this block takes [{accepted}]; {remedy}");
        let is_advice = match payload.sniffed {
            Some(real) => !real.damaged && tolerated.contains(&real.media_type),
            None => lacks_optional_format(found, payload),
        };
        Some(Finding::blocking(FindingKind::MediaTypeUnsupported, message).advice_if(is_advice))
    }

    fn size(&self, role: Role, payload: &Payload<'_>) -> Option<Finding> {
        let Limits { max_image_bytes, max_pdf_bytes, tolerates_large_pdf, .. } = *self.limits;
        let (text, decoded) = (payload.size.text, payload.size.decoded());
        let message = match role {
            Role::Image if text > max_image_bytes => format!(
                "the image is {text} bytes of base64, over the limit of {max_image_bytes}; \
                 scale it down or compress it"
            ),
            Role::Document if decoded > max_pdf_bytes => format!(
                "the document is {decoded} bytes, over the limit of {max_pdf_bytes}; split it"
            ),
            _ => return None,
        };
        let is_advice = role == Role::Document && tolerates_large_pdf;
        Some(Finding::blocking(FindingKind::MediaSize, message).advice_if(is_advice))
    }

    fn dimensions(&self, role: Role, payload: &Payload<'_>) -> Option<Finding> {
        let Limits { max_side, max_side_if_many, many_images, .. } = *self.limits;
        let size = payload.sniffed?.dimensions.filter(|_| role == Role::Image)?;
        let (count, counted) = if self.limits.documents_count_as_many {
            (self.survey.images + self.survey.documents, "images and documents")
        } else {
            (self.survey.images, "images")
        };
        let is_many = count > many_images && max_side_if_many < max_side;
        let limit = if is_many { max_side_if_many } else { max_side };
        (size.width.max(size.height) > limit).then(|| {
            let why = is_many.then(|| format!(" in a request with over {many_images} {counted}"));
            let why = why.unwrap_or_default();
            let message = format!(
                "the image is {size} pixels, over the limit of {limit} a side{why}; scale it down"
            );
            Finding::blocking(FindingKind::MediaDimensions, message)
        })
    }

    fn count(&self, found: &Found<'_>) -> Option<Finding> {
        let (limit, budget) = (self.limits.max_images, self.limits.tool_result_budget());
        if found.number? - 1 == limit {
            let message = format!(
                "the request has {} images, over the limit of {limit}; \
                 remove some (this is the first past the limit)",
                self.survey.images
            );
            return Some(Finding::blocking(FindingKind::ImageCount, message));
        }
        let number = found.number_in_result.filter(|&number| number > budget)?;
        let message = format!(
            "this is image {number} of its tool result, over the budget of {budget}; \
             drop it to leave room for other images"
        );
        Some(Finding::blocking(FindingKind::ImageCount, message).advice_if(true))
    }
}

fn too_deep() -> Finding {
    let depth = MAX_CONTAINERS + 1;
    let message = format!(
        "the container is at depth {depth}, over the limit of {MAX_CONTAINERS}; flatten it"
    );
    Finding::blocking(FindingKind::NestingDepth, message)
}

/// Whether this is a text or Office document in a shape that takes one.
fn is_other_document(found: &Found<'_>, payload: &Payload<'_>) -> bool {
    let declared = payload.declared.as_deref().unwrap_or_default();
    found.role == Role::Document
        && payload.sniffed.is_none()
        && document::is_other_format(found.shape, declared)
}

/// Converse's API lets a document go without a `format`, though a model may want one.
fn lacks_optional_format(found: &Found<'_>, payload: &Payload<'_>) -> bool {
    (found.shape, found.role) == (Shape::Converse, Role::Document) && payload.declared.is_none()
}

/// A label is only quoted if it cannot be a payload that was put in the wrong field.
fn could_be_a_type(label: &str) -> bool {
    let families = ["application/", "audio/", "binary/", "image/", "text/", "video/"];
    let in_family = || families.iter().any(|family| label.to_ascii_lowercase().starts_with(family));
    label.len() <= 5 || label.len() <= 80 && !label.contains(',') && in_family()
}
