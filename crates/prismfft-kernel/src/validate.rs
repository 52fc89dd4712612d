//! Checks that a kernel keeps the rules of the IR. Devices run it with no checks of their own.

use prismfft_plan::{Error, Number, Precision, Result};

use crate::ir::Type::{Bool, Coordinates, Float, Integer, Pair};
use crate::ir::{
    Address, BinaryOp, Function, Kernel, Memory, Op, Scalar, Space, Texel, Type, Value, Wait,
};

type Checked<T = ()> = Result<T, &'static str>;

fn require(holds: bool, broken_rule: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(broken_rule) }
}

impl Kernel {
    /// Fails unless every operation uses earlier values of the right types, and memories as they
    /// are declared. Whether indices are in range is the interpreter's to find.
    pub fn validate(&self) -> Result<()> {
        let refuse = |log| Error::Compile { kernel: self.name.clone(), log };
        let each_op = |check: &dyn Fn(usize, Op) -> Checked| {
            self.ops.iter().enumerate().try_for_each(|(position, &op)| {
                check(position, op)
                    .map_err(|rule| refuse(format!("operation {position}, {op:?}, {rule}")))
            })
        };
        self.check_memories().map_err(|rule| refuse(format!("it {rule}")))?;
        each_op(&|position, op| self.check_names(position, op))?;
        let checker = Checker { kernel: self, types: self.types() };
        each_op(&|_, op| checker.check(op))?;
        self.routine_kernels().try_for_each(|routine| {
            let is_straight =
                routine.iterations() == 1 && !routine.ops.iter().any(|op| op.is_collective());
            require(is_straight, "has a routine that loops, runs, waits or leaves")
                .map_err(|rule| refuse(format!("it {rule}")))?;
            routine.validate()
        })
    }

    fn check_memories(&self) -> Checked {
        require(self.threads > 0, "has no threads")?;
        require(self.precision != Precision::F16, "computes in f16")?;
        for (position, memory) in self.memories.iter().enumerate() {
            let is_same = |other: &Memory| match (&memory.space, &other.space) {
                (Space::Workgroup { .. }, Space::Workgroup { .. }) => true,
                (own, other) => own == other,
            };
            require(!self.memories[..position].iter().any(is_same), "declares a memory twice")?;
            let may_be_written = match memory.space {
                Space::Slot(slot) | Space::Texture(slot, _) => slot.role.is_written(),
                Space::Tables(_) => false,
                Space::Workgroup { .. } => true,
            };
            require(may_be_written || !memory.writable, "may write to an input or a constant")?;
            let is_too_wide =
                memory.scalar == Scalar::Number(Number::F64) && self.precision != Precision::F64;
            require(!is_too_wide, "has a memory of f64, but computes in f32")?;
        }
        Ok(())
    }

    /// What must hold before the types can be worked out.
    fn check_names(&self, position: usize, mut op: Op) -> Checked {
        let mut is_defined = true;
        op.visit_operands(|operand| is_defined &= (operand.0 as usize) < position);
        require(is_defined, "uses a value before it is defined")?;
        let memory = op.memory_mut().map(|memory| *memory as usize);
        require(memory.is_none_or(|memory| memory < self.memories.len()), "names no memory")?;
        match op {
            Op::Call(call) => {
                require(self.callbacks.iter().any(|own| own.side == call.side), "calls no callback")
            }
            Op::Parameter(number) => {
                require(self.parameters.contains(&number), "names no parameter")
            }
            Op::Length(number) => require(self.lengths.contains(&number), "names no length"),
            Op::Run(routine, ..) => {
                require((routine as usize) < self.routines.len(), "names no routine")
            }
            _ => Ok(()),
        }
    }
}

struct Checker<'a> {
    kernel: &'a Kernel,
    types: Vec<Type>,
}

