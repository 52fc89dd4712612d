//! Plans with fields or a communicator.

use std::ffi::c_void;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use prismfft::distributed::{Brick, Decomposition, DistributedPlan, Field, Place};
use prismfft::{Device, Layout, Transform, hip};

use crate::array::Array;
use crate::communicator::{Ranks, agree};
use crate::description::Description;
use crate::info::Info;
use crate::library;
use crate::pointers::{list, null};
use crate::status::{Result, Status};

/// Executions take turns, since they share the plan's work buffers.
pub struct Distributed(Mutex<Parts>);

struct Parts {
    plan: DistributedPlan<Ranks>,
    /// A second connection to the ranks, for errors that are found before the plan is called.
    ranks: Ranks,
    decomposition: Decomposition,
}

impl Distributed {
    /// `transform` is a result so that one rank's bad arguments reach the others.
    pub unsafe fn new(description: &Description, transform: Result<Transform>) -> Result<Self> {
        let connect = || {
            // SAFETY: the caller's promise.
            unsafe { description.communicator.connect() }
        };
        let mut ranks = connect()?;
        let mut places = Places { rank: ranks.rank(), devices: Vec::new() };
        let decomposition =
            transform.and_then(|transform| places.decompose(description, &transform));
        let decomposition = agree(&mut ranks, decomposition)?;
        let plan = decomposition.plan_across(connect()?, &places.devices)?;
        Ok(Self(Mutex::new(Parts { plan, ranks, decomposition })))
    }

    /// Takes one pointer for each of this rank's bricks, and returns when the output is complete.
    pub unsafe fn execute(
        &self,
        inputs: *const *mut u8,
        outputs: *const *mut u8,
        info: &Info,
    ) -> Result<()> {
        let Parts { plan, ranks, decomposition } = &mut *self.lock();
        let pointers = |buffers: *const *mut u8, field: &Field, name| {
            // SAFETY: the caller's promise.
            let given = unsafe { list(buffers.cast::<*mut c_void>(), field.bricks().len()) };
            given.or(field.bricks().is_empty().then_some(&[][..])).ok_or_else(|| null(name))
        };
        let sources = pointers(inputs, decomposition.input(), "input");
        let operands = sources.and_then(|sources| match decomposition.transform().get_in_place() {
            _ if info.has_callbacks() => Err(Status::Failure.because("fields take no callbacks")),
            true => Ok((&[][..], sources)),
            false => Ok((sources, pointers(outputs, decomposition.output(), "output")?)),
        });
        let (sources, targets) = agree(ranks, operands)?;
        let sources: Vec<_> = sources.iter().map(|source| source.cast_const()).collect();
        // SAFETY: the caller's promise.
        Ok(unsafe { plan.run_hip(&sources, targets) }?)
    }

    fn lock(&self) -> MutexGuard<'_, Parts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Display for Distributed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lock().plan.fmt(f)
    }
}

/// The devices of this rank's bricks, in the order in which they turn up.
struct Places {
    rank: usize,
    devices: Vec<Device>,
}

impl Places {
    fn decompose(&mut self, description: &Description, whole: &Transform) -> Result<Decomposition> {
        let Description { input, output, .. } = description;
        let (mut input, mut output) = (self.field(input)?, self.field(output)?);
        let (kind, alone) = (whole.get_kind(), description.communicator.is_none());
        if whole.get_in_place() && kind.has_complex_input() == kind.has_complex_output() {
            (input, output) = (input.clone().or(output.clone()), output.or(input));
        }
        // A side with no field is one array on the current device. With a communicator, it means
        // that this rank has no bricks.
        let mut or_default = |field: Option<Field>, layout: &Layout, is_complex: bool| match field {
            None if alone => {
                let mut shape = whole.get_shape().to_vec();
                let is_real = kind.has_complex_input() != kind.has_complex_output();
                if let Some(last) = shape.last_mut().filter(|_| is_real && is_complex) {
                    *last = *last / 2 + 1;
                }
                let place = self.place(hip::current_device_name()?)?;
                let brick = Brick::new(shape.into_iter().map(|len| 0..len), place);
                Result::Ok(Field::new([brick.with_layout(layout.clone())]))
            }
            field => Ok(field.unwrap_or(Field::new([]))),
        };
        let input = or_default(input, whole.get_input_layout(), kind.has_complex_input())?;
        let output = or_default(output, whole.get_output_layout(), kind.has_complex_output())?;
        let transform =
            whole.clone().input_layout(Layout::packed()).output_layout(Layout::packed());
        Ok(Decomposition::new(&transform, input, output))
    }

    fn field(&mut self, array: &Array) -> Result<Option<Field>> {
        if array.planar {
            return Err(Status::InvalidArrayType.because("a distributed array cannot be planar"));
        }
        let Some(bricks) = &array.field else { return Ok(None) };
        if array.offset() > 0 {
            return Err(Status::InvalidOffset.because("a field takes no offset"));
        }
        let convert = |brick: &crate::field::Brick| {
            let place = self.place(hip::Runtime::Rocm.device_name(brick.device)?)?;
            let layout = Layout::strided(brick.strides.clone());
            Ok(Brick::new(brick.ranges.clone(), place).with_layout(layout))
        };
        Ok(Some(Field::new(bricks.iter().map(convert).collect::<Result<Vec<_>>>()?)))
    }

    fn place(&mut self, name: String) -> Result<Place> {
        let position =
            self.devices.iter().take_while(|device| device.info().name() != name).count();
        if position == self.devices.len() {
            self.devices.push(library::device(name)?);
        }
        Ok(Place::new(self.rank, position))
    }
}
