//! Accesses to textures.

use super::{Builder, Complex, Condition, Index, Real};
use crate::ir::{self, Op};

/// A texel, for the threads that satisfy a condition.
#[derive(Clone, Copy)]
pub struct TexelPointer<'b> {
    pub memory: u32,
    /// The column, the row and the layer.
    pub at: [Index<'b>; 3],
    pub guard: Condition<'b>,
}

impl<'b> TexelPointer<'b> {
    fn builder(self) -> &'b Builder {
        self.at[0].builder()
    }

    /// `None` if no thread accesses it.
    fn address(self) -> Option<ir::Texel> {
        (!self.guard.is_never()).then(|| ir::Texel {
            memory: self.memory,
            at: self.at.map(Index::value),
            guard: self.guard.variable(),
        })
    }

    /// One of its channels or, from a memory of `pairs`, one of its pairs of channels.
    pub fn load(self, element: Index<'b>, pairs: bool) -> Complex<'b> {
        let builder = self.builder();
        let Some(texel) = self.address() else { return Complex::zero(builder) };
        let loaded = builder.emit(Op::LoadTexel(texel, element.value()));
        let part = |part| Real::of(builder, builder.emit(Op::Part(loaded, part)));
        if pairs {
            Complex::new(part(0), part(1))
        } else {
            Complex::from_real(Real::of(builder, loaded))
        }
    }

    /// Stores its first channels. The others get what a texture without them would read as.
    pub fn store(self, channels: &[Real<'b>]) {
        let Some(texel) = self.address() else { return };
        let unused = |channel| Real::constant(self.builder(), [0.0, 0.0, 0.0, 1.0][channel]);
        let value =
            |channel: usize| channels.get(channel).copied().unwrap_or(unused(channel)).value();
        self.builder().emit(Op::StoreTexel(texel, std::array::from_fn(value)));
    }
}
