//! Arrays that lie in textures.

use std::fmt;

use crate::{Array, Error, Format, Layout, Precision, Result};

/// The format of a texture, by its name in WebGPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TexelFormat {
    /// One f32.
    R32Float,
    /// Two f32.
    Rg32Float,
    /// Four f16.
    Rgba16Float,
    /// Four f32.
    Rgba32Float,
}

impl TexelFormat {
    /// The numbers in a texel.
    pub fn channels(self) -> usize {
        match self {
            Self::R32Float => 1,
            Self::Rg32Float => 2,
            Self::Rgba16Float | Self::Rgba32Float => 4,
        }
    }

    /// The precision of each.
    pub fn precision(self) -> Precision {
        if self == Self::Rgba16Float { Precision::F16 } else { Precision::F32 }
    }
}

impl fmt::Display for TexelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::R32Float => "r32float",
            Self::Rg32Float => "rg32float",
            Self::Rgba16Float => "rgba16float",
            Self::Rgba32Float => "rgba32float",
        })
    }
}

/// What a kernel knows of a texture. It serves any number of layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    /// What a texel is.
    pub format: TexelFormat,
    /// Whether it is a 2-D array.
    pub layered: bool,
    /// The width and the height.
    pub size: [u32; 2],
}

/// Where the elements of an array lie in a texture.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Texels {
    /// The texture, or each of the two of a planar array.
    pub texture: Texture,
    /// The layers that it needs.
    pub layers: u32,
    /// The column, the row, the layer, and the element within the texel.
    pub coordinates: [Coordinate; 4],
}

/// One coordinate in a texture: a constant, plus the position along an axis of the array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Coordinate {
    /// `None` where the texture has only one position.
    pub axis: Option<usize>,
    /// The constant.
    pub start: usize,
}

impl Texels {
    /// Checks an array whose `transformed` axes are these, if its layout is that of a texture.
    pub(crate) fn of(
        operand: &'static str,
        layout: &Layout,
        array: &Array,
        transformed: &[usize],
    ) -> Result<Option<Self>> {
        let Some((format, layered)) = layout.texels() else { return Ok(None) };
        let refuse = |reason| Err(Error::InvalidTexture { operand, reason });
        let (shape, row) = (&array.shape, usize::from(layered));
        let (layers, [height, width], elements) = match (layered, &shape[..]) {
            (false, &[height, width]) => (1, [height, width], 1),
            (false, &[height, width, elements]) => (1, [height, width], elements),
            (true, &[layers, height, width]) => (layers, [height, width], 1),
            (true, &[layers, height, width, elements]) => (layers, [height, width], elements),
            _ => {
                let axes = if layered { "layers, height, width" } else { "height, width" };
                return refuse(format!("{shape:?} is neither [{axes}] nor [{axes}, channels]"));
            }
        };
        let (element, channels) = (row + 2, format.channels());
        let pairs = array.format == Format::Interleaved;
        if transformed.contains(&element) {
            return refuse(format!("axis {element} holds its channels, and cannot be transformed"));
        } else if elements > channels / if pairs { 2 } else { 1 } {
            let numbers = if pairs { "complex" } else { "real" };
            return refuse(format!("a texel of {format} cannot hold {elements} {numbers} numbers"));
        } else if array.precision == Precision::F64 {
            return refuse("no texture holds f64".into());
        } else if array.offset > 0 {
            return refuse("its layout has an offset".into());
        }
        let longest = layers.max(height).max(width) as u128;
        Error::check_limit("texels along a side of a texture", longest, u32::MAX.into())?;

        let coordinate = |axis: Option<usize>| Coordinate {
            axis: axis.filter(|&axis| shape.get(axis).is_some_and(|&len| len > 1)),
            start: 0,
        };
        Ok(Some(Self {
            texture: Texture { format, layered, size: [width as u32, height as u32] },
            layers: layers as u32,
            coordinates: [Some(row + 1), Some(row), layered.then_some(0), Some(element)]
                .map(coordinate),
        }))
    }

    /// The axes along which an element's place changes.
    pub fn axes(&self) -> impl Iterator<Item = usize> + use<> {
        self.coordinates.into_iter().filter_map(|coordinate| coordinate.axis)
    }

    /// The axis along which elements share a texel.
    pub fn channel_axis(&self) -> Option<usize> {
        self.coordinates[3].axis
    }

    /// Makes the array start further along one of its axes.
    pub(crate) fn skip(&mut self, axis: usize, positions: usize) {
        let along = self.coordinates.iter_mut().filter(|own| own.axis == Some(axis));
        along.for_each(|coordinate| coordinate.start += positions);
    }

    pub(crate) fn renumber(&mut self, number: impl Fn(usize) -> usize) {
        self.coordinates.iter_mut().for_each(|own| own.axis = own.axis.map(&number));
    }
}
