//! A transform between two fields.

use prismfft_plan::{Error, Result, Transform};

use super::cover::Side;
use super::homes::spread_of;
use super::pipeline::Pipeline;
use super::task::Task;
use super::transport::{agree, require_same};
use super::view::Holding;
use super::{Brick, DistributedPlan, Field, OneProcess, Outline, Transport, route};
use crate::Device;

const SIDES: [Side; 2] = [Side::Input, Side::Output];

/// A [`Transform`] of the global array, with the fields of its input and output.
///
/// The bricks have the layouts, so the transform must have none of its own. If it is
/// [in place](Transform::in_place), a rank's first input and output bricks share a buffer, and so do
/// its second ones; their boxes and layouts may differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Decomposition {
    transform: Transform,
    input: Field,
    output: Field,
    piece_bytes: Option<usize>,
}

impl Decomposition {
    /// A transform from one field to any other.
    pub fn new(transform: &Transform, input: Field, output: Field) -> Self {
        Self { transform: transform.clone(), input, output, piece_bytes: None }
    }

    /// A transform that leaves its result where the last axis was transformed, to save an exchange.
    ///
    /// The [output](Self::output) has one packed brick for each of the input's, on the same place.
    /// Only the boxes change, such as from slabs of x to slabs of y: the axes keep their order.
    pub fn transposed(transform: &Transform, input: Field) -> Result<Self> {
        let task = Task::on_bricks(transform)?;
        let holdings = Side::Input.resolve(&task, &input)?;
        Side::Input.check_cover(&task, &holdings)?;
        let stops = route::find(&task, spread_of(&holdings), None);
        let bricks = stops[stops.len() - 1].results(&task).into_iter();
        let output = Field::new(bricks.map(|(place, bounds)| Brick::new(bounds.0, place)));
        Ok(Self::new(transform, input, output))
    }

    /// Sets the size of the pieces in which a device transforms and exchanges its data.
    ///
    /// The default is a sixteenth of a brick, within 256 KiB and 64 MiB. A piece holds whole lines
    /// or planes, and so may be larger.
    pub fn piece_bytes(self, bytes: usize) -> Self {
        Self { piece_bytes: Some(bytes), ..self }
    }

    /// The [inverse](Transform::inverse) transform, from the output field to the input field.
    pub fn inverse(&self) -> Self {
        let (input, output) = (self.output.clone(), self.input.clone());
        Self { transform: self.transform.inverse(), input, output, ..*self }
    }

    /// The transform of the global array.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// The input's field.
    pub fn input(&self) -> &Field {
        &self.input
    }

    /// The output's field.
    pub fn output(&self) -> &Field {
        &self.output
    }

    /// What a plan would do. The fields must list the bricks of all ranks.
    pub fn outline(&self) -> Result<Outline> {
        let (task, mut fields) = self.resolve()?;
        fields.iter_mut().for_each(|field| field.sort_by_key(|holding| holding.place.rank));
        self.outline_of(task, fields)
    }

    /// Plans on the devices of this process, and allocates the memory that runs will need.
    pub fn plan(&self, devices: &[Device]) -> Result<DistributedPlan> {
        self.plan_across(OneProcess, devices)
    }

    /// Plans together with the other ranks, which all call this. `devices` are this rank's own.
    ///
    /// A rank's fields may list the bricks of all ranks or only its own. Either every rank gets a
    /// plan, or every rank gets the same error.
    pub fn plan_across<T: Transport>(
        &self,
        mut transport: T,
        devices: &[Device],
    ) -> Result<DistributedPlan<T>> {
        let (rank, ranks) = (transport.rank(), transport.ranks());
        let resolved = self.resolve().and_then(|(task, fields)| {
            check_places(&fields, rank, ranks, devices.len()).map(|()| (task, fields))
        });
        let (task, listed) = agree(&mut transport, resolved)?;
        let pieces = self.piece_bytes.map(|bytes| format!(", in pieces of {bytes} bytes"));
        require_same(&mut transport, &format!("{task}{}", pieces.unwrap_or_default()))?;

        let input = Side::Input.gather(&task, &listed[0], &mut transport)?;
        let fields = [input, Side::Output.gather(&task, &listed[1], &mut transport)?];
        let planned = self.outline_of(task, fields.clone()).and_then(|outline| {
            (0..2).try_for_each(|side| SIDES[side].check_known(&listed[side], &fields[side]))?;
            Ok((Pipeline::new(&outline, rank, devices, usize::MAX)?, outline))
        });
        let (pipeline, outline) = agree(&mut transport, planned)?;
        let own = fields.map(|all| all.into_iter().filter(|at| at.place.rank == rank).collect());
        Ok(DistributedPlan { outline, bricks: own, pipeline, transport })
    }

    fn resolve(&self) -> Result<(Task, [Vec<Holding>; 2])> {
        let task = Task::on_bricks(&self.transform)?;
        let input = Side::Input.resolve(&task, &self.input)?;
        let output = Side::Output.resolve(&task, &self.output)?;
        Ok((task, [input, output]))
    }

    /// For complete fields, in the order of the ranks.
    fn outline_of(&self, task: Task, [input, output]: [Vec<Holding>; 2]) -> Result<Outline> {
        Side::Input.check_cover(&task, &input)?;
        Side::Output.check_cover(&task, &output)?;
        let place = |holding: &Holding| holding.place;
        if task.problem.in_place && !input.iter().map(place).eq(output.iter().map(place)) {
            let reason = "the input and output bricks do not pair up on the same devices";
            return Err(Error::InPlaceLayout { reason });
        }
        Outline::of_fields(task, input, output, self.piece_bytes)
    }
}

fn check_places(
    fields: &[Vec<Holding>; 2],
    rank: usize,
    ranks: usize,
    devices: usize,
) -> Result<()> {
    for (side, holdings) in SIDES.iter().zip(fields) {
        for Holding { place, view } in holdings {
            let reason = if place.rank >= ranks {
                format!("it is on rank {}, and the number of ranks is {ranks}", place.rank)
            } else if place.rank == rank && place.device >= devices {
                format!("it is on device {}, and the number of devices is {devices}", place.device)
            } else {
                continue;
            };
            return Err(side.refuse(&view.bounds, reason));
        }
    }
    Ok(())
}