impl Checker<'_> {
    fn check(&self, op: Op) -> Checked {
        match op {
            Op::Binary(binary, a, b) => self.binary(binary, a, b),
            Op::Negate(a) => self.computed(&[a], Float),
            Op::Function(function, a) => {
                let is_single = self.kernel.precision == Precision::F32;
                require(function != Function::Log2 || is_single, "exists only in f32")?;
                self.computed(&[a], Float)
            }
            Op::MulAdd(a, b, c) => self.computed(&[a, b, c], Float),
            Op::ToFloat(a) => self.computed(&[a], Integer),
            Op::Total(a) => self.all([a], Float),
            Op::Iteration(count) => {
                require(count > 1 && count == self.kernel.iterations(), "starts another loop")
            }
            Op::Not(a) | Op::Leave(a) => self.all([a], Bool),
            Op::Run(_, group, test) => self.all([group], Integer).and(self.all([test], Bool)),
            Op::Await(Wait { memory, counter, count, mark, alarm }) => {
                self.counters(memory).and(self.all([counter, count, mark, alarm], Integer))
            }
            Op::Signal(memory, counter, test) => {
                self.counters(memory)?;
                self.all([counter], Integer).and(self.all([test], Bool))
            }
            Op::Select(test, a, b) => self.all([test], Bool).and(self.all([b], self.of(a))),
            Op::Part(pair, part) => {
                self.all([pair], Pair).and(require(part < 2, "takes no part of a pair"))
            }
            Op::Offset(memory) => require(
                matches!(self.memory(memory).space, Space::Slot(_)),
                "takes the offset of no buffer",
            ),
            Op::Load(address) => self.address(address).map(drop),
            Op::Store(address, first, second) => {
                let memory = self.address(address)?;
                require(memory.writable, "stores to a memory that is not writable")?;
                require(
                    memory.pairs == second.is_some(),
                    "stores another element than its memory has",
                )?;
                self.all(
                    [first].into_iter().chain(second),
                    if memory.scalar == Scalar::U32 { Integer } else { Float },
                )
            }
            Op::LoadTexel(texel, element) => {
                self.texel(texel, false).and(self.all([element], Integer))
            }
            Op::StoreTexel(texel, channels) => {
                self.texel(texel, true).and(self.all(channels, Float))
            }
            Op::Coordinates(list, last) => {
                self.all(list, Coordinates).and(self.all([last], Integer))
            }
            Op::Call(call) => {
                let callback = self.kernel.callback(call.side);
                let parts =
                    usize::from(callback.takes_value()) * (1 + usize::from(callback.complex));
                require(
                    call.parts.iter().flatten().count() == parts,
                    "gives its callback another value",
                )?;
                self.all([call.at], Coordinates)?;
                self.all(call.parts.into_iter().flatten(), Float).and(self.all(call.guard, Bool))
            }
            Op::Integer(_)
            | Op::Float(_)
            | Op::Thread
            | Op::Workgroup
            | Op::Items
            | Op::FirstItem
            | Op::Length(_)
            | Op::Parameter(_)
            | Op::Barrier => Ok(()),
        }
    }

    fn binary(&self, op: BinaryOp, a: Value, b: Value) -> Checked {
        match (op, self.of(a)) {
            (BinaryOp::And | BinaryOp::Or, _) => self.all([a, b], Bool),
            (BinaryOp::Remainder, _) | (BinaryOp::Divide, Integer) => {
                let is_positive =
                    |value: Value| matches!(self.kernel.ops[value.0 as usize], Op::Integer(1..));
                // `Index::div_rem_by` writes any other divisor as `min(..) + 1`.
                let is_raised = matches!(self.kernel.ops[b.0 as usize], Op::Binary(BinaryOp::Add, bounded, one)
                    if is_positive(one) && matches!(self.kernel.ops[bounded.0 as usize], Op::Binary(BinaryOp::Minimum, ..)));
                require(is_positive(b) || is_raised, "divides an integer by what may be zero")?;
                self.computed(&[a, b], Integer)
            }
            (_, Integer) => self.computed(&[a, b], Integer),
            _ => self.computed(&[a, b], Float),
        }
    }

    fn of(&self, value: Value) -> Type {
        self.types[value.0 as usize]
    }

    fn memory(&self, memory: u32) -> &Memory {
        &self.kernel.memories[memory as usize]
    }

    fn all(&self, values: impl IntoIterator<Item = Value>, wanted: Type) -> Checked {
        require(
            values.into_iter().all(|value| self.of(value) == wanted),
            "has an operand of the wrong type",
        )
    }

    /// Operands of one type, of which at least one is known only at run time.
    fn computed(&self, values: &[Value], wanted: Type) -> Checked {
        let is_constant = |value: &Value| match self.kernel.ops[value.0 as usize] {
            Op::Float(bits) => f64::from_bits(bits).is_finite(),
            op => matches!(op, Op::Integer(_)),
        };
        require(!values.iter().all(is_constant), "has only constant operands")?;
        self.all(values.iter().copied(), wanted)
    }

    fn address(&self, Address { memory, index, guard, .. }: Address) -> Checked<&Memory> {
        require(!matches!(self.memory(memory).space, Space::Texture(..)), "indexes a texture")?;
        self.all([index], Integer).and(self.all(guard, Bool)).map(|()| self.memory(memory))
    }

    fn counters(&self, memory: u32) -> Checked {
        let memory = self.memory(memory);
        require(memory.holds_counters() && memory.writable, "counts in a memory of no counters")
    }

    fn texel(&self, Texel { memory, at, guard }: Texel, is_stored: bool) -> Checked {
        let memory = self.memory(memory);
        require(matches!(memory.space, Space::Texture(..)), "takes a texel of no texture")?;
        require(memory.writable == is_stored, "reads a texture that is written, or the reverse")?;
        self.all(at, Integer).and(self.all(guard, Bool))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interpret::sketch::*;

    #[test]
    fn each_broken_rule_is_named() {
        type Mistake = fn(&mut Kernel, Value) -> Op;
        let mistakes: [(&str, Mistake); 9] = [
            ("before it is defined", |_, _| Op::Negate(Value(99))),
            ("names no memory", |_, _| Op::Load(at(7, THREAD))),
            ("names no parameter", |_, _| Op::Parameter(3)),
            ("wrong type", |_, x| Op::Load(at(INPUT, x))),
            ("wrong type", |_, x| Op::Binary(BinaryOp::Add, THREAD, x)),
            ("may be zero", |_, _| Op::Binary(BinaryOp::Divide, GLOBAL, THREAD)),
            ("not writable", |_, x| Op::Store(at(INPUT, THREAD), x, None)),
            ("another element", |_, x| Op::Store(at(OUTPUT, THREAD), x, Some(x))),
            ("only constant", |kernel, _| Op::Negate(kernel.push(Op::Float(1f64.to_bits())))),
        ];
        for (rule, mistake) in mistakes {
            let mut kernel = Kernel::sketch();
            let x = kernel.load(INPUT, GLOBAL);
            assert_eq!(kernel.validate(), Ok(()));
            let op = mistake(&mut kernel, x);
            kernel.push(op);
            let message = kernel.validate().unwrap_err().to_string();
            assert!(message.contains(rule), "{message}");
        }
    }
}
