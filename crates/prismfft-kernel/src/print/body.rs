//! Prints a kernel's operations as statements.
//!
//! A value that is used once is written where it is used. Accesses that follow one another with the
//! same guard share one `if`, so that the device can have them all in flight at once.

use std::fmt::Write;
use std::mem;

use super::dialect::{Dialect, Location, float_digits, non_finite_bits};
use super::expression::{Expression, Precedence};
use super::fences::global_fences;
use super::interface::{length_field, memory_name, offset_field, value_field};
use crate::ir::{Address, BinaryOp, Call, Kernel, Op, Texel, Type, Value, Wait};

/// A longer expression gets a name, which keeps most lines under 100 columns.
const LONGEST_INLINE: usize = 36;

/// The statements of a kernel, indented and one to a line.
pub(super) fn body(kernel: &Kernel, dialect: &dyn Dialect) -> String {
    let mut printer = Printer {
        kernel,
        dialect,
        types: kernel.types(),
        used_once_nearby: used_once_nearby(kernel),
        expressions: Vec::with_capacity(kernel.ops.len()),
        awaits_block: vec![0; kernel.ops.len()],
        block: Block { number: 1, ..Block::default() },
        names: 0,
        totals: Vec::new(),
        text: String::new(),
    };
    let mut fences = global_fences(kernel).into_iter();
    for (position, &op) in kernel.ops.iter().enumerate() {
        let expression = match op {
            Op::Load(address) => Some(printer.load(position, address)),
            Op::Store(address, first, second) => {
                printer.store(position, address, [first].into_iter().chain(second));
                None
            }
            Op::LoadTexel(texel, element) => {
                let load = printer.texel_access("load", texel, &[element]);
                printer.enter_block(position, texel.guard);
                Some(printer.receive(position, texel.guard, &load))
            }
            Op::StoreTexel(texel, channels) => {
                let store = printer.texel_access("store", texel, &channels);
                printer.perform(position, texel.guard, store + ";");
                None
            }
            Op::Barrier => {
                printer.barrier(fences.next().expect("there is one for each barrier"));
                None
            }
            _ if op.is_collective() => {
                printer.collective(op);
                None
            }
            Op::Call(call) => printer.call(position, call),
            Op::Total(term) => Some(printer.total(position, term)),
            _ => Some(printer.compute(position)),
        };
        printer.expressions.push(expression);
    }
    printer.close_block();
    if kernel.iterations() > 1 || !printer.totals.is_empty() {
        printer.repeat();
    }
    printer.text
}

struct Printer<'a> {
    kernel: &'a Kernel,
    dialect: &'a dyn Dialect,
    types: Vec<Type>,
    used_once_nearby: Vec<bool>,
    /// How to refer to each value so far.
    expressions: Vec<Option<Expression>>,
    /// For each value, the number of the last block whose loads it depends on.
    awaits_block: Vec<u32>,
    block: Block,
    names: usize,
    /// The variables that last from one iteration to the next, each with its next value.
    totals: Vec<(String, Expression)>,
    text: String,
}

/// The `if` that is being gathered. Statements that do not depend on it are printed ahead of it.
#[derive(Default)]
struct Block {
    number: u32,
    guard: Option<Value>,
    /// The variables that it loads into.
    variables: Vec<(Type, String)>,
    inside: Vec<String>,
    /// The statements that use those variables.
    after: Vec<String>,
}

