//! Chains for a circular convolution, whose lengths have only small factors.

use super::chain::{Chain, Data};
use super::{Planner, fourier};
use crate::Array;
use crate::schedule::{Filter, Map, Step};

/// Ways to transform `data` over `axes`, multiply by a filter's spectrum, and transform back.
pub fn chains(planner: &Planner, data: &Data, axes: &[usize], spectrum: &Array) -> Vec<Chain> {
    let convolve = |forward: Chain| {
        // The last pass finds each factor where it would have stored its bin.
        let last = forward.drafts.last().expect("a chain has a pass");
        let fold = |map: &Map| match *map {
            Map::Hermitian { axis, len, .. } => (axis, len),
            _ => unreachable!("a factored transform stores through no {map:?}"),
        };
        let filter = Filter {
            digits: last.dims.iter().map(|dim| dim.store).collect(),
            strides: spectrum.strides.clone(),
            folded: last.store.maps.first().map(fold),
            len: spectrum.buffer_len(),
        };
        let chain = forward.there_and_back(Step::Filter(filter));
        if data.complex { chain.storing(data, &[Map::Conjugate]) } else { chain }
    };
    fourier::factored(planner, data, axes).into_iter().map(convolve).collect()
}
