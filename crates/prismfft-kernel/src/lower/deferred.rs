//! Operations on a tile whose code cannot be emitted yet.
//!
//! Which thread loads a point, or reads it from an exchange, is decided by the next step that needs
//! particular points together, such as a stage of butterflies. Pointwise operations and
//! permutations before that step are only recorded. They are then done on just the points that it
//! asks for, which is why Rader's permutation or Bluestein's padding costs no exchange of its own.

use std::mem;

use super::coords::{Point, Request, TileCoords};
use super::exchange::Exchanger;
use crate::build::Complex;

type PointFunction<'b> = Box<dyn Fn(&TileCoords<'b>) -> Complex<'b> + 'b>;
type Compute<'b> = Box<dyn FnOnce(&[TileCoords<'b>], Vec<Complex<'b>>) -> Vec<Complex<'b>> + 'b>;

/// Where the points are before the first operation.
pub enum PointSource<'b> {
    /// In global memory, from which this function loads one.
    Global(PointFunction<'b>),
    /// Nowhere: this function computes one from its place.
    Computed(PointFunction<'b>),
    /// In the registers of whichever threads computed them.
    Threads(Exchanger<'b>, Vec<Point<'b>>),
}

/// A recorded operation, in the two halves that come before and after its inputs are fetched.
pub struct Operation<'b> {
    /// From the results that are asked for to the inputs that those need.
    pub inputs: Box<dyn FnOnce(&Request<'b>) -> Request<'b> + 'b>,
    /// From the places of those results and the values of those inputs to the results.
    pub compute: Compute<'b>,
}

/// A source, and the operations that have been recorded since.
pub struct Deferred<'b> {
    pub source: PointSource<'b>,
    pub operations: Vec<Operation<'b>>,
}

impl<'b> Deferred<'b> {
    pub fn new(source: PointSource<'b>) -> Self {
        Self { source, operations: Vec::new() }
    }

    /// Emits the code for the requested points. This is the only place where recorded code runs.
    pub fn emit(self, mut request: Request<'b>) -> Vec<Complex<'b>> {
        // From the last operation back to the first: the indices of what each needs.
        let mut stack = Vec::new();
        for Operation { inputs, compute } in self.operations.into_iter().rev() {
            let needed = inputs(&request);
            stack.push((compute, mem::replace(&mut request, needed).places));
        }
        // The loads, or the exchange.
        let fetched = match self.source {
            PointSource::Global(point) | PointSource::Computed(point) => {
                request.places.iter().map(point).collect()
            }
            PointSource::Threads(exchanger, held) => exchanger.redistribute(&held, &request),
        };
        // From the first operation to the last: the arithmetic.
        stack.into_iter().rfold(fetched, |values, (compute, places)| compute(&places, values))
    }
}
