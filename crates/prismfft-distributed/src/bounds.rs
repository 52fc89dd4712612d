//! Boxes of an array's indices.

use std::fmt;
use std::iter::zip;
use std::ops::Range;

/// A half-open range of each axis.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Bounds(pub Vec<Range<usize>>);

impl Bounds {
    pub fn whole(shape: &[usize]) -> Self {
        Self(shape.iter().map(|&len| 0..len).collect())
    }

    pub fn shape(&self) -> Vec<usize> {
        self.0.iter().map(Range::len).collect()
    }

    pub fn len(&self, axis: usize) -> usize {
        self.0[axis].len()
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(Range::len).product()
    }

    pub fn with(&self, axis: usize, range: Range<usize>) -> Self {
        let mut bounds = self.clone();
        bounds.0[axis] = range;
        bounds
    }

    /// The number of elements that lie in both.
    pub fn overlap(&self, other: &Self) -> usize {
        self.common(other).map(|range| range.len()).product()
    }

    pub fn intersection(&self, other: &Self) -> Option<Self> {
        (self.overlap(other) > 0).then(|| Self(self.common(other).collect()))
    }

    fn common(&self, other: &Self) -> impl Iterator<Item = Range<usize>> {
        zip(&self.0, &other.0).map(|(a, b)| a.start.max(b.start)..a.end.min(b.end))
    }

    /// Cuts an axis into `parts` boxes whose lengths differ by at most 1. Some may be empty.
    pub fn slabs(&self, axis: usize, parts: usize) -> Vec<Self> {
        let (first, len) = (self.0[axis].start, self.len(axis));
        let start = |part: usize| first + len / parts * part + part.min(len % parts);
        (0..parts).map(|part| self.with(axis, start(part)..start(part + 1))).collect()
    }

    /// Cuts two axes into the squarest grid of `parts` boxes, with the fewer cuts on the first.
    pub fn pencils(&self, [first, second]: [usize; 2], parts: usize) -> Vec<Self> {
        let rows = (1..=parts.isqrt()).rfind(|&rows| parts.is_multiple_of(rows)).unwrap_or(1);
        self.slabs(first, rows).iter().flat_map(|row| row.slabs(second, parts / rows)).collect()
    }

    /// Cuts as few of `axes` as it can, in their order, into boxes of at most `most` elements.
    ///
    /// A box is larger only if cutting all of those axes leaves it so. None is empty.
    pub fn pieces(&self, axes: &[usize], most: usize) -> Vec<Self> {
        match axes {
            _ if self.count() == 0 => vec![],
            &[axis, ref others @ ..] if self.count() > most => {
                let (thickness, end) = (self.thickness(axis, most), self.0[axis].end);
                let slab = |start: usize| self.with(axis, start..end.min(start + thickness));
                let slabs = self.0[axis].clone().step_by(thickness).map(slab);
                slabs.flat_map(|slab| slab.pieces(others, most)).collect()
            }
            _ => vec![self.clone()],
        }
    }

    /// The number of its [`pieces`](Self::pieces), without making them.
    pub fn piece_count(&self, axes: &[usize], most: usize) -> usize {
        match axes {
            &[axis, ref others @ ..] if self.count() > most => {
                // Only slabs of thickness 1 are cut further, and those are all alike.
                let slabs = self.len(axis).div_ceil(self.thickness(axis, most));
                slabs * self.with(axis, 0..1).piece_count(others, most)
            }
            _ => self.count().min(1),
        }
    }

    /// Those of `axes` that its [`pieces`](Self::pieces) cut. It must not be empty.
    pub fn axes_cut(&self, axes: &[usize], most: usize) -> Vec<usize> {
        let mut count = self.count();
        let is_cut = |&axis: &usize| {
            let is_too_large = count > most;
            count /= self.len(axis);
            is_too_large
        };
        axes.iter().copied().take_while(is_cut).collect()
    }

    /// As many of its first elements as cutting `axes` can keep within `most`, and then the rest.
    pub fn split(&self, axes: &[usize], most: usize) -> [Vec<Self>; 2] {
        let (axis, others) = match axes {
            _ if self.count() <= most => return [vec![self.clone()], vec![]],
            [] => return [vec![], vec![self.clone()]],
            [axis, others @ ..] => (*axis, others),
        };
        let (Range { start, end }, layer) = (self.0[axis].clone(), self.count() / self.len(axis));
        let cut = start + most / layer;
        let [mut first, mut rest] = self.with(axis, cut..cut + 1).split(others, most % layer);
        first.insert(0, self.with(axis, start..cut));
        match first.len() {
            1 => rest = vec![self.with(axis, cut..end)],
            _ => rest.push(self.with(axis, cut + 1..end)),
        }
        [first, rest].map(|boxes| boxes.into_iter().filter(|each| each.count() > 0).collect())
    }

    /// The most layers along `axis` that fit in `most` elements, but at least one.
    fn thickness(&self, axis: usize, most: usize) -> usize {
        (most / (self.count() / self.len(axis))).max(1)
    }
}

impl fmt::Debug for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_are_counted_as_they_are_made() {
        for bounds in [Bounds(vec![2..7, 0..3, 1..5]), Bounds(vec![0..4, 2..2, 0..3])] {
            for (axes, most) in (0..70).flat_map(|most| [(&[0, 1][..], most), (&[2], most)]) {
                assert_eq!(bounds.piece_count(axes, most), bounds.pieces(axes, most).len());
            }
        }
    }

    #[test]
    fn a_split_keeps_whole_lines_and_loses_none() {
        let bounds = Bounds(vec![2..7, 0..3, 1..5]);
        for most in 0..70 {
            let [first, rest] = bounds.split(&[1, 0], most);
            let count = |boxes: &[Bounds]| boxes.iter().map(Bounds::count).sum::<usize>();
            assert_eq!([count(&first), count(&rest)], [most.min(60) / 4 * 4, 60 - count(&first)]);
            assert!(first.iter().all(|a| rest.iter().all(|b| a.overlap(b) == 0)));
        }
    }
}
