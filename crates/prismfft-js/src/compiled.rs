//! A job with its kernels, and what the host must put on the device for them.

use prismfft_kernel::ir::{Scalar, Space};
use prismfft_kernel::print::{self, wgsl};
use prismfft_kernel::{Program, factor_bytes, program, table_bytes};
use prismfft_plan::{Error, Job, Role, Slot, Table, Target};
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::failure::{Failure, parsed};
use crate::words::lookup;

/// The transform that computes a table takes up to four times this much, of the 4 GiB that
/// WebAssembly can address.
const MOST_TABLE_BYTES: u128 = 512 << 20;

/// The part of a plan that needs no device.
#[wasm_bindgen]
pub struct Compiled {
    job: Job,
    pub(crate) program: Program,
    pub(crate) held: Vec<Held>,
}

/// The contents of a buffer that the plan holds.
#[derive(PartialEq)]
pub enum Held {
    Tables(Vec<Table>, Scalar),
    Constant(usize),
}

/// What a run may change without compiling anything.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    parameters: Vec<(String, f64)>,
    lengths: Vec<(String, usize)>,
    batch: Option<usize>,
}

#[wasm_bindgen]
impl Compiled {
    /// The number of its kernels, and of the buffers that it holds.
    pub fn counts(&self) -> Vec<usize> {
        vec![self.program.dispatches.len(), self.held.len()]
    }

    /// The contents of one of those buffers.
    pub fn held(&self, number: usize) -> Vec<u8> {
        match &self.held[number] {
            Held::Tables(tables, scalar) => table_bytes(tables, *scalar),
            Held::Constant(number) => {
                factor_bytes(&self.program.constants[*number], self.program.precision)
            }
        }
    }

    /// A kernel's name, text and bind group layout. The memories in `writable` are declared so,
    /// although it only reads them, because they share a buffer with one that it writes.
    pub fn kernel(&self, number: usize, writable: &[usize]) -> String {
        let kernel = &self.program.dispatches[number].kernel.with_writable(writable);
        let storage = print::bindings(kernel).into_iter().map(|binding| {
            match kernel.memories[binding.memory].writable {
                true => "storage",
                false => "read-only-storage",
            }
        });
        let buffers = ["uniform"]
            .into_iter()
            .chain(storage)
            .map(|kind| json!({ "buffer": { "type": kind } }));
        let textures = print::textures(kernel).map(|(_, slot, texture)| {
            let dimension = if texture.layered { "2d-array" } else { "2d" };
            match slot.role {
                Role::Input => json!({ "texture": { "sampleType": "unfilterable-float", "viewDimension": dimension } }),
                _ => json!({ "storageTexture": { "format": texture.format.to_string(), "viewDimension": dimension } }),
            }
        });
        let (code, entries) =
            (wgsl::source(kernel, Default::default()), Value::from_iter(buffers.chain(textures)));
        json!({ "name": kernel.name, "code": code, "entries": entries }).to_string()
    }

    /// Its title, passes, operands and scratch under some settings.
    pub fn describe(&self, settings: &str) -> Result<String, Failure> {
        let job = &self.job_with(settings)?;
        let operands = |role| {
            let slots = named_slots(job).filter(move |(_, slot)| slot.role == role);
            Value::from_iter(slots.map(|(name, slot)| {
                let array = job.operand(slot).expect("it has a slot").array;
                let (number, complex) = (array.number.to_string(), array.element_type().complex);
                let texture = job.texture(slot).map(|(texture, layers)| {
                    json!({ "format": texture.format.to_string(), "layered": texture.layered, "layers": layers })
                });
                json!([name, { "shape": array.shape, "type": number, "complex": complex, "bytes": job.bytes(slot), "texture": texture }])
            }))
        };
        let described = json!({
            "title": job.to_string(),
            "passes": Value::from_iter(self.program.passes()),
            "inputs": operands(Role::Input),
            "outputs": operands(Role::Output),
            "inPlace": job.graph().in_place,
            "scratchBytes": self.scratch_bytes(job),
        });
        Ok(described.to_string())
    }
}

impl Compiled {
    pub fn new(job: Job, target: &Target) -> Result<Self, Failure> {
        let program = program(job.graph(), target, job.choices())?;
        let mut held = Vec::new();
        for memory in program.dispatches.iter().flat_map(|dispatch| &dispatch.kernel.memories) {
            held.extend(Held::of(&memory.space, memory.scalar).filter(|own| !held.contains(own)));
            let bytes = memory.table_bytes().unwrap_or(0);
            Error::check_limit(
                "bytes in a buffer",
                bytes.into(),
                target.limits.buffer_bytes.into(),
            )?;
        }
        let tables = held
            .iter()
            .flat_map(|own| if let Held::Tables(tables, _) = own { &tables[..] } else { &[] });
        let largest = tables.map(Table::host_bytes).max().unwrap_or(0);
        Error::check_limit("bytes to compute a table in", largest.into(), MOST_TABLE_BYTES)?;
        Ok(Self { job, program, held })
    }

    pub fn job_with(&self, settings: &str) -> Result<Job, Failure> {
        let (Settings { parameters, lengths, batch }, mut job) =
            (parsed(settings)?, self.job.clone());
        for (name, value) in parameters {
            job.set_parameter(&name, value)?;
        }
        for (name, value) in lengths {
            job = job.with_length(&name, value)?;
        }
        if let Some(batch) = batch {
            job = job.with_batch(batch)?;
        }
        Ok(job)
    }

    pub fn items(&self, job: &Job) -> u64 {
        job.items(self.program.items, self.program.items_per_batch_index)
    }

    pub fn scratch_bytes(&self, job: &Job) -> u64 {
        self.program.scratch_bytes(self.items(job), u64::MAX, job.lengths())
    }
}

impl Held {
    pub fn of(space: &Space, scalar: Scalar) -> Option<Self> {
        match space {
            Space::Tables(tables) => Some(Self::Tables(tables.clone(), scalar)),
            Space::Slot(slot) if slot.role == Role::Constant => Some(Self::Constant(slot.number)),
            _ => None,
        }
    }
}

/// The inputs and outputs, by the names that the host has for them.
pub fn named_slots(job: &Job) -> impl Iterator<Item = (&str, Slot)> {
    job.graph().operands().map(|(slot, operand)| {
        let unnamed = match slot {
            Slot::INPUT => "input",
            Job::SPECTRUM => "spectrum",
            _ => "output",
        };
        (operand.name.as_deref().unwrap_or(unnamed), slot)
    })
}

/// The slot of an operand, or that of the scratch for no name.
pub fn slot(job: &Job, name: Option<&str>) -> Result<Slot, Failure> {
    name.map_or(Ok(Slot::SCRATCH), |name| lookup("operand", name, named_slots(job)))
}