impl Printer<'_> {
    fn compute(&mut self, position: usize) -> Expression {
        let op = self.kernel.ops[position];
        self.inherit_block(position);
        let expression = self.expression(op);
        let inline = match op {
            Op::Binary(..) | Op::MulAdd(..) | Op::Select(..) => {
                self.used_once_nearby[position] && expression.text.len() <= LONGEST_INLINE
            }
            Op::Function(..) | Op::ToFloat(_) => false,
            Op::Negate(_) | Op::Not(_) => self.used_once_nearby[position],
            _ => true,
        };
        if inline { expression } else { self.define(position, &expression.text) }
    }

    fn expression(&self, op: Op) -> Expression {
        let dialect = self.dialect;
        let parameter = |field: &str| dialect.widen(format!("parameters.{field}"));
        match op {
            Op::Integer(constant) => Expression::atom(dialect.integer(constant)),
            Op::Float(bits) => {
                let (number, precision) = (f64::from_bits(bits), self.kernel.precision);
                match non_finite_bits(number, precision) {
                    Some(bits) => Expression::atom(dialect.non_finite(bits)),
                    None => Expression::new(
                        float_digits(number, precision) + dialect.float_suffix(),
                        Precedence::Prefix,
                    ),
                }
            }
            Op::Thread => Expression::atom("thread"),
            Op::Workgroup => Expression::atom("group"),
            Op::Iteration(_) => Expression::atom("iteration"),
            Op::Items => Expression::atom(parameter("items")),
            Op::FirstItem => Expression::atom(parameter("first_item")),
            Op::Offset(memory) => {
                Expression::atom(parameter(&offset_field(self.kernel, memory as usize)))
            }
            Op::Length(number) => Expression::atom(parameter(&length_field(number))),
            Op::Parameter(number) => {
                Expression::atom(format!("parameters.{}", value_field(number)))
            }
            Op::ToFloat(a) => Expression::atom(dialect.to_float(&self.get(a).text)),
            Op::Binary(op, a, b) => self.binary(op, self.get(a), self.get(b)),
            Op::Negate(a) => Expression::prefix('-', self.get(a)),
            Op::Function(function, a) => {
                Expression::atom(dialect.function(function, &self.get(a).text))
            }
            Op::Coordinates(None, a) => self.get(a),
            Op::Coordinates(Some(list), a) => {
                Expression::atom(format!("{}, {}", self.get(list), self.get(a)))
            }
            Op::Not(a) => Expression::prefix('!', self.get(a)),
            Op::MulAdd(a, b, c) => {
                let [a, b, c] = [a, b, c].map(|operand| self.get(operand));
                Expression::atom(format!("{}({a}, {b}, {c})", dialect.fused_multiply_add()))
            }
            Op::Select(test, a, b) => dialect.select(self.get(test), self.get(a), self.get(b)),
            Op::Part(pair, part) => {
                let pair = self.get(pair).at_least(Precedence::Atom);
                Expression::atom(format!("{pair}.{}", ["x", "y"][usize::from(part)]))
            }
            Op::Load(_)
            | Op::Store(..)
            | Op::LoadTexel(..)
            | Op::StoreTexel(..)
            | Op::Barrier
            | Op::Total(_)
            | Op::Call(_)
            | Op::Leave(_)
            | Op::Run(..)
            | Op::Await(_)
            | Op::Signal(..) => {
                unreachable!("these are statements")
            }
        }
    }

    fn binary(&self, op: BinaryOp, a: Expression, b: Expression) -> Expression {
        let operator = match op {
            BinaryOp::Add => "+",
            BinaryOp::Subtract => "-",
            BinaryOp::Multiply => "*",
            BinaryOp::Divide => "/",
            BinaryOp::Remainder => "%",
            BinaryOp::Less => "<",
            BinaryOp::Equal => "==",
            // `&&` and `||` would branch.
            BinaryOp::And => "&",
            BinaryOp::Or => "|",
            BinaryOp::Minimum => {
                return Expression::atom(format!("{}({a}, {b})", self.dialect.minimum()));
            }
        };
        Expression::infix(a, operator, b)
    }

    fn total(&mut self, position: usize, term: Value) -> Expression {
        self.inherit_block(position);
        let variable = format!("total{}", self.totals.len());
        let sum = Expression::infix(Expression::atom(variable.clone()), "+", self.get(term));
        let next = self.define(position, &sum.text);
        self.totals.push((variable, next.clone()));
        next
    }

    /// Puts all that has been printed in a loop.
    fn repeat(&mut self) {
        let (body, totals) = (mem::take(&mut self.text), mem::take(&mut self.totals));
        let variables = Vec::from_iter(totals.iter().map(|(variable, _)| variable.clone()));
        self.dialect.declare_zeros(&variables, Type::Float).iter().for_each(|line| self.line(line));
        let counter = self.dialect.declare_zeros(&["iteration".to_owned()], Type::Integer).concat();
        let count = self.dialect.integer(self.kernel.iterations().into());
        self.line(&format!("for ({counter} iteration < {count}; iteration++) {{"));
        for line in body.lines() {
            if line.is_empty() { self.text.push('\n') } else { self.line(line) }
        }
        totals.iter().for_each(|(variable, next)| self.line(&format!("    {variable} = {next};")));
        self.line("}");
    }

    fn load(&mut self, position: usize, address: Address) -> Expression {
        let element = self.dialect.load(self.location(address));
        // Nothing can change a read-only memory, so a plain load from it need not end the block.
        if address.guard.is_none() && !self.kernel.memories[address.memory as usize].writable {
            self.inherit_block(position);
        } else {
            self.enter_block(position, address.guard);
        }
        self.receive(position, address.guard, &element)
    }

    /// Names a value that only the threads of the open block compute, if there is a guard.
    fn receive(&mut self, position: usize, guard: Option<Value>, element: &str) -> Expression {
        if guard.is_none() {
            return self.define(position, element);
        }
        let name = self.new_name(position);
        self.block.inside.push(format!("{name} = {element};"));
        self.block.variables.push((self.types[position], name.clone()));
        self.awaits_block[position] = self.block.number;
        Expression::atom(name)
    }

    fn store(&mut self, position: usize, address: Address, parts: impl Iterator<Item = Value>) {
        let parts: Vec<String> = parts.map(|part| self.get(part).text).collect();
        let statement = self.dialect.store(self.location(address), &parts);
        self.perform(position, address.guard, statement);
    }

    /// A call to a texture's accessor.
    fn texel_access(&self, verb: &str, texel: Texel, more: &[Value]) -> String {
        let arguments: Vec<_> =
            texel.at.iter().chain(more).map(|&each| self.get(each).text).collect();
        format!(
            "{verb}_{}({})",
            memory_name(self.kernel, texel.memory as usize),
            arguments.join(", ")
        )
    }

    fn call(
        &mut self,
        position: usize,
        Call { side, at, parts, guard }: Call,
    ) -> Option<Expression> {
        let parts: Vec<String> =
            parts.into_iter().flatten().map(|part| self.get(part).text).collect();
        let call = self.dialect.call(side, &self.get(at).text, &parts);
        if self.types[position] == Type::Nothing {
            self.perform(position, guard, format!("{call};"));
            return None;
        }
        self.enter_block(position, guard);
        Some(self.receive(position, guard, &call))
    }

    fn perform(&mut self, position: usize, guard: Option<Value>, statement: String) {
        self.enter_block(position, guard);
        match guard {
            Some(_) => self.block.inside.push(statement),
            None => self.line(&statement),
        }
    }

    fn collective(&mut self, op: Op) {
        self.close_block();
        let counters = self.dialect.counting_arguments();
        let (test, statement) = match op {
            Op::Leave(test) => (self.get(test).text, "return".to_owned()),
            Op::Run(routine, group, test) => {
                (self.get(test).text, self.dialect.run(routine, &self.get(group).text))
            }
            Op::Await(Wait { counter, count, mark, alarm, .. }) => {
                let operands = [counter, count, mark, alarm].map(|each| self.get(each).text);
                (format!("!wait_for({counters}, {})", operands.join(", ")), "return".to_owned())
            }
            Op::Signal(_, counter, test) => {
                (self.get(test).text, format!("signal({counters}, {})", self.get(counter)))
            }
            _ => unreachable!("it is not collective"),
        };
        self.line(&format!("if ({test}) {{ {statement}; }}"));
    }

    fn barrier(&mut self, orders_global_memory: bool) {
        self.close_block();
        self.dialect.barrier(orders_global_memory).iter().for_each(|line| self.line(line));
        self.text.push('\n');
    }

    /// Makes the open block one that this access can join.
    fn enter_block(&mut self, position: usize, guard: Option<Value>) {
        self.inherit_block(position);
        if guard != self.block.guard || self.awaits_block[position] == self.block.number {
            self.close_block();
            self.block.guard = guard;
        }
    }

    /// Prints the open block, between its variables and the statements that use them.
    fn close_block(&mut self) {
        let next = Block { number: self.block.number + 1, ..Block::default() };
        let Block { guard, variables, inside, after, .. } = mem::replace(&mut self.block, next);
        let Some(guard) = guard else { return };
        for alike in variables.chunk_by(|a, b| a.0 == b.0) {
            let names: Vec<String> = alike.iter().map(|(_, name)| name.clone()).collect();
            self.dialect.declare_zeros(&names, alike[0].0).iter().for_each(|line| self.line(line));
        }
        let test = self.get(guard);
        if let [statement] = &inside[..] {
            self.line(&format!("if ({test}) {{ {statement} }}"));
        } else {
            self.line(&format!("if ({test}) {{"));
            inside.iter().for_each(|statement| self.line(&format!("    {statement}")));
            self.line("}");
        }
        after.iter().for_each(|statement| self.line(statement));
    }

    /// Notes that a value depends on the latest block that any of its operands does.
    fn inherit_block(&mut self, position: usize) {
        let mut latest = 0;
        self.kernel.ops[position]
            .visit_operands(|operand| latest = latest.max(self.awaits_block[operand.0 as usize]));
        self.awaits_block[position] = latest;
    }

    fn define(&mut self, position: usize, value: &str) -> Expression {
        let name = self.new_name(position);
        let statement = self.dialect.define(&name, self.types[position], value);
        if self.awaits_block[position] == self.block.number {
            self.block.after.push(statement);
        } else {
            self.line(&statement);
        }
        Expression::atom(name)
    }

    /// A letter for the type, and a serial number. `f` and `i` would clash with `f32` and `i32`.
    fn new_name(&mut self, position: usize) -> String {
        let letter = match self.types[position] {
            Type::Integer => 'n',
            Type::Bool => 'b',
            Type::Pair => 'z',
            _ => 'x',
        };
        self.names += 1;
        format!("{letter}{}", self.names)
    }

    fn get(&self, value: Value) -> Expression {
        self.expressions[value.0 as usize].clone().expect("an operand has a result")
    }

    fn location(&self, Address { memory, index, offset, .. }: Address) -> Location {
        Location { memory: memory as usize, index: self.get(index), offset }
    }

    fn line(&mut self, statement: &str) {
        writeln!(self.text, "    {statement}").expect("a string takes any text");
    }
}

/// Whether each value is computed for just one use before the next barrier. Moving it past a
/// barrier would keep its operands in registers for longer.
fn used_once_nearby(kernel: &Kernel) -> Vec<bool> {
    let mut uses = vec![0u32; kernel.ops.len()];
    let mut last_barrier = 0;
    for (position, op) in kernel.ops.iter().enumerate() {
        if *op == Op::Barrier {
            last_barrier = position as u32;
        }
        op.visit_operands(|Value(operand)| {
            // A use beyond a barrier counts twice, and so rules the value out.
            uses[operand as usize] += if operand < last_barrier { 2 } else { 1 };
        });
    }
    uses.into_iter().map(|uses| uses == 1).collect()
}
