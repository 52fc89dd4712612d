//! An expert's corrections to what prismfft assumes of a device.

use std::ops::RangeInclusive;

use prismfft_plan::{Choices, Error, Result, Target};

/// From one complex f32 to well beyond the 128 bytes that GPUs are assumed to coalesce.
const COALESCING_BYTES: RangeInclusive<usize> = 8..=1024;

/// The search for padding grows with the square of this.
const BANKS: RangeInclusive<usize> = 1..=128;

/// Replaces figures that prismfft would take from the device or its vendor.
///
/// They change speed and rounding, but never make a result wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Overrides {
    threads: Option<usize>,
    coalescing_bytes: Option<usize>,
    banks: Option<usize>,
}

impl Overrides {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives each workgroup this many threads, or the nearest number that suits its butterflies.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// The shortest run of memory that moves at full speed: a power of two from 8 to 1024.
    ///
    /// Tiles are at least this wide wherever one can be.
    pub fn coalescing_bytes(self, bytes: usize) -> Self {
        Self { coalescing_bytes: Some(bytes), ..self }
    }

    /// The four-byte banks of workgroup memory: a power of two up to 128.
    pub fn banks(self, banks: usize) -> Self {
        Self { banks: Some(banks), ..self }
    }

    /// Fails if a figure is impossible on this target.
    #[doc(hidden)]
    pub fn check(&self, target: &Target) -> Result<()> {
        let check = |what, value: Option<usize>, range: RangeInclusive<usize>, is_power: bool| {
            let is_valid =
                |value: &usize| range.contains(value) && (!is_power || value.is_power_of_two());
            let Some(value) = value.filter(|value| !is_valid(value)) else { return Ok(()) };
            let kind = if is_power { "a power of two" } else { "a number" };
            let expected = format!("{kind} from {} to {}", range.start(), range.end());
            Err(Error::InvalidOverride { what, value, expected })
        };
        check("threads", self.threads, 1..=target.limits.workgroup_threads, false)?;
        check("coalescing bytes", self.coalescing_bytes, COALESCING_BYTES, true)?;
        check("banks", self.banks, BANKS, true)
    }

    /// What to schedule with, in place of this target and these choices.
    #[doc(hidden)]
    pub fn apply(&self, target: &Target, choices: &Choices) -> (Target, Choices) {
        let mut target = target.clone();
        let machine = &mut target.machine;
        machine.coalescing_bytes = self.coalescing_bytes.unwrap_or(machine.coalescing_bytes);
        machine.banks = self.banks.unwrap_or(machine.banks);
        (target, Choices { threads: self.threads, run_bytes: self.coalescing_bytes, ..*choices })
    }

    /// The figures that are set, as they follow a device's name in a tuning file.
    pub(super) fn suffix(&self) -> String {
        let all = [
            ("threads", self.threads),
            ("coalescing", self.coalescing_bytes),
            ("banks", self.banks),
        ];
        all.into_iter().filter_map(|(name, value)| Some(format!("; {name} {}", value?))).collect()
    }
}
