//! Runs a problem on the host.

use std::fmt;
use std::sync::OnceLock;

use num_complex::Complex;
use prismfft_plan::{Array, Precision, Problem};

use crate::items::Items;
use crate::rows::Arithmetic;
use crate::storage;

/// Short transforms are done together, in groups of about this many points: enough to pay for a
/// step's scratch, few enough to stay in the cache.
const GROUP_POINTS: usize = 1 << 13;

/// A transform on the host. Its tables are made by the first run, so that planning costs nothing
/// even for a length that no memory could hold.
pub struct Plan {
    problem: Problem,
    single: OnceLock<Items<f32>>,
    double: OnceLock<Items<f64>>,
}

impl Plan {
    /// Plans a problem.
    pub fn new(problem: &Problem) -> Self {
        Self { problem: problem.clone(), single: OnceLock::new(), double: OnceLock::new() }
    }

    /// Transforms whole buffers, given as one plane each or two if planar. In place, `input` is
    /// ignored. With `batch`, only that many indices of [`Problem::batch`] are transformed.
    ///
    /// # Panics
    /// If a plane is missing or too short: the caller checks that, as it does for every backend.
    pub fn run(&self, input: &[&[u8]], output: &mut [&mut [u8]], batch: Option<usize>) {
        match self.problem.precision() {
            Precision::F64 => self.run_in(&self.double, input, output, batch),
            _ => self.run_in(&self.single, input, output, batch),
        }
    }

    fn run_in<T: Arithmetic>(
        &self,
        items: &OnceLock<Items<T>>,
        input: &[&[u8]],
        output: &mut [&mut [u8]],
        batch: Option<usize>,
    ) {
        let problem = &self.problem;
        let [from, to] = [&problem.input, &problem.output].map(|array| self.by_item(array, batch));
        let (mut sources, mut destinations) = (from.positions(), to.positions());
        let points: usize = problem.axes.iter().map(|&axis| problem.input.shape[axis]).product();
        let group_points = GROUP_POINTS.next_multiple_of(points);
        let mut group = Vec::new();
        for start in (0..from.count()).step_by(group_points) {
            group.resize(group_points.min(from.count() - start), Complex::from(T::zero()));
            if problem.in_place {
                let planes: Vec<&[u8]> = output.iter().map(|plane| &**plane).collect();
                storage::read(&from, &mut sources, &planes, &mut group);
            } else {
                storage::read(&from, &mut sources, input, &mut group);
            }
            items.get_or_init(|| Items::new(problem)).transform(&mut group);
            storage::write(&to, &mut destinations, &group, problem.scale, output);
        }
    }

    /// The same array with its transformed axes last, so that its elements come item by item.
    fn by_item(&self, array: &Array, batch: Option<usize>) -> Array {
        let axes = &self.problem.axes;
        let others = (0..array.shape.len()).filter(|axis| !axes.contains(axis));
        let order = others.chain(axes.iter().copied());
        let (mut shape, strides): (Vec<_>, _) =
            order.map(|axis| (array.shape[axis], array.strides[axis])).unzip();
        if let (Some(planned), Some(wanted)) = (self.problem.batch(), batch) {
            shape[0] = planned.min(wanted);
        }
        Array { shape, strides, ..*array }
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("problem", &self.problem).finish_non_exhaustive()
    }
}
