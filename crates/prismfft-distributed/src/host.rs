//! Copies pieces out of host arrays and back, in runs that are as long as their strides allow.

use prismfft_exec::{PARALLEL_COPY_BYTES, copy_bytes, for_each_in_parallel};

use crate::subarray::{BufferId, Subarray};

/// The arrays of a streamed run.
#[derive(Default)]
pub(crate) struct HostArrays<'a> {
    pub input: &'a [u8],
    pub output: &'a mut [u8],
    pub work: &'a mut [u8],
}

impl HostArrays<'_> {
    pub fn gather(&self, strided: &Subarray, packed: &Subarray, to: &mut [u8]) {
        let array = match strided.buffer {
            BufferId::Input(_) => self.input,
            BufferId::Output(_) => &*self.output,
            _ => &*self.work,
        };
        copy_subarray((strided, &array[strided.start..]), (packed, to));
    }

    pub fn scatter(&mut self, from: &[u8], packed: &Subarray, strided: &Subarray) {
        let array = match strided.buffer {
            BufferId::Output(_) => &mut *self.output,
            _ => &mut *self.work,
        };
        copy_subarray((packed, from), (strided, &mut array[strided.start..]));
    }
}

/// An axis of a copy, with its strides in bytes.
#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    from: usize,
    to: usize,
}

/// Each slice starts at its subarray's first element.
fn copy_subarray((source, from): (&Subarray, &[u8]), (target, to): (&Subarray, &mut [u8])) {
    let describe = |axis: usize| Axis {
        len: target.bounds.len(axis),
        from: source.strides[axis] * source.element_bytes,
        to: target.strides[axis] * target.element_bytes,
    };
    let mut axes: Vec<Axis> = target.order().into_iter().map(describe).collect();
    axes.retain(|axis| axis.len > 1);
    let mut run = target.element_bytes;
    while let Some(contiguous) = axes.pop_if(|axis| axis.from == run && axis.to == run) {
        run *= contiguous.len;
    }
    copy_in_parallel(&axes, run, from, to);
}

/// Halves the outermost axis among threads, as long as the halves' targets do not interleave.
fn copy_in_parallel(axes: &[Axis], run: usize, from: &[u8], to: &mut [u8]) {
    let Some((&outer, inner)) = axes.split_first() else {
        return copy_bytes(&from[..run], &mut to[..run]);
    };
    let bytes = axes.iter().fold(run, |bytes, axis| bytes * axis.len);
    let inner_span = inner.iter().fold(run, |span, axis| span + (axis.len - 1) * axis.to);
    if outer.len == 1 {
        copy_in_parallel(inner, run, from, to);
    } else if bytes <= PARALLEL_COPY_BYTES || inner_span > outer.to {
        copy_runs(axes, run, from, to);
    } else {
        let half = outer.len / 2;
        let [low, high] =
            [half, outer.len - half].map(|len| [&[Axis { len, ..outer }], inner].concat());
        let (below, above) = to.split_at_mut(half * outer.to);
        let halves = vec![(low, from, below), (high, &from[half * outer.from..], above)];
        for_each_in_parallel(halves, |(axes, from, to)| copy_in_parallel(&axes, run, from, to));
    }
}

fn copy_runs(axes: &[Axis], run: usize, from: &[u8], to: &mut [u8]) {
    let Some((outer, inner)) = axes.split_first() else {
        return to[..run].copy_from_slice(&from[..run]);
    };
    for index in 0..outer.len {
        copy_runs(inner, run, &from[index * outer.from..], &mut to[index * outer.to..]);
    }
}
