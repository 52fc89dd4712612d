/** Building a whole job. Shapes broadcast, and each operation means what NumPy's of its name does. */

import type { Graph } from "../planner/prismfft_js.js";
import { PrismfftError, asking, json } from "./errors.js";
import type {
  Extent,
  Frames,
  InputOptions,
  Kind,
  Layout,
  MelBank,
  Norm,
  NumberType,
  Padding,
} from "./options.js";

export type Value = Expr | number;
type Axes = readonly number[];

/** A pipeline under construction, valid only inside `build`. A mistake is thrown at once. */
export class Pipeline {
  readonly #operands = new Set<string>();
  #graph: Graph | undefined;

  /** @internal */
  constructor(graph: Graph) {
    this.#graph = graph;
  }

  input(name: string, shape: readonly Extent[], options: InputOptions = {}): Expr {
    return this.node((graph) => graph.input(this.#newOperand(name), json(shape), json(options)));
  }

  /** A number that each binding or run is given. */
  parameter(name: string): Expr {
    return this.node((graph) => graph.parameter(checkedName(name)));
  }

  /** A complex constant has two numbers for each element. */
  constant(shape: readonly number[], numbers: ArrayLike<number>, { complex = false } = {}): Expr {
    return this.node((graph) => graph.constant(json(shape), Float64Array.from(numbers), complex));
  }

  scalar(value: number): Expr {
    return this.node((graph) => graph.scalar(value));
  }

  output(name: string, value: Expr, layout: Layout = {}): void {
    this.ask((graph) => {
      graph.output(this.#newOperand(name), this.numberOf(value), json(layout));
    });
  }

  /** @internal */
  numberOf(value: Value): number {
    if (typeof value === "number") return this.scalar(value).number;
    if (value instanceof Expr && value.pipeline === this) return value.number;
    throw new PrismfftError(
      "description",
      "a value is neither a number nor a node of this pipeline",
    );
  }

  /** @internal */
  node(add: (graph: Graph) => number): Expr {
    return new Expr(this, this.ask(add));
  }

  /** @internal */
  ask<T>(call: (graph: Graph) => T): T {
    const graph = this.#graph;
    if (!graph) throw new PrismfftError("destroyed", "this pipeline has been planned already");
    return asking("description", () => call(graph));
  }

  /** @internal */
  close(): void {
    this.#graph?.free();
    this.#graph = undefined;
  }

  /** Inputs and outputs are the keys of one object in `bind`. */
  #newOperand(name: string): string {
    if (this.#operands.has(checkedName(name)))
      throw new PrismfftError("description", `two inputs or outputs have the name "${name}"`);
    this.#operands.add(name);
    return name;
  }
}

/** The planner's glue would take anything for a string, and read outside its memory. */
function checkedName(name: unknown): string {
  if (typeof name === "string") return name;
  throw new PrismfftError("description", "the first argument is a name, and must be a string");
}

/** An array in a pipeline. Negative axes count from the end. */
export class Expr {
  /** @internal */
  readonly pipeline: Pipeline;
  /** @internal */
  readonly number: number;

  /** @internal */
  constructor(pipeline: Pipeline, number: number) {
    this.pipeline = pipeline;
    this.number = number;
  }

  /** A variable length counts as its `most`. */
  get shape(): number[] {
    return [...this.pipeline.ask((graph) => graph.shape(this.number))];
  }

  #apply(name: string, ...values: Value[]): Expr {
    const nodes = Uint32Array.from(values, (value) => this.pipeline.numberOf(value));
    return this.pipeline.node((graph) => graph.apply(name, nodes));
  }

  #operate(operation: Record<string, unknown>): Expr {
    return this.pipeline.node((graph) => graph.operate(this.number, json(operation)));
  }

  add(other: Value): Expr {
    return this.#apply("add", this, other);
  }
  sub(other: Value): Expr {
    return this.#apply("subtract", this, other);
  }
  mul(other: Value): Expr {
    return this.#apply("multiply", this, other);
  }
  div(other: Value): Expr {
    return this.#apply("divide", this, other);
  }
  pow(other: Value): Expr {
    return this.#apply("pow", this, other);
  }
  min(other: Value): Expr {
    return this.#apply("min", this, other);
  }
  max(other: Value): Expr {
    return this.#apply("max", this, other);
  }
  /** With this as its real part. */
  complex(im: Value): Expr {
    return this.#apply("complex", this, im);
  }
  neg(): Expr {
    return this.#apply("negate", this);
  }
  conj(): Expr {
    return this.#apply("conj", this);
  }
  re(): Expr {
    return this.#apply("re", this);
  }
  im(): Expr {
    return this.#apply("im", this);
  }
  abs(): Expr {
    return this.#apply("abs", this);
  }
  squaredAbs(): Expr {
    return this.#apply("squared_abs", this);
  }
  arg(): Expr {
    return this.#apply("arg", this);
  }
  sqrt(): Expr {
    return this.#apply("sqrt", this);
  }
  exp(): Expr {
    return this.#apply("exp", this);
  }
  log(): Expr {
    return this.#apply("log", this);
  }
  sin(): Expr {
    return this.#apply("sin", this);
  }
  cos(): Expr {
    return this.#apply("cos", this);
  }

  /** This and the other comparisons give 1 or 0. */
  less(other: Value): Expr {
    return this.#apply("less", this, other);
  }
  lessEqual(other: Value): Expr {
    return this.#apply("less_equal", this, other);
  }
  greater(other: Value): Expr {
    return this.#apply("less", other, this);
  }
  greaterEqual(other: Value): Expr {
    return this.#apply("less_equal", other, this);
  }
  equal(other: Value): Expr {
    return this.#apply("equal", this, other);
  }
  notEqual(other: Value): Expr {
    return this.#apply("not_equal", this, other);
  }
  /** `numpy.where`, with this as the condition. */
  select(ifTrue: Value, ifFalse: Value): Expr {
    return this.#apply("select", this, ifTrue, ifFalse);
  }
  /** Rounds to nearest, and saturates. An output of it is stored as that type. */
  cast(type: NumberType): Expr {
    return this.#operate({ cast: type });
  }
  /** Ten times the logarithm of a power, and at least the floor. */
  decibels(floor: number): Expr {
    return this.#operate({ decibels: floor });
  }

  transform(kind: Kind, axes: Axes, norm?: Norm): Expr {
    return this.#operate({ transform: [kind, axes, norm] });
  }
  fft(axes: Axes, norm?: Norm): Expr {
    return this.transform("fft", axes, norm);
  }
  ifft(axes: Axes, norm?: Norm): Expr {
    return this.transform("ifft", axes, norm);
  }
  rfft(axes: Axes, norm?: Norm): Expr {
    return this.transform("rfft", axes, norm);
  }
  /** `length` is that of the result along the last of the axes. */
  irfft(axes: Axes, length: number, norm?: Norm): Expr {
    return this.#operate({ irfft: [axes, length, norm] });
  }
  /** The frequency, in cycles per sample, of each bin of an `fft` or `rfft`. */
  frequency(axis: number): Expr {
    return this.#operate({ frequency: axis });
  }
  /** From `[..., samples]` to `[..., frames, bins]`. */
  stft(frames: Frames): Expr {
    return this.#operate({ stft: frames });
  }
  istft(frames: Frames, length?: number): Expr {
    return this.#operate({ istft: [frames, length] });
  }
  /** From `[..., samples]` to the power of `[..., frames, bands]`. */
  melSpectrogram(frames: Frames, bank: MelBank): Expr {
    return this.#operate({ melSpectrogram: [frames, bank] });
  }

  broadcast(shape: readonly number[]): Expr {
    return this.#operate({ broadcast: shape });
  }
  /** `start` and `end` are not negative. A negative `step` walks that same range from its end. */
  slice(axis: number, start: number, end?: number, step = 1): Expr {
    return this.#operate({ slice: [axis, start, end, step] });
  }
  roll(axis: number, shift: number): Expr {
    return this.#operate({ roll: [axis, shift] });
  }
  pad(axis: number, before: number, after: number, padding: Padding = "zero"): Expr {
    return this.#operate({ pad: [axis, before, after, padding] });
  }
  /** Drops points or adds zeros, up to a length. */
  fit(axis: number, length: number): Expr {
    return this.#operate({ fit: [axis, length] });
  }
  frames(axis: number, length: number, hop: number): Expr {
    return this.#operate({ frames: [axis, length, hop] });
  }
  overlapAdd(axis: number, hop: number): Expr {
    return this.#operate({ overlapAdd: [axis, hop] });
  }
  coordinate(axis: number): Expr {
    return this.#operate({ coordinate: axis });
  }
  expandDims(axis: number): Expr {
    return this.#operate({ expandDims: axis });
  }
  flip(axis: number): Expr {
    return this.#operate({ flip: axis });
  }
  detrend(axis: number): Expr {
    return this.#operate({ detrend: axis });
  }
  permute(axes: Axes): Expr {
    return this.#operate({ permute: axes });
  }
  squeeze(axes: Axes): Expr {
    return this.#operate({ squeeze: axes });
  }
  fftshift(axes: Axes): Expr {
    return this.#operate({ fftshift: axes });
  }
  ifftshift(axes: Axes): Expr {
    return this.#operate({ ifftshift: axes });
  }
  sum(axes: Axes): Expr {
    return this.#operate({ sum: axes });
  }
  mean(axes: Axes): Expr {
    return this.#operate({ mean: axes });
  }
  amax(axes: Axes): Expr {
    return this.#operate({ amax: axes });
  }
  amin(axes: Axes): Expr {
    return this.#operate({ amin: axes });
  }
}
