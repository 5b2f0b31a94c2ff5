use media_sniff::MediaType;

use crate::block::Role;
use crate::payload::{Label, Payload};
use crate::request::{self, Request};
use crate::walk::{Found, MAX_CONTAINERS, Stop, Survey};
use crate::{Error, Finding, FindingKind, Limits};

/// Everything about the media in `request` that breaks `limits`, in the order it is met.
///
/// # Errors
///
/// If the request is not JSON, nests too deep, or is in no known shape.
pub fn check(request: &[u8], limits: &Limits) -> Result<Vec<Finding>, Error> {
    check_parsed(&Request::new(request, &request::parse(request)?), limits)
}

pub(crate) fn check_parsed(request: &Request<'_>, limits: &Limits) -> Result<Vec<Finding>, Error> {
    let survey = Survey::of(request.root).map_err(|value| request.error(value))?;
    Ok(judge(request, &survey, limits))
}

pub(crate) fn judge(request: &Request<'_>, survey: &Survey<'_>, limits: &Limits) -> Vec<Finding> {
    let (rules, body_len) = (Rules { survey, limits }, request.bytes.len());
    let mut findings = Vec::new();
    for stop in &survey.stops {
        match stop {
            Stop::TooDeep(container) => {
                let message = format!(
                    "the container is at depth {}, over the limit of {MAX_CONTAINERS}; flatten it",
                    MAX_CONTAINERS + 1
                );
                findings.push(Finding::blocking(
                    FindingKind::NestingDepth,
                    request.path(*container),
                    message,
                ));
            }
            Stop::Media(found) => {
                for (kind, message) in rules.payload(found) {
                    findings.push(Finding::blocking(kind, request.path(found.block), message));
                }
                findings.extend(rules.count(found, request));
            }
        }
    }
    if body_len > limits.max_body_bytes {
        let message = format!(
            "the request is {body_len} bytes, over the limit of {}; shrink or remove media",
            limits.max_body_bytes
        );
        findings.push(Finding::blocking(FindingKind::MediaSize, String::new(), message));
    }
    findings
}

struct Rules<'a> {
    survey: &'a Survey<'a>,
    limits: &'a Limits,
}

impl Rules<'_> {
    fn payload(&self, found: &Found<'_>) -> Vec<(FindingKind, String)> {
        match &found.inline {
            None => Vec::new(),
            Some((_, Err(flaw))) => vec![(FindingKind::InvalidBase64, flaw.to_string())],
            Some((inline, Ok(payload))) => [
                (FindingKind::MediaTypeMismatch, mismatch(inline.label, payload)),
                (FindingKind::MediaTypeUnsupported, self.unsupported(found.role, payload)),
                (FindingKind::MediaSize, self.size(found.role, payload)),
                (FindingKind::MediaDimensions, self.dimensions(found.role, payload)),
            ]
            .into_iter()
            .filter_map(|(kind, message)| Some((kind, message?)))
            .collect(),
        }
    }

    fn unsupported(&self, role: Role, payload: &Payload<'_>) -> Option<String> {
        let accepted = match role {
            Role::Image => &self.limits.image_types[..],
            Role::Document => &[MediaType::Pdf],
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
        let accepted: Vec<_> = accepted.iter().map(|media_type| media_type.mime()).collect();
        Some(format!(
            "the data is {actual}, and this block takes [{}]; {remedy}",
            accepted.join(", ")
        ))
    }

    fn size(&self, role: Role, payload: &Payload<'_>) -> Option<String> {
        let Limits { max_image_bytes, max_pdf_bytes, .. } = *self.limits;
        let (text, decoded) = (payload.size.text, payload.size.decoded());
        match role {
            Role::Image if text > max_image_bytes => Some(format!(
                "the image is {text} bytes of base64, over the limit of {max_image_bytes}; \
                 scale it down or compress it"
            )),
            Role::Document if decoded > max_pdf_bytes => Some(format!(
                "the document is {decoded} bytes, over the limit of {max_pdf_bytes}; split it"
            )),
            _ => None,
        }
    }

    fn dimensions(&self, role: Role, payload: &Payload<'_>) -> Option<String> {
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
            format!(
                "the image is {size} pixels, over the limit of {limit} a side{why}; scale it down"
            )
        })
    }

    fn count(&self, found: &Found<'_>, request: &Request<'_>) -> Option<Finding> {
        let (limit, budget) = (self.limits.max_images, self.limits.tool_result_budget());
        if found.number? - 1 == limit {
            let message = format!(
                "the request has {} images, over the limit of {limit}; \
                 remove some (this is the first past the limit)",
                self.survey.images
            );
            return Some(Finding::blocking(
                FindingKind::ImageCount,
                request.path(found.block),
                message,
            ));
        }
        let number = found.number_in_result.filter(|&number| number > budget)?;
        let message = format!(
            "this is image {number} of its tool result, over the budget of {budget}; \
             drop it to leave room for other images"
        );
        Some(Finding::advice(FindingKind::ImageCount, request.path(found.block), message))
    }
}

fn mismatch(label: Label, payload: &Payload<'_>) -> Option<String> {
    let real = payload.mismatch(label)?;
    let declared = match payload.declared.as_deref() {
        None | Some("") => "missing".into(),
        Some(declared) if could_be_a_type(declared) => format!("{declared:?}"),
        Some(_) => "not a media type".into(),
    };
    Some(format!(
        "the declared type is {declared}, but the data is {real}; declare {:?}",
        label.spell(real)
    ))
}

/// A label is only quoted if it cannot be a payload that was put in the wrong field.
fn could_be_a_type(label: &str) -> bool {
    let families = ["application/", "audio/", "binary/", "image/", "text/", "video/"];
    let in_family = || families.iter().any(|family| label.to_ascii_lowercase().starts_with(family));
    label.len() <= 5 || label.len() <= 80 && !label.contains(',') && in_family()
}
