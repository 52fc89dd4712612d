//! A layout with every default filled in.

use std::cmp::Reverse;

use crate::{ElementType, Error, Layout, Number, Result, Slot};

/// The most axes that an array may have, as in NumPy.
pub const MAX_RANK: usize = 64;

/// The most elements that an array may hold or span. It keeps all later arithmetic in range.
pub const MAX_ELEMENTS: usize = 1 << if usize::BITS == 64 { 44 } else { 28 };

/// How an array's numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// One real number an element.
    Real,
    /// A real part followed by an imaginary part.
    Interleaved,
    /// Real parts in one buffer and imaginary parts in another.
    Planar,
}

/// A strided array in a buffer. Offsets and strides count elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// The stride of each axis; 0 where the length is 0 or 1.
    pub strides: Vec<usize>,
    /// Where the first element lies.
    pub offset: usize,
    /// What an element is.
    pub format: Format,
    /// How its numbers are stored.
    pub number: Number,
}

impl Array {
    /// Applies a layout to a shape. Packed layouts leave room for `padded_shape`.
    pub(crate) fn resolve(
        layout: &Layout,
        shape: &[usize],
        padded_shape: &[usize],
        complex: bool,
        number: Number,
    ) -> Result<Self> {
        let format = match (complex, layout.get_planar()) {
            (true, false) => Format::Interleaved,
            (true, true) => Format::Planar,
            (false, false) => Format::Real,
            (false, true) => return Err(Error::PlanarReal),
        };
        let rank = shape.len();
        let mut strides = match layout.get_strides() {
            Some(strides) if strides.len() == rank => strides.to_vec(),
            Some(strides) => return Err(Error::StrideCount { strides: strides.len(), rank }),
            None if layout.get_transposed() => packed_strides(padded_shape, 0..rank),
            None => packed_strides(padded_shape, (0..rank).rev()),
        };
        let mut span = layout.get_offset() as u128 + 1;
        for (stride, &len) in strides.iter_mut().zip(shape) {
            if len <= 1 {
                *stride = 0;
            }
            span += len.saturating_sub(1) as u128 * *stride as u128;
        }
        Error::check_limit("elements spanned by a layout", span, MAX_ELEMENTS as u128)?;
        let (shape, offset) = (shape.to_vec(), layout.get_offset());
        Ok(Self { shape, strides, offset, format, number })
    }

    /// A row-major array with no gaps.
    pub fn packed(shape: &[usize], complex: bool, number: Number) -> Self {
        let format = if complex { Format::Interleaved } else { Format::Real };
        let strides = packed_strides(shape, (0..shape.len()).rev());
        Self { shape: shape.to_vec(), strides, offset: 0, format, number }
    }

    /// Whether it is row-major with no gaps, wherever it starts.
    pub fn is_packed(&self) -> bool {
        let inner = |axis: usize| self.shape[axis + 1..].iter().product::<usize>();
        (0..self.shape.len()).all(|axis| self.shape[axis] <= 1 || self.strides[axis] == inner(axis))
    }

    /// The type of the elements in each of its planes.
    pub fn element_type(&self) -> ElementType {
        ElementType { number: self.number, complex: self.format == Format::Interleaved }
    }

    /// Its one or two planes, given the first.
    pub fn planes(&self, first: Slot) -> impl Iterator<Item = Slot> + use<> {
        [first, first.imaginary()].into_iter().take(1 + usize::from(self.format == Format::Planar))
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The elements that a buffer must hold, offset and gaps included.
    pub fn buffer_len(&self) -> usize {
        self.buffer_len_with(self.shape.iter().copied())
    }

    /// The same, if its axes had these lengths.
    pub(crate) fn buffer_len_with(&self, shape: impl Iterator<Item = usize> + Clone) -> usize {
        if shape.clone().any(|len| len == 0) {
            0
        } else {
            self.offset + span(shape.zip(&self.strides))
        }
    }

    /// The elements from the first to the last, counting only the axes from `first_axis` on.
    pub fn span_from(&self, first_axis: usize) -> usize {
        span(self.shape.iter().copied().zip(&self.strides).skip(first_axis))
    }

    /// The bytes of one element in one buffer.
    pub fn element_bytes(&self) -> usize {
        self.element_type().bytes()
    }

    /// The position of every element, in row-major order.
    pub fn positions(&self) -> impl Iterator<Item = usize> + '_ {
        let mut coordinates = vec![0; self.shape.len()];
        let mut next = self.offset;
        (0..self.count()).map(move |_| {
            let position = next;
            for axis in (0..coordinates.len()).rev() {
                coordinates[axis] += 1;
                next += self.strides[axis];
                if coordinates[axis] < self.shape[axis] {
                    break;
                }
                next -= coordinates[axis] * self.strides[axis];
                coordinates[axis] = 0;
            }
            position
        })
    }

