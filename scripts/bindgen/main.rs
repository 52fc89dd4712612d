//! `bindgen IN.wasm FOLDER` writes a JavaScript module, and the WebAssembly that it loads.

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [module, folder] = &arguments[..] else { anyhow::bail!("usage: bindgen IN.wasm FOLDER") };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).web(true)?.typescript(true).omit_default_module_path(true).remove_name_section(true).generate(folder)
}
