//! Loads and stores the elements of an array that lies in a texture.
//!
//! A texel is written whole. So a thread takes the points of all its channels through the maps and
//! the formula, one channel after another, and only then stores the resulting elements.

use prismfft_plan::schedule::Element;
use prismfft_plan::{Format, Slot};

use super::position::Locator;
use crate::build::{Complex, Index, Real, TexelPointer};
use crate::ir::{Scalar, Space};

/// An element of a texture, and the value that it is to get.
pub struct TexelStore<'a, 'b> {
    pub locator: Locator<'a, 'b>,
    pub element: &'a Element,
    pub value: Complex<'b>,
}

pub fn load<'b>(locator: Locator<'_, 'b>, from: &Element) -> Complex<'b> {
    let load =
        |slot, pairs| texel(locator, from, slot, pairs).load(coordinates(locator, from)[3], pairs);
    match from.array.format {
        Format::Planar => {
            Complex::new(load(from.slot, false).re, load(from.slot.imaginary(), false).re)
        }
        format => load(from.slot, format == Format::Interleaved),
    }
}

/// Stores what one point of each channel has become. A map may have made several elements of each
/// point, but never depends on the channel, so all channels have theirs in the same texels.
pub fn store<'b>(stores: &[TexelStore<'_, 'b>], channels: usize) {
    let texels = stores.len() / channels;
    for (first, &TexelStore { element: to, locator, .. }) in stores[..texels].iter().enumerate() {
        let values = || stores[first..].iter().step_by(texels).map(|store| store.value);
        let store = |slot, numbers: Vec<Real<'b>>| texel(locator, to, slot, false).store(&numbers);
        match to.array.format {
            Format::Real => store(to.slot, values().map(|x| x.re).collect()),
            Format::Interleaved => store(to.slot, values().flat_map(|x| [x.re, x.im]).collect()),
            Format::Planar => {
                store(to.slot, values().map(|x| x.re).collect());
                store(to.slot.imaginary(), values().map(|x| x.im).collect());
            }
        }
    }
}

fn texel<'b>(
    locator: Locator<'_, 'b>,
    element: &Element,
    slot: Slot,
    pairs: bool,
) -> TexelPointer<'b> {
    let space = Space::Texture(slot, element.texture.expect("it lies in a texture"));
    let memory = locator.context.bound(
        space,
        Scalar::Number(element.array.number),
        pairs,
        slot.role.is_written(),
    );
    let [x, y, layer, _] = coordinates(locator, element);
    TexelPointer {
        memory,
        at: [x, y, layer],
        guard: locator.coords.guard & locator.holds(&element.site.guards),
    }
}

/// The column, the row, the layer, and the element within the texel.
fn coordinates<'b>(locator: Locator<'_, 'b>, element: &Element) -> [Index<'b>; 4] {
    let (at, texture) = (&element.site.at, element.texture.expect("it lies in a texture"));
    let zero = locator.context.builder.index(0);
    texture.axes(at.len()).map(|axis| axis.map_or(zero, |axis| locator.absolute(&at[axis])))
}