    /// Fails if two elements share a position.
    pub(crate) fn check_disjoint(&self) -> Result<()> {
        let mut axes: Vec<(i64, i64)> = (self.shape.iter().zip(&self.strides))
            .filter(|&(&len, _)| len > 1)
            .map(|(&len, &stride)| (len as i64 - 1, stride as i64))
            .collect();
        axes.sort_by_key(|&(_, stride)| Reverse(stride));
        let broadcast = axes.last().is_some_and(|&(_, stride)| stride == 0);
        let mut steps = 0;
        if self.count() > 0 && (broadcast || returns_to_start(&axes, 0, false, &mut steps)?) {
            let (shape, strides) = (self.shape.clone(), self.strides.clone());
            return Err(Error::OverlappingOutput { shape, strides });
        }
        Ok(())
    }
}

/// The elements from the first to the last, given the length and the stride of each axis.
fn span<'a>(axes: impl Iterator<Item = (usize, &'a usize)>) -> usize {
    1 + axes.map(|(len, stride)| len.saturating_sub(1) * stride).sum::<usize>()
}

/// Fails if a shape has too many axes or elements.
pub(crate) fn check_shape(shape: &[usize]) -> Result<()> {
    Error::check_limit("rank", shape.len() as u128, MAX_RANK as u128)?;
    let elements = shape.iter().fold(1u128, |n, &len| n.saturating_mul(len.max(1) as u128));
    Error::check_limit("elements in an array", elements, MAX_ELEMENTS as u128)
}

/// The listed axes, or all, counted from the start. Each must have at least `minimum` points.
pub(crate) fn resolve_axes(
    listed: Option<&[isize]>,
    shape: &[usize],
    minimum: usize,
) -> Result<Vec<usize>> {
    let rank = shape.len();
    let all: Vec<isize> = (0..rank as isize).collect();
    let mut axes = Vec::new();
    for &given in listed.unwrap_or(&all) {
        if !(-(rank as isize)..rank as isize).contains(&given) {
            return Err(Error::AxisOutOfRange { axis: given, rank });
        }
        let axis = given.rem_euclid(rank as isize) as usize;
        if axes.contains(&axis) {
            return Err(Error::RepeatedAxis { axis });
        }
        if shape[axis] < minimum {
            return Err(Error::AxisTooShort { axis, len: shape[axis], minimum });
        }
        axes.push(axis);
    }
    Ok(axes)
}

/// Strides with no gaps, for axes listed from the contiguous one outwards.
pub(crate) fn packed_strides(
    shape: &[usize],
    fastest_first: impl IntoIterator<Item = usize>,
) -> Vec<usize> {
    let mut strides = vec![0; shape.len()];
    let mut stride = 1;
    for axis in fastest_first {
        strides[axis] = stride;
        stride *= shape[axis].max(1);
    }
    strides
}

/// The room for a row of our own. Long ones are padded so that each starts on a sector of memory:
/// storing part of a sector makes the cache read the rest of it first.
pub(crate) fn aligned_row(points: usize) -> usize {
    // From here on, padding adds less than an eighth.
    const PADDED_FROM_POINTS: usize = 64;
    // A sector holds this many f32 numbers.
    const ALIGNED_POINTS: usize = 8;
    if points >= PADDED_FROM_POINTS { points.next_multiple_of(ALIGNED_POINTS) } else { points }
}

/// The most steps of the search below. Nested strides take one for each axis, and only contrived
/// interleavings come near this.
const MAX_OVERLAP_STEPS: u128 = 1 << 22;

/// Whether moves along `axes`, each `(most steps, stride)`, can cancel `distance` with at least one
/// move made in all: that is, whether two elements coincide.
fn returns_to_start(
    axes: &[(i64, i64)],
    distance: i64,
    moved: bool,
    steps: &mut u128,
) -> Result<bool> {
    *steps += 1;
    Error::check_limit("steps to prove that outputs do not overlap", *steps, MAX_OVERLAP_STEPS)?;
    let Some((&(most, stride), finer)) = axes.split_first() else {
        return Ok(moved && distance == 0);
    };
    let reach: i64 = finer.iter().map(|(most, stride)| most * stride).sum();
    let lowest = -((reach + distance).div_euclid(stride).min(most));
    let highest = (reach - distance).div_euclid(stride).min(most);
    // The first move may be taken as positive, since the mirror image of a solution is one too.
    for count in if moved { lowest } else { 0 }..=highest {
        if returns_to_start(finer, distance + count * stride, moved || count != 0, steps)? {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn overlap_check_agrees_with_listing_every_position() {
        let shape = [3, 2, 4];
        for code in 0..12 * 12 * 12 {
            let layout = Layout::strided([code % 12, code / 12 % 12, code / 144]);
            let array = Array::resolve(&layout, &shape, &shape, true, Number::F32).unwrap();
            let distinct = array.positions().collect::<HashSet<_>>().len() == array.count();
            assert_eq!(array.check_disjoint().is_ok(), distinct, "{layout:?}");
        }
    }
}
