//! A device under test, and the ways of holding its results against the reference.

use prismfft::internals::{self, Byte};
use prismfft::{Buffer, Device, Error, Plan, Transform};
use prismfft_check::{check_with, random_transform};
use prismfft_kernel::Program;
use prismfft_plan::{Choices, Limits, Machine, Target};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use crate::seed;

/// A device, how it plans, and how many cases it has time for.
#[derive(Clone)]
pub struct Subject {
    device: Device,
    choices: Choices,
    sample_len: usize,
}

impl Subject {
    /// A device that is quick enough to run every case.
    pub fn thorough(device: Device) -> Self {
        Self::sampled(device, usize::MAX)
    }

    /// A device that compiles slowly, and so runs only this many from each long list of cases.
    pub fn sampled(device: Device, sample_len: usize) -> Self {
        seed::show();
        Self { device, choices: Choices::default(), sample_len }
    }

    /// The same, held to lower limits.
    #[must_use]
    pub fn limited(&self, lower: impl FnOnce(&mut Limits)) -> Self {
        let mut limits = self.target().limits.clone();
        lower(&mut limits);
        Self { device: internals::limited_to(&self.device, &limits), ..self.clone() }
    }

    /// The same, with decisions taken out of the scheduler's hands.
    #[must_use]
    pub fn choosing(&self, choices: Choices) -> Self {
        Self { choices, ..self.clone() }
    }

    /// The same, with a wavefront wherever there can be one. It plans for a chip so small that a
    /// few items go round a ring.
    #[must_use]
    pub fn with_wavefronts(&self, max_tile_points: Option<usize>) -> Self {
        assert!(self.target().limits.coherent, "{:?} cannot have wavefronts", self.device);
        let machine = Machine { cores: 1, core_workgroups: 2, ..self.target().machine.clone() };
        let choices = Choices { wavefronts: Some(true), max_tile_points, ..self.choices };
        Self { device: internals::planning_for(&self.device, machine), choices, ..self.clone() }
    }

    /// How it plans.
    pub fn choices(&self) -> &Choices {
        &self.choices
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// What the device plans for.
    pub fn target(&self) -> &Target {
        internals::target(&self.device).expect("the device under test runs kernels")
    }

    /// The random description with this number under the seed, within the device's limits.
    pub fn random_transform(&self, number: u64, max_elements: usize) -> Transform {
        random_transform(seed::of_case(number), &self.target().limits, max_elements)
    }

    /// Plans a transform that must be accepted.
    pub fn plan(&self, transform: &Transform) -> Plan {
        let plan = internals::plan_with(&self.device, transform, &self.choices);
        plan.unwrap_or_else(|error| panic!("{error}\n{transform:?}\n{:?}", self.choices))
    }

    /// The kernels that a transform becomes.
    pub fn program(&self, transform: &Transform) -> Program {
        internals::program(&self.plan(transform)).expect("the plan has kernels").clone()
    }

    /// Plans a transform and checks it on device buffers. Returns its relative L2 error.
    pub fn check(&self, transform: &Transform) -> f64 {
        self.check_plan(&self.plan(transform))
    }

    /// Checks a plan on host slices, which may be larger than the device's buffers.
    pub fn check_on_host(&self, plan: &Plan) -> f64 {
        self.check_run(plan, |input, output| internals::run_bytes(plan, input, output))
    }

    /// Checks every transform, on all cores.
    pub fn check_all(&self, transforms: impl IntoIterator<Item = Transform>) {
        let transforms: Vec<Transform> = transforms.into_iter().collect();
        assert!(!transforms.is_empty(), "there is nothing to check");
        transforms.par_iter().for_each(|transform| {
            self.check(transform);
        });
    }

    /// Checks as many of the transforms as the device has time for.
    pub fn check_sample(&self, transforms: impl IntoIterator<Item = Transform>) {
        self.check_all(self.sample(transforms));
    }

    /// As many of the cases as the device has time for, chosen by the seed.
    pub fn sample<T: Clone>(&self, cases: impl IntoIterator<Item = T>) -> Vec<T> {
        let cases: Vec<T> = cases.into_iter().collect();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed::get());
        cases.sample(&mut random, self.sample_len).cloned().collect()
    }

    /// Checks a plan on device buffers.
    pub fn check_plan(&self, plan: &Plan) -> f64 {
        self.check_run(plan, |input, output| run_on_buffers(plan, input, output))
    }

    /// The same for a plan with a shortened batch, which is then this transform.
    pub fn check_shortened(&self, plan: &Plan, transform: &Transform) -> f64 {
        let outcome =
            check_with(transform, seed::get(), |input, output| run_on_buffers(plan, input, output));
        outcome.unwrap_or_else(|failure| panic!("{failure}\n{plan}"))
    }

    fn check_run(
        &self,
        plan: &Plan,
        run: impl FnMut(&[&[u8]], &mut [&mut [u8]]) -> Result<(), Error>,
    ) -> f64 {
        check_with(plan.transform(), seed::get(), run).unwrap_or_else(|failure| {
            let (transform, limits) = (plan.transform(), &self.target().limits);
            panic!("{failure}\n{transform:?}\n{:?}\n{limits:?}\n{plan}", self.choices)
        })
    }
}

/// Runs in buffers with no room to spare and with scratch full of NaN, and insists that the input
/// is left as it was.
fn run_on_buffers(plan: &Plan, input: &[&[u8]], output: &mut [&mut [u8]]) -> Result<(), Error> {
    let upload = |bytes: &[u8]| plan.device().upload::<Byte>(bytemuck::cast_slice(bytes));
    let download = |buffer: &Buffer<Byte>| buffer.download().map(bytemuck::cast_vec::<_, u8>);
    let sources = input.iter().map(|plane| upload(plane)).collect::<Result<Vec<_>, _>>()?;
    let mut results = output.iter().map(|plane| upload(plane)).collect::<Result<Vec<_>, _>>()?;
    let mut scratch = plan.device().upload(&vec![0xff_u8; plan.scratch_bytes()])?;

    let mut call = plan.device_call();
    call = match &sources[..] {
        [whole] => call.input(whole),
        [re, im] => call.planar_input(re, im),
        _ => call,
    };
    call = match &mut results[..] {
        [re, im] => call.planar_output(re, im),
        planes => call.output(&mut planes[0]),
    };
    call.scratch(&mut scratch).run()?;

    for (plane, source) in input.iter().zip(&sources) {
        assert!(download(source)? == *plane, "the input was changed by {plan}");
    }
    for (plane, result) in output.iter_mut().zip(&results) {
        plane.copy_from_slice(&download(result)?);
    }
    Ok(())
}
