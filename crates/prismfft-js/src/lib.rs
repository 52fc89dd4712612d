//! The planner and the WGSL printer, for the host in `js/`. Structures cross over as JSON.

#![forbid(unsafe_code)]

mod compiled;
mod descriptions;
mod failure;
mod launches;
mod nodes;
mod words;

use descriptions::{ConvolutionOptions, Device, FunctionOptions, TransformOptions};
use failure::{Failure, parsed};
use prismfft_plan::{Choices, Job, Target};
use wasm_bindgen::prelude::*;

use crate::compiled::Compiled;
use crate::nodes::Graph;

/// Plans for one device.
#[wasm_bindgen]
pub struct Planner(Target);

#[wasm_bindgen]
impl Planner {
    /// Takes the device's limits, and what its adapter says of itself.
    #[wasm_bindgen(constructor)]
    pub fn new(device: &str) -> Result<Self, Failure> {
        Ok(Self(parsed::<Device>(device)?.target()))
    }

    /// Plans a transform.
    pub fn transform(&self, options: &str) -> Result<Compiled, Failure> {
        let transform = parsed::<TransformOptions>(options)?.transform()?;
        Compiled::new(Job::new(&transform, &Choices::default())?, &self.0)
    }

    /// Plans what makes a filter's spectrum, and then the convolution that takes it.
    pub fn convolution(&self, options: &str) -> Result<Vec<Compiled>, Failure> {
        let convolution = parsed::<ConvolutionOptions>(options)?.convolution()?;
        let jobs = Job::convolution(&convolution, Some(&self.0), &Choices::default())?;
        jobs.into_iter().map(|job| Compiled::new(job, &self.0)).collect()
    }

    /// Plans a pipeline.
    pub fn pipeline(&self, graph: &Graph) -> Result<Compiled, Failure> {
        Compiled::new(Job::pipeline(graph.pipeline(), &Choices::default())?, &self.0)
    }
}

/// The text of a function for the caller's own shader.
#[wasm_bindgen(js_name = shaderFunction)]
pub fn shader_function(options: &str) -> Result<String, Failure> {
    Ok(prismfft_kernel::shader_function(&parsed::<FunctionOptions>(options)?.function()?)?)
}
