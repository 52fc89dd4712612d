//! A transform between two fields.

use prismfft_plan::{Error, Result, Transform};

use crate::field_side::FieldSide;
use crate::route::distribution_of;
use crate::script_runner::ScriptRunner;
use crate::subarray::Holding;
use crate::task::Task;
use crate::transport::{agree, require_same};
use crate::{Brick, Field, LocalDevice, Outline, RankPlan, Transport, route};

const SIDES: [FieldSide; 2] = [FieldSide::Input, FieldSide::Output];

/// A transform of the global array, with the fields of its input and output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decomposition {
    /// It has no layouts of its own.
    pub transform: Transform,
    /// The input's field.
    pub input: Field,
    /// The output's field.
    pub output: Field,
    /// The size of a piece, if the caller chose one.
    pub piece_bytes: Option<usize>,
}

impl Decomposition {
    /// With pieces of the default size.
    pub fn new(transform: &Transform, input: Field, output: Field) -> Self {
        Self { transform: transform.clone(), input, output, piece_bytes: None }
    }

    /// With the last stop of the cheapest route as its output.
    pub fn transposed(transform: &Transform, input: Field) -> Result<Self> {
        let task = Task::on_bricks(transform)?;
        let holdings = FieldSide::Input.resolve(&task, &input)?;
        FieldSide::Input.check_partition(&task, &holdings)?;
        let stops = route::find(&task, distribution_of(&holdings), None);
        let bricks = stops[stops.len() - 1].results(&task).into_iter();
        let output = Field::new(bricks.map(|(place, bounds)| Brick::new(bounds.0, place)));
        Ok(Self::new(transform, input, output))
    }

    /// The inverse transform, from the output field to the input field.
    pub fn inverse(&self) -> Self {
        let (input, output) = (self.output.clone(), self.input.clone());
        Self { transform: self.transform.inverse(), input, output, ..*self }
    }

    /// What a plan would do. The fields must list the bricks of all ranks.
    pub fn outline(&self) -> Result<Outline> {
        let (task, mut fields) = self.resolve()?;
        fields.iter_mut().for_each(|field| field.sort_by_key(|holding| holding.place.rank));
        self.outline_of(task, fields)
    }

    /// Plans together with the other ranks. Either all get a plan, or all get the same error.
    pub fn plan<D: LocalDevice, T: Transport>(
        &self,
        mut transport: T,
        devices: &[D],
    ) -> Result<RankPlan<D, T>> {
        let (rank, ranks) = (transport.rank(), transport.ranks());
        let resolved = self.resolve().and_then(|(task, fields)| {
            check_places(&fields, rank, ranks, devices.len()).map(|()| (task, fields))
        });
        let (task, listed) = agree(&mut transport, resolved)?;
        let pieces = self.piece_bytes.map(|bytes| format!(", in pieces of {bytes} bytes"));
        require_same(&mut transport, &format!("{task}{}", pieces.unwrap_or_default()))?;

        let input = FieldSide::Input.gather(&task, &listed[0], &mut transport)?;
        let fields = [input, FieldSide::Output.gather(&task, &listed[1], &mut transport)?];
        let planned = self.outline_of(task, fields.clone()).and_then(|outline| {
            (0..2).try_for_each(|side| SIDES[side].check_known(&listed[side], &fields[side]))?;
            Ok((ScriptRunner::new(&outline, rank, devices, usize::MAX)?, outline))
        });
        let (runner, outline) = agree(&mut transport, planned)?;
        let own = fields.map(|all| all.into_iter().filter(|at| at.place.rank == rank).collect());
        Ok(RankPlan { outline, bricks: own, runner, transport })
    }

    fn resolve(&self) -> Result<(Task, [Vec<Holding>; 2])> {
        let task = Task::on_bricks(&self.transform)?;
        let input = FieldSide::Input.resolve(&task, &self.input)?;
        let output = FieldSide::Output.resolve(&task, &self.output)?;
        Ok((task, [input, output]))
    }

    /// For complete fields, in the order of the ranks.
    fn outline_of(&self, task: Task, [input, output]: [Vec<Holding>; 2]) -> Result<Outline> {
        FieldSide::Input.check_partition(&task, &input)?;
        FieldSide::Output.check_partition(&task, &output)?;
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
        for Holding { place, subarray } in holdings {
            let reason = if place.rank >= ranks {
                format!("it is on rank {}, and the number of ranks is {ranks}", place.rank)
            } else if place.rank == rank && place.device >= devices {
                format!("it is on device {}, and the number of devices is {devices}", place.device)
            } else {
                continue;
            };
            return Err(side.refuse(&subarray.bounds, reason));
        }
    }
    Ok(())
}
