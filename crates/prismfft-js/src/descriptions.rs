//! The host's options, as prismfft's descriptions.

use prismfft_plan::{
    Convolution, Family, Interface, Kernels, Language, Limits, Mode, Profile, ShaderFunction,
    Target, Transform,
};
use serde::Deserialize;

use crate::failure::Failure;
use crate::words::{self, LayoutOptions, lookup};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Device {
    adapter: String,
    narrowest_subgroup: u32,
    has_f16: bool,
    workgroup_bytes: usize,
    workgroup_threads: usize,
    groups_per_dimension: u32,
    binding_bytes: u64,
    binding_alignment: u64,
    bindings: usize,
    buffer_bytes: u64,
}

impl Device {
    pub fn target(self) -> Target {
        let limits = Limits {
            workgroup_bytes: self.workgroup_bytes,
            workgroup_threads: self.workgroup_threads,
            groups_per_dimension: self.groups_per_dimension,
            binding_bytes: Limits::wgsl_binding_bytes(self.binding_bytes, self.buffer_bytes),
            binding_alignment: self.binding_alignment,
            bindings: self.bindings,
            buffer_bytes: self.buffer_bytes,
            f16: self.has_f16,
            ..Target::from(Profile::WebGpu).limits
        };
        // A browser names the vendor in words, and not by its number.
        let family = Family::of_adapter(0, &self.adapter, self.narrowest_subgroup);
        Target { limits, machine: family.machine(Interface::Shaders) }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TransformOptions {
    kind: String,
    shape: Vec<usize>,
    axes: Option<Vec<isize>>,
    norm: Option<String>,
    #[serde(default = "one")]
    scale: f64,
    precision: Option<String>,
    #[serde(default)]
    in_place: bool,
    #[serde(default)]
    input_layout: LayoutOptions,
    #[serde(default)]
    output_layout: LayoutOptions,
}

fn one() -> f64 {
    1.0
}

impl TransformOptions {
    pub fn transform(self) -> Result<Transform, Failure> {
        let transform = Transform::new(words::kind(&self.kind)?, self.shape)
            .norm(words::norm(self.norm.as_deref())?)
            .scale(self.scale)
            .precision(words::precision(self.precision.as_deref())?)
            .in_place(self.in_place)
            .input_layout(self.input_layout.layout()?)
            .output_layout(self.output_layout.layout()?);
        Ok(self.axes.into_iter().fold(transform, Transform::axes))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ConvolutionOptions {
    shape: Vec<usize>,
    filter_shape: Vec<usize>,
    axes: Option<Vec<isize>>,
    mode: Option<String>,
    #[serde(default)]
    complex: bool,
    #[serde(default)]
    correlate: bool,
    #[serde(default)]
    input_layout: LayoutOptions,
    #[serde(default)]
    filter_layout: LayoutOptions,
    #[serde(default)]
    output_layout: LayoutOptions,
}

impl ConvolutionOptions {
    pub fn convolution(self) -> Result<Convolution, Failure> {
        let modes = [
            ("full", Mode::Full),
            ("same", Mode::Same),
            ("valid", Mode::Valid),
            ("circular", Mode::Circular),
        ];
        let convolution = match self.complex {
            true => Convolution::complex(self.shape, self.filter_shape),
            false => Convolution::real(self.shape, self.filter_shape),
        };
        // The host keeps no kernels between plans, so shared ones would only be slower.
        let convolution = convolution
            .kernels(Kernels::Specialized)
            .mode(lookup("mode", self.mode.as_deref().unwrap_or("full"), modes)?)
            .correlate(self.correlate)
            .input_layout(self.input_layout.layout()?)
            .filter_layout(self.filter_layout.layout()?)
            .output_layout(self.output_layout.layout()?);
        Ok(self.axes.into_iter().fold(convolution, Convolution::axes))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FunctionOptions {
    kind: String,
    length: usize,
    threads: usize,
    name: Option<String>,
    language: Option<String>,
    workgroup_bytes: Option<usize>,
}

impl FunctionOptions {
    pub fn function(self) -> Result<ShaderFunction, Failure> {
        let languages = [("wgsl", Language::Wgsl), ("hip", Language::Hip)];
        let function = ShaderFunction::new(words::kind(&self.kind)?, self.length, self.threads)
            .language(lookup("language", self.language.as_deref().unwrap_or("wgsl"), languages)?);
        let function = self.name.iter().fold(function, |function, name| function.name(name));
        Ok(self.workgroup_bytes.into_iter().fold(function, ShaderFunction::workgroup_bytes))
    }
}
