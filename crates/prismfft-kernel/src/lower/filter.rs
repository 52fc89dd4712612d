//! The product in the middle of a convolution.

use prismfft_plan::schedule::{Dim, Filter, Role};

use super::Context;
use super::real::{folded, reflected};
use super::tile::Place;
use crate::build::{Complex, Element, Index};

/// The filter's bin for a place in the tile at `origin`.
pub fn bin<'b>(
    context: &'b Context,
    filter: &Filter,
    dims: &[Dim],
    origin: &[Index<'b>],
    place: &Place<'b>,
) -> Complex<'b> {
    let builder = &context.builder;
    let mut at = vec![builder.index(0); filter.strides.len()];
    for (number, (dim, digit)) in dims.iter().zip(&filter.digits).enumerate() {
        let before = if number == 0 { builder.first_item() } else { builder.index(0) };
        // Threads past the edge of the array compute on, and must not read past the spectrum.
        let position = (before + origin[number] + place.at[number]).at_most(digit.len - 1);
        at[dim.axis] = at[dim.axis] + position * digit.weight;
    }
    let read = |at: &[Index<'b>]| {
        let terms = at.iter().zip(&filter.strides);
        let index = terms.fold(builder.index(0), |sum, (&at, &stride)| sum + at * stride);
        let memory = context.factors(Role::Filter, filter.len, true);
        Element { memory, index, guard: builder.always() }.load_pair()
    };
    let Some((axis, len)) = filter.folded else { return read(&at) };
    let k = at[axis];
    at[axis] = folded(k, len);
    reflected(read(&at), k, len)
}
