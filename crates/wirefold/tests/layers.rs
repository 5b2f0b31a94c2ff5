//! Data flows one way: a module imports only those below it. `docs/architecture.md` has the list.

use std::fs;
use std::path::Path;

const LAYERS: [&str; 8] =
    ["limits", "frame", "sink", "apply", "encode", "dialects", "decode", "markup"];

#[test]
fn no_module_imports_one_above_it() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for path in testkit::files_under(&sources) {
        let module = path.strip_prefix(&sources).unwrap().iter().next().unwrap().to_str().unwrap();
        let Some(layer) = LAYERS.iter().position(|&name| name == module.trim_end_matches(".rs"))
        else {
            continue;
        };
        let text = fs::read_to_string(&path).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        for used in code.flat_map(|line| line.split("crate::").skip(1)) {
            let name = used.split(|c: char| !c.is_alphanumeric()).next().unwrap();
            assert!(LAYERS[..=layer].contains(&name), "{} imports {used}", path.display());
        }
    }
}
