//! Reads what the head of an HTTP response says about a failure.

use crate::apply::{Head, known_code};

pub(crate) fn read_head<N: AsRef<[u8]>, V: AsRef<[u8]>>(
    status: u16,
    headers: impl IntoIterator<Item = (N, V)>,
) -> Head {
    let mut values = [None, None, None, None];
    for (name, value) in headers {
        let names = ["retry-after-ms", "retry-after", "date", "x-amzn-errortype"];
        if let Some(place) =
            names.iter().position(|it| it.as_bytes().eq_ignore_ascii_case(name.as_ref()))
        {
            values[place] = Some(String::from_utf8_lossy(value.as_ref().trim_ascii()).into_owned());
        }
    }
    let [millis, after, date, code] = values.each_ref().map(Option::as_deref);
    let number =
        |text: Option<&str>| text?.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    // A date counts from the server's own clock, so that a recording gives the same result any day.
    let until_date = || {
        let [after, date] = [after, date].map(|text| httpdate::parse_http_date(text?).ok());
        Some(after?.duration_since(date?).unwrap_or_default().as_secs_f64())
    };
    let wait = number(millis).or_else(|| Some(number(after).or_else(until_date)? * 1000.0));
    Head {
        failure: (status >= 400).then_some(status),
        retry_after_ms: wait.map(|it| it.ceil() as u64),
        // As in `ValidationException:http://internal.amazon.com/…`.
        code: code.and_then(|code| known_code(code.split(':').next()?)),
    }
}
