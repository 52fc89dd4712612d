//! The operations that touch no memory.

use std::array;

use super::Lanes;
use crate::ir::{BinaryOp, Op, Type, Value};

impl Lanes<'_> {
    /// Runs an operation that touches no memory.
    ///
    /// Computing in f64 and then rounding to f32 gives the correctly rounded f32 sum or product.
    pub(super) fn compute(
        &self,
        value: Value,
        results: &mut [Vec<u64>],
        round: impl Fn(f64) -> f64,
    ) {
        let (out, float) = (&mut results[0][..], f64::from_bits);
        let threads = self.kernel.threads as usize;
        match self.kernel.ops[value.0 as usize] {
            Op::Integer(constant) => out.fill(constant & self.integer_mask()),
            Op::Float(bits) => out.fill(round(float(bits)).to_bits()),
            Op::Iteration(_) => out.fill(self.iteration.into()),
            Op::Total(a) => match self.totals.get(&value) {
                Some(total) => {
                    map(out, [total, self.get(a)], |[t, a]| round(float(t) + float(a)).to_bits());
                }
                None => out.copy_from_slice(self.get(a)),
            },
            Op::Items => out.fill(self.parameters.items.into()),
            Op::FirstItem => out.fill(self.parameters.first_item.into()),
            Op::Offset(memory) => out.fill(self.parameters.offsets[memory as usize].into()),
            Op::Parameter(number) => {
                let position = self.kernel.parameters.iter().position(|&own| own == number);
                out.fill(
                    round(self.parameters.values[position.expect("the kernel is valid")]).to_bits(),
                );
            }
            Op::Length(number) => {
                let position = self.kernel.lengths.iter().position(|&own| own == number);
                out.fill(self.parameters.lengths[position.expect("the kernel is valid")].into());
            }
            Op::ToFloat(a) => self.map(out, [a], |[a]| round(a as f64).to_bits()),
            Op::Thread => {
                let numbers = (0..threads as u64).cycle();
                out.iter_mut().zip(numbers).for_each(|(lane, thread)| *lane = thread);
            }
            Op::Workgroup => {
                let workgroups = out.chunks_mut(threads).zip(self.first_group..);
                workgroups.for_each(|(lanes, workgroup)| lanes.fill(workgroup));
            }
            Op::Part(pair, part) => out.copy_from_slice(self.part(pair, part.into())),
            Op::Negate(a) => self.map(out, [a], |[a]| (-float(a)).to_bits()),
            Op::Function(function, a) => {
                self.map(out, [a], |[a]| round(function.of(float(a))).to_bits())
            }
            Op::Not(a) => self.map(out, [a], |[a]| a ^ 1),
            Op::Select(test, a, b) => {
                for (part, out) in results.iter_mut().enumerate() {
                    let operands = [self.get(test), self.part(a, part), self.part(b, part)];
                    map(out, operands, |[test, a, b]| if test != 0 { a } else { b });
                }
            }
            // Unfused, as on the least accurate device.
            Op::MulAdd(a, b, c) => self.map(out, [a, b, c], |[a, b, c]| {
                round(round(float(a) * float(b)) + float(c)).to_bits()
            }),
            Op::Binary(op, a, b) if self.allocation.types[a.0 as usize] == Type::Float => {
                let bits = |exact| round(exact).to_bits();
                match op {
                    BinaryOp::Add => self.map(out, [a, b], |[a, b]| bits(float(a) + float(b))),
                    BinaryOp::Subtract => self.map(out, [a, b], |[a, b]| bits(float(a) - float(b))),
                    BinaryOp::Multiply => self.map(out, [a, b], |[a, b]| bits(float(a) * float(b))),
                    BinaryOp::Less => self.map(out, [a, b], |[a, b]| (float(a) < float(b)).into()),
                    BinaryOp::Equal => {
                        self.map(out, [a, b], |[a, b]| (float(a) == float(b)).into())
                    }
                    BinaryOp::Divide => self.map(out, [a, b], |[a, b]| bits(float(a) / float(b))),
                    BinaryOp::Minimum => {
                        self.map(out, [a, b], |[a, b]| bits(float(a).min(float(b))))
                    }
                    _ => unreachable!("{op:?} is not defined on floats"),
                }
            }
            Op::Binary(op, a, b) => self.compute_integers(op, [a, b], out),
            Op::Coordinates(..) | Op::Call(_) => unreachable!("source text is not interpreted"),
            Op::Leave(_) | Op::Run(..) | Op::Await(_) | Op::Signal(..) => {
                unreachable!("these are collective")
            }
            Op::Load(_) | Op::Store(..) | Op::LoadTexel(..) | Op::StoreTexel(..) | Op::Barrier => {
                unreachable!("these touch memory")
            }
        }
    }

    fn compute_integers(&self, op: BinaryOp, operands: [Value; 2], out: &mut [u64]) {
        let mask = self.integer_mask();
        match op {
            BinaryOp::Add => self.map(out, operands, |[a, b]| a.wrapping_add(b) & mask),
            BinaryOp::Subtract => self.map(out, operands, |[a, b]| a.wrapping_sub(b) & mask),
            BinaryOp::Multiply => self.map(out, operands, |[a, b]| a.wrapping_mul(b) & mask),
            BinaryOp::Divide => self.map(out, operands, |[a, b]| a / b),
            BinaryOp::Remainder => self.map(out, operands, |[a, b]| a % b),
            BinaryOp::Minimum => self.map(out, operands, |[a, b]| a.min(b)),
            BinaryOp::Less => self.map(out, operands, |[a, b]| (a < b).into()),
            BinaryOp::Equal => self.map(out, operands, |[a, b]| (a == b).into()),
            BinaryOp::And => self.map(out, operands, |[a, b]| a & b),
            BinaryOp::Or => self.map(out, operands, |[a, b]| a | b),
        }
    }

    fn integer_mask(&self) -> u64 {
        if self.kernel.wide_indices { u64::MAX } else { u32::MAX.into() }
    }

    fn map<const N: usize>(
        &self,
        out: &mut [u64],
        operands: [Value; N],
        function: impl Fn([u64; N]) -> u64,
    ) {
        map(out, operands.map(|operand| self.get(operand)), function);
    }
}

fn map<const N: usize>(out: &mut [u64], operands: [&[u64]; N], function: impl Fn([u64; N]) -> u64) {
    // Cutting the operands to one length lets the loop run on vectors, with no bounds checks.
    let operands: [_; N] = array::from_fn(|operand| &operands[operand][..out.len()]);
    for (lane, result) in out.iter_mut().enumerate() {
        *result = function(array::from_fn(|operand| operands[operand][lane]));
    }
}
