//! From the host's operands to its list of dispatches.

use std::ops::Range;

use prismfft_kernel::print::{self, wgsl};
use prismfft_kernel::{BoundRange, Launch, Run};
use prismfft_plan::{Capacity, Error, Job, Limits, Operands, Slot};
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::compiled::{Compiled, Held, slot};
use crate::failure::{Failure, parsed};

/// A range of a buffer, or a mip level of a texture.
#[derive(Deserialize)]
struct Given {
    /// Scratch has none.
    name: Option<String>,
    /// The same for all operands in one buffer or texture.
    resource: usize,
    #[serde(flatten)]
    part: Part,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Part {
    Range { offset: u64, size: u64 },
    Level { size: [u32; 2], origin: Option<[u32; 2]> },
}

#[wasm_bindgen]
impl Compiled {
    /// Checks some operands, and lists what to dispatch.
    pub fn launches(&self, settings: &str, operands: &str) -> Result<String, Failure> {
        Ok(list(self, &self.job_with(settings)?, parsed(operands)?)?.to_string())
    }
}

/// Each launch has a kernel, a grid, the bytes of its uniform, and the other entries of its bind
/// group. An entry names an operand by its position in `given`.
fn list(compiled: &Compiled, job: &Job, given: Vec<Given>) -> Result<Value, Failure> {
    let slots = given
        .iter()
        .enumerate()
        .map(|(position, own)| Ok((slot(job, own.name.as_deref())?, (position, own))));
    let given: Operands<(usize, &Given)> = slots.collect::<Result<_, Failure>>()?;
    let origins = texture_origins(job, &given)?;
    let touched = touched_ranges(compiled, job, &given)?;
    let program = &compiled.program;
    program.check_ranges(job, &touched, program.limits.binding_alignment)?;

    let launches = program.launches(&Run {
        items: 0..compiled.items(job),
        starts: &touched.map(|(_, bytes)| bytes.start),
        scratch_limit: u64::MAX,
        parameters: job.parameters()?,
        lengths: job.lengths(),
    })?;
    let described = |mut launch: Launch| {
        let kernel = &program.dispatches[launch.dispatch].kernel;
        let resource = |slot: Slot| touched[slot].as_ref().map(|(resource, _)| resource);
        let writable = launch
            .read_in_written(kernel, |a, b| resource(a).is_some() && resource(a) == resource(b));
        let mut entries = Vec::new();
        for BoundRange { memory, slot, bytes } in &launch.ranges {
            let memory = &kernel.memories[*memory];
            let held = Held::of(&memory.space, memory.scalar);
            let held = compiled.held.iter().position(|own| Some(own) == held.as_ref());
            let operand = slot.and_then(|slot| given[slot]).map(|(position, _)| position);
            // An array that all items share may be shorter for a shorter batch.
            let own = slot.and_then(|slot| touched[slot].as_ref());
            let end = own.map_or(bytes.end, |(_, own)| {
                bytes.end.min(own.end.next_multiple_of(Limits::WORD_BYTES))
            });
            entries.extend(memory.segment_ranges(bytes.start..end).map(|Range { start, end }| {
                json!({ "held": held, "operand": operand, "offset": start, "size": end - start })
            }));
        }
        for (memory, slot, _) in print::textures(kernel) {
            launch.parameters.place_texture(memory, origins[slot].unwrap_or_default());
            entries.push(json!({ "texture": given[slot].map(|(position, _)| position) }));
        }
        let uniform = wgsl::uniform(kernel, &launch.parameters);
        json!({ "kernel": launch.dispatch, "writable": writable, "grid": launch.grid, "uniform": uniform, "entries": entries })
    };
    Ok(launches.into_iter().map(described).collect())
}

/// Checks the textures against the plan's.
fn texture_origins(
    job: &Job,
    given: &Operands<(usize, &Given)>,
) -> Result<Operands<[u32; 2]>, Error> {
    let textures = given
        .filter_map(|_, (_, own)| matches!(own.part, Part::Level { .. }).then_some(own.resource));
    job.check_unaliased(&textures, |a, b| a == b)?;
    let mut origins = Operands::default();
    for slot in job.slots().filter(|slot| !slot.imaginary) {
        origins[slot] = job.about(slot, |operand| {
            match (job.texture(slot), given[slot].map(|(_, own)| &own.part)) {
                (Some((planned, _)), Some(&Part::Level { size, origin })) => {
                    planned.check_size(operand, size, origin).map(|()| origin)
                }
                (Some(_), None) if !job.is_unused(slot) => Err(Error::MissingOperand { operand }),
                _ => Ok(None),
            }
        })?;
    }
    Ok(origins)
}

/// Checks the sizes of the buffers, and returns the bytes of each that a run touches.
fn touched_ranges(
    compiled: &Compiled,
    job: &Job,
    given: &Operands<(usize, &Given)>,
) -> Result<Operands<(usize, Range<u64>)>, Error> {
    let ranges = given.filter_map(|_, (_, own)| match own.part {
        Part::Range { offset, size } => Some((own.resource, offset, size)),
        Part::Level { .. } => None,
    });
    job.check(&ranges.map(|&(_, _, bytes)| Capacity { bytes, element: None }))?;
    let (needed, available) =
        (compiled.scratch_bytes(job), ranges[Slot::SCRATCH].map_or(0, |(_, _, size)| size));
    if available < needed {
        return Err(Error::BufferTooShort { operand: "scratch", needed, available, unit: "bytes" });
    }
    Ok(ranges.filter_map(|slot, &(resource, offset, size)| {
        let Range { start, end } = match slot {
            Slot::SCRATCH => 0..needed,
            _ => {
                compiled.program.footprint(slot, job.lengths())?.touched(compiled.items(job), size)
            }
        };
        (start < end).then(|| (resource, offset + start..offset + end))
    }))
}
