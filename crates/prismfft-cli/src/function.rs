//! `prismfft function`

use std::io::Write;

use anyhow::Result;
use prismfft::{Kind, Language, Precision, ShaderFunction, shader_function};

use crate::parsers::one_of;

#[derive(clap::Args)]
pub struct Options {
    /// The direction. Neither is normalised
    #[arg(value_parser = one_of([("fft", Kind::Fft), ("ifft", Kind::Ifft)]))]
    kind: Kind,
    /// The number of complex points
    length: usize,
    /// The threads of the workgroup that calls it. They must divide the length
    #[arg(long)]
    threads: usize,
    /// Its name, with which all others in the text start. By default one such as fft256
    #[arg(long)]
    name: Option<String>,
    #[arg(long, default_value = "wgsl", value_parser = one_of([("wgsl", Language::Wgsl), ("hip", Language::Hip)]))]
    language: Language,
    #[arg(long, default_value = "f32", value_parser = one_of([("f32", Precision::F32), ("f64", Precision::F64)]))]
    precision: Precision,
    /// The most workgroup memory that it may take. By default 16384
    #[arg(long, value_name = "BYTES")]
    workgroup_bytes: Option<usize>,
}

pub fn print(options: &Options, out: &mut impl Write) -> Result<()> {
    let mut function = ShaderFunction::new(options.kind, options.length, options.threads)
        .language(options.language)
        .precision(options.precision);
    if let Some(name) = &options.name {
        function = function.name(name);
    }
    if let Some(bytes) = options.workgroup_bytes {
        function = function.workgroup_bytes(bytes);
    }
    Ok(out.write_all(shader_function(&function)?.as_bytes())?)
}
