//! Runs the Rust examples of the README and the manual as tests, since later releases must keep
//! them working.

macro_rules! pages {
    ($($name:ident = $path:expr),* $(,)?) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme = "README.md",
    encoding = "docs/encoding.md",
    gateway = "docs/gateway.md",
    limits = "docs/limits.md",
    markup = "docs/markup.md",
    proxy = "docs/proxy.md",
    requests = "docs/requests.md",
    transcoding = "docs/transcoding.md",
}

#[test]
fn every_page_with_rust_is_listed() {
    for page in std::fs::read_dir("../../docs").unwrap().map(Result::unwrap) {
        let name = page.file_name().into_string().unwrap();
        let has_rust = std::fs::read_to_string(page.path()).unwrap().contains("```rust");
        assert!(!has_rust || include_str!("lib.rs").contains(&name), "{name} is not listed");
    }
}
