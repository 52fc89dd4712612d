//! Boxes of the global array, as they lie in memory.

use std::iter::zip;

use prismfft_plan::Array;

use crate::Place;
use crate::bounds::Bounds;

/// A buffer of a device or, when streaming, an array of the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BufferId {
    /// One of a rank's input buffers.
    Input(usize),
    /// One of its output buffers. In place, these hold the input too.
    Output(usize),
    /// The part of the array that does not fit the output's buffers between steps.
    Work,
    /// Results that wait for their place.
    Stash,
    /// The results of the latest piece.
    Results,
    /// The latest upload.
    Received,
}

/// A box and the position of its elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Subarray {
    pub bounds: Bounds,
    pub buffer: BufferId,
    /// The byte at which the first element starts.
    pub start: usize,
    /// In elements.
    pub strides: Vec<usize>,
    pub element_bytes: usize,
}

/// A subarray and its device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Holding {
    pub place: Place,
    pub subarray: Subarray,
}

/// A copy of the same box from one memory to another.
pub(crate) struct Transfer {
    pub from: Subarray,
    pub to: Subarray,
}

impl Subarray {
    pub fn of_array(bounds: Bounds, buffer: BufferId, array: &Array) -> Self {
        let element_bytes = array.element_bytes();
        let (start, strides) = (array.offset * element_bytes, array.strides.clone());
        Self { bounds, buffer, start, strides, element_bytes }
    }

    /// A box with no gaps. `order` lists its axes, the outermost first.
    pub fn packed(
        bounds: Bounds,
        order: &[usize],
        (buffer, start): (BufferId, usize),
        element_bytes: usize,
    ) -> Self {
        let (mut strides, mut stride) = (vec![0; order.len()], 1);
        for &axis in order.iter().rev() {
            strides[axis] = stride;
            stride *= bounds.len(axis);
        }
        Self { bounds, buffer, start, strides, element_bytes }
    }

    /// The same elements, somewhere else and with no gaps.
    pub fn packed_at(&self, order: &[usize], at: (BufferId, usize)) -> Self {
        Self::packed(self.bounds.clone(), order, at, self.element_bytes)
    }

    /// A box inside this one.
    pub fn part(&self, bounds: Bounds) -> Self {
        let distances = zip(&bounds.0, &self.bounds.0).map(|(part, all)| part.start - all.start);
        let skipped: usize = zip(distances, &self.strides).map(|(n, stride)| n * stride).sum();
        Self { bounds, start: self.start + skipped * self.element_bytes, ..self.clone() }
    }

    /// The axes by their strides, the outermost first.
    pub fn order(&self) -> Vec<usize> {
        let mut axes: Vec<usize> = (0..self.strides.len()).collect();
        axes.sort_by_key(|&axis| std::cmp::Reverse(self.strides[axis]));
        axes
    }

    /// The size of the elements, gaps apart.
    pub fn bytes(&self) -> usize {
        self.bounds.count() * self.element_bytes
    }

    /// The size that the buffer must have.
    pub fn end(&self) -> usize {
        if self.bounds.count() == 0 {
            return 0;
        }
        let reach =
            zip(&self.bounds.0, &self.strides).map(|(all, stride)| (all.len() - 1) * stride);
        self.start + (1 + reach.sum::<usize>()) * self.element_bytes
    }

    pub fn has_gaps(&self) -> bool {
        self.end() > self.start + self.bytes()
    }

    /// Whether two subarrays on one device lie in overlapping stretches of memory.
    pub fn may_share(&self, other: &Self) -> bool {
        self.buffer == other.buffer && self.start < other.end() && other.start < self.end()
    }

    /// The distance in elements to a later subarray, if that has the same buffer, shape and strides.
    fn distance_to(&self, next: &Self) -> Option<usize> {
        let form =
            |subarray: &Self| (subarray.buffer, subarray.strides.clone(), subarray.bounds.shape());
        let bytes = next.start.checked_sub(self.start).filter(|_| form(self) == form(next))?;
        Some(bytes / self.element_bytes)
    }

    /// `count` subarrays like this one, along a new axis.
    fn repeated(&self, count: usize, distance: usize) -> Self {
        let mut subarray = self.clone();
        subarray.bounds.0.push(0..count);
        subarray.strides.push(distance);
        subarray
    }
}

impl Transfer {
    /// The part of it that lies in a box, if any.
    pub fn within(&self, bounds: &Bounds) -> Option<Self> {
        let common = self.to.bounds.intersection(bounds)?;
        Some(Self { from: self.from.part(common.clone()), to: self.to.part(common) })
    }
}

/// Joins transfers that repeat at even distances, so that a thousand messages need few kernels.
pub(crate) fn join_transfers(mut transfers: &[Transfer]) -> Vec<Transfer> {
    let distances = |pair: &[Transfer]| {
        Some([pair[0].from.distance_to(&pair[1].from)?, pair[0].to.distance_to(&pair[1].to)?])
    };
    let mut joined = Vec::new();
    while let Some(Transfer { from, to }) = transfers.first() {
        let spacings = || transfers.windows(2).map_while(distances);
        let spacing = spacings().next().unwrap_or_default();
        let count = 1 + spacings().take_while(|&next| next == spacing).count();
        joined.push(Transfer {
            from: from.repeated(count, spacing[0]),
            to: to.repeated(count, spacing[1]),
        });
        transfers = &transfers[count..];
    }
    joined
}
