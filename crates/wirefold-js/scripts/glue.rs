//! `glue MODULE.wasm DIR` does what the `wasm-bindgen` command does. That command must have exactly
//! the version of the library, which the lock file ensures here, with nothing to install.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [module, dir] = &arguments[..] else { return Err("usage: glue MODULE.wasm DIR".into()) };
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(module)
        .out_name("wirefold")
        .web(true)?
        .typescript(true)
        .reset_state_function(true)
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(dir)?;
    Ok(())
}
