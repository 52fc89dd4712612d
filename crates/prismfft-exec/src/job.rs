//! What a plan is asked to do, whichever device does it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use prismfft_plan::{
    Array, Choices, Error, Format, Fused, Problem, Result, Slot, Texture, Transform,
};

use crate::operands::{ElementType, Extent, INPUT_SLOTS, OUTPUT_SLOTS, Operands, operand_name};

/// A checked transform, with the settings that can change without compiling anything.
#[derive(Clone, Debug)]
pub struct Job {
    transform: Transform,
    choices: Choices,
    planned: Problem,
    /// `planned`, with its batch shortened.
    problem: Problem,
    scratch_limit: u64,
    /// For a convolution, the device's buffer that holds the filter's spectrum.
    filter: Option<Arc<dyn Any + Send + Sync>>,
}

impl Job {
    /// Checks a description.
    pub fn new(transform: &Transform, choices: &Choices) -> Result<Self> {
        let planned = Problem::new(transform)?;
        Ok(Self {
            transform: transform.clone(),
            choices: *choices,
            problem: planned.clone(),
            planned,
            scratch_limit: u64::MAX,
            filter: None,
        })
    }

    /// The description as it was planned.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// The constraints on the scheduler.
    pub fn choices(&self) -> &Choices {
        &self.choices
    }

    /// The problem that kernels are made for.
    pub fn planned(&self) -> &Problem {
        &self.planned
    }

