//! Where an array's elements lie in its buffer or texture.

use crate::{Shape, TexelFormat};

/// Where the elements of an input or output lie, counted in elements (a complex number is one).
///
/// ```
/// use prismfft::{Complex32, Device, Layout, Transform};
///
/// // The right channel of interleaved stereo.
/// let right = Transform::rfft([4]).input_layout(Layout::strided([2]).offset(1));
///
/// let mut bins = [Complex32::ZERO; 3];
/// Device::auto()?.plan(&right)?.run(&[9.0f32, 1.0, 9.0, 1.0, 9.0, 1.0, 9.0, 1.0], &mut bins)?;
/// assert_eq!(bins.map(|bin| bin.re.round()), [4.0, 0.0, 0.0]);
/// # Ok::<(), prismfft::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Layout {
    pub(crate) order: Order,
    offset: usize,
    planar: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Order {
    #[default]
    RowMajor,
    ColumnMajor,
    Strided(Vec<usize>),
    Texture {
        format: TexelFormat,
        layered: bool,
    },
}

impl Layout {
    /// Row-major with no gaps: the last axis is contiguous. This is the default.
    pub fn packed() -> Self {
        Self::default()
    }

    /// Column-major with no gaps: the packed layout of the array with its axes reversed.
    pub fn transposed() -> Self {
        Self { order: Order::ColumnMajor, ..Self::default() }
    }

    /// One stride for each axis. The stride of a batch axis is the batch distance.
    pub fn strided<S>(strides: impl Shape<S>) -> Self {
        Self { order: Order::Strided(strides.into_vec()), ..Self::default() }
    }

    /// A 2-D texture, for an array of the shape `[height, width]` or `[height, width, channels]`.
    ///
    /// A real element takes one channel of a texel and a complex one two, unless the layout is
    /// [planar](Self::planar). Only plans on an application's own wgpu device take textures.
    pub fn texture(format: TexelFormat) -> Self {
        Self { order: Order::Texture { format, layered: false }, ..Self::default() }
    }

    /// Like [`texture`](Self::texture), with one more axis in front that counts layers.
    pub fn texture_array(format: TexelFormat) -> Self {
        Self { order: Order::Texture { format, layered: true }, ..Self::default() }
    }

    /// Skips this many elements at the start of the buffer. No alignment is needed.
    pub fn offset(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// Keeps the real and imaginary parts of a complex array in two buffers, laid out alike.
    pub fn planar(self, planar: bool) -> Self {
        Self { planar, ..self }
    }

    /// The strides, if they were given explicitly.
    pub fn get_strides(&self) -> Option<&[usize]> {
        match &self.order {
            Order::Strided(strides) => Some(strides),
            Order::RowMajor | Order::ColumnMajor | Order::Texture { .. } => None,
        }
    }

    /// The format of its texture, if it has one, and whether that has layers.
    pub(crate) fn texels(&self) -> Option<(TexelFormat, bool)> {
        match self.order {
            Order::Texture { format, layered } => Some((format, layered)),
            _ => None,
        }
    }

    /// Whether this layout was made by [`transposed`](Self::transposed).
    pub fn get_transposed(&self) -> bool {
        self.order == Order::ColumnMajor
    }

    /// The offset of the first element.
    pub fn get_offset(&self) -> usize {
        self.offset
    }

    /// Whether real and imaginary parts lie in two buffers.
    pub fn get_planar(&self) -> bool {
        self.planar
    }
}