    /// The problem that a run solves.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    pub(crate) fn scratch_limit(&self) -> u64 {
        self.scratch_limit
    }

    /// This job on the first `batch` indices of the planned batch axis.
    pub fn with_batch(&self, batch: usize) -> Result<Self> {
        let planned = self.planned.batch().ok_or(Error::NoBatchAxis)?;
        Error::check_limit("batch items in the plan", batch as u128, planned as u128)?;
        let mut job = self.clone();
        let Problem { shape, input, output, .. } = &mut job.problem;
        for shape in [shape, &mut input.shape, &mut output.shape] {
            shape[0] = batch;
        }
        Ok(job)
    }

    /// This job within `bytes` of scratch.
    #[must_use]
    pub fn with_scratch_limit(&self, bytes: u64) -> Self {
        Self { scratch_limit: bytes, ..self.clone() }
    }

    /// This convolution with the spectrum that a buffer of its device holds.
    #[must_use]
    pub fn with_filter(&self, spectrum: Arc<dyn Any + Send + Sync>) -> Self {
        Self { filter: Some(spectrum), ..self.clone() }
    }

    /// The buffer that holds a convolution's filter.
    pub fn filter(&self) -> Option<&(dyn Any + Send + Sync)> {
        self.filter.as_deref()
    }

    /// This job with another scale.
    pub fn with_scale(&self, scale: f64) -> Result<Self> {
        self.with_transform(&self.transform.clone().scale(scale))
    }

    /// The opposite transform, with this job's settings. It needs kernels of its own.
    pub fn inverse(&self) -> Result<Self> {
        self.with_transform(&self.transform.inverse())
    }

    fn with_transform(&self, transform: &Transform) -> Result<Self> {
        let job = Self::new(transform, &self.choices)?;
        let job = Self { scratch_limit: self.scratch_limit, filter: self.filter.clone(), ..job };
        match self.problem.batch() {
            Some(batch) => job.with_batch(batch),
            None => Ok(job),
        }
    }

    /// The input elements that a buffer must have room for.
    pub fn input_len(&self) -> usize {
        self.bytes(Slot::Input) as usize / self.problem.input.element_bytes()
    }

    /// The output elements that a buffer must have room for.
    pub fn output_len(&self) -> usize {
        self.bytes(Slot::Output) as usize / self.problem.output.element_bytes()
    }

    /// Fails unless exactly the inputs and outputs of this job are given, and each is long enough
    /// and of the right type.
    pub fn check(&self, operands: &Operands<Extent>) -> Result<()> {
        if self.problem.filter.is_some() && self.filter.is_none() {
            return Err(Error::MissingOperand { operand: "filter" });
        }
        for slot in INPUT_SLOTS.into_iter().chain(OUTPUT_SLOTS) {
            let operand = operand_name(slot);
            match (operands[slot], self.reason_to_omit(slot)) {
                (Some(extent), None) => self.check_extent(slot, extent)?,
                (Some(_), Some(reason)) => {
                    return Err(Error::UnexpectedOperand { operand, reason });
                }
                (None, None) => return Err(Error::MissingOperand { operand }),
                (None, Some(_)) => {}
            }
        }
        Ok(())
    }

    fn check_extent(&self, slot: Slot, extent: Extent) -> Result<()> {
        let operand = operand_name(slot);
        let expected = ElementType::of(self.array(slot));
        let as_input = Some(ElementType::of(&self.problem.input)).filter(|_| self.problem.in_place);
        if let Some(found) = extent.element.filter(|&t| t != expected && Some(t) != as_input) {
            let (expected, found) = (expected.name(), found.name());
            return Err(Error::ElementType { operand, expected, found });
        }
        let (size, unit) = extent.element.map_or((1, "bytes"), |found| (found.bytes(), "elements"));
        let (needed, available) = (self.bytes(slot).div_ceil(size), extent.bytes / size);
        match needed > available {
            true => Err(Error::BufferTooShort { operand, needed, available, unit }),
            false => Ok(()),
        }
    }

    fn reason_to_omit(&self, slot: Slot) -> Option<&'static str> {
        let imaginary = matches!(slot, Slot::InputImaginary | Slot::OutputImaginary);
        if self.problem.in_place && INPUT_SLOTS.contains(&slot) {
            Some("it runs in place, on the output alone")
        } else if self.texture(slot).is_some() {
            Some("a texture takes its place")
        } else if !self.has_array(slot) && self.end(slot).texels.is_none() {
            Some("a callback takes its place")
        } else if imaginary && self.array(slot).format != Format::Planar {
            Some("the layout is not planar")
        } else {
            None
        }
    }

    /// The texture that takes the place of a slot's buffer, and how many of its layers a run uses.
    pub fn texture(&self, slot: Slot) -> Option<(Texture, u32)> {
        let exists = match slot {
            Slot::Input | Slot::Output => true,
            Slot::InputImaginary | Slot::OutputImaginary => {
                self.array(slot).format == Format::Planar
            }
            Slot::Scratch => false,
        };
        let texels = self.end(slot).texels.as_ref().filter(|_| exists)?;
        let shortened = self.problem.batch().filter(|_| self.problem.shape != self.planned.shape);
        let layers = shortened.filter(|_| texels.texture.layered).map(|batch| batch as u32);
        Some((texels.texture, layers.unwrap_or(texels.layers)))
    }

    fn end(&self, slot: Slot) -> &Fused {
        if INPUT_SLOTS.contains(&slot) { &self.problem.load } else { &self.problem.store }
    }

    fn has_array(&self, slot: Slot) -> bool {
        self.end(slot).has_array()
    }

    fn array(&self, slot: Slot) -> &Array {
        if INPUT_SLOTS.contains(&slot) { &self.problem.input } else { &self.problem.output }
    }

    /// The size that an operand needs. In place, it holds first one array and then the other.
    pub fn bytes(&self, slot: Slot) -> u64 {
        let bytes = |array: &Array| array.buffer_len() as u64 * array.element_bytes() as u64;
        match self.problem.in_place {
            true => bytes(&self.problem.input).max(bytes(&self.problem.output)),
            false if self.has_array(slot) => bytes(self.array(slot)),
            false => 0,
        }
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Problem { kind, shape, axes, in_place, .. } = &self.problem;
        let kind = if self.problem.filter.is_some() {
            format!("convolution by {kind}")
        } else {
            kind.to_string()
        };
        let place = if *in_place { ", in place" } else { "" };
        write!(f, "{} {kind} of {shape:?} over axes {axes:?}{place}", self.problem.precision())
    }
}
