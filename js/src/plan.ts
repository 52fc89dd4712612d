/** What has been planned, and the ways to run it. */

import { Binding, type BufferRange, type Operand } from "./binding.js";
import { Buffers, Usage, checkArray, download, inWords } from "./buffers.js";
import { PrismfftError, guarded } from "./errors.js";
import type { ArrayInfo, NumberArray, PlanInfo, Settings } from "./options.js";
import type { Program } from "./program.js";

/** A compiled job, to be bound to any number of buffers. `Result` is the array that `run` gives. */
export class Plan<Result extends NumberArray = Float32Array<ArrayBuffer>> {
  readonly #program: Program;

  /** @internal */
  constructor(program: Program) {
    this.#program = program;
  }

  /** Its passes, and the shapes and sizes of its operands. */
  describe(settings: Settings = {}): PlanInfo {
    return this.#program.describe(settings);
  }

  /** The size of a buffer for its one input. */
  get inputBytes(): number {
    return inWords(only(this.describe().inputs)[1].bytes);
  }

  /** The size of a buffer for its one output. */
  get outputBytes(): number {
    return inWords(only(this.describe().outputs)[1].bytes);
  }

  /** The shape of its one output. */
  get outputShape(): readonly number[] {
    return only(this.describe().outputs)[1].shape;
  }

  /**
   * Checks the operands, and prepares all that recording needs. They are `input` and `output`, or have
   * the names that a pipeline gave them. Without `scratch`, the binding allocates what it needs.
   */
  bind(
    operands: Readonly<Record<string, Operand>>,
    options: Settings & { scratch?: GPUBuffer | BufferRange } = {},
  ): Binding {
    const { scratch, ...settings } = options;
    return new Binding(this.#program, operands, settings, scratch);
  }

  /** Uploads its one input, runs, and downloads its one output. */
  async run(input: NumberArray, settings: Settings = {}): Promise<Result> {
    const [name] = only(this.describe(settings).inputs);
    return only(await this.runAll({ [name]: input }, settings))[1];
  }

  /** The same for any number of inputs and outputs, by their names. */
  async runAll(
    arrays: Readonly<Record<string, NumberArray>>,
    settings: Settings = {},
  ): Promise<Record<string, Result>> {
    const [{ inputs, outputs, inPlace }, { device }] = [this.describe(settings), this.#program];
    const buffers = new Buffers(device);
    const upload = ([name, data]: [string, NumberArray]): [string, GPUBuffer] => {
      const info = Object.hasOwn(inputs, name) ? inputs[name] : undefined;
      if (!info) throw new PrismfftError("operand", `this plan has no input "${name}"`);
      checkArray(name, data, info);
      return [
        inPlace ? "output" : name,
        buffers.create(data.byteLength, Usage.STORAGE | Usage.COPY_SRC, data),
      ];
    };
    if ([inputs, outputs].some((all) => Object.values(all).some(({ texture }) => texture))) {
      throw new PrismfftError("operand", "a plan with a texture can only be bound");
    }
    const work = async (): Promise<Record<string, Result>> => {
      const operands = new Map(Object.entries(arrays).map(upload));
      const results = Object.entries(outputs).map(([name, info]) => {
        const buffer =
          operands.get(name) ?? buffers.create(info.bytes, Usage.STORAGE | Usage.COPY_SRC);
        if (!inPlace || operands.size > 0) operands.set(name, buffer);
        return {
          name,
          info,
          buffer,
          staging: buffers.create(info.bytes, Usage.MAP_READ | Usage.COPY_DST),
        };
      });
      submit(device, this.bind(Object.fromEntries(operands), settings), (encoder) => {
        for (const { buffer, staging } of results)
          encoder.copyBufferToBuffer(buffer, 0, staging, 0, staging.size);
      });
      const downloads = results.map(
        async ({ name, info, staging }) => [name, await download(staging, info)] as const,
      );
      return Object.fromEntries(await Promise.all(downloads)) as Record<string, Result>;
    };
    try {
      return await guarded(device, work);
    } finally {
      buffers.destroy();
    }
  }

  /** Frees its kernels, its tables and its bindings. Submit what those have recorded first. */
  destroy(): void {
    this.#program.destroy();
  }
}

/** A convolution, which keeps the spectrum of its filter on the device. */
export class ConvolutionPlan extends Plan {
  readonly #filter: Program;
  readonly #spectrum: GPUBuffer;
  #hasFilter = false;

  /** @internal */
  constructor(signal: Program, filter: Program, spectrum: GPUBuffer) {
    super(signal);
    this.#filter = filter;
    this.#spectrum = spectrum;
  }

  override describe(settings: Settings = {}): PlanInfo {
    const info = super.describe(settings);
    const inputs = Object.entries(info.inputs).filter(([name]) => name !== "spectrum");
    return { ...info, inputs: Object.fromEntries(inputs) };
  }

  /** Replaces the filter, for all work that is submitted from now on. */
  async setFilter(filter: Float32Array): Promise<void> {
    const { device } = this.#filter;
    const buffers = new Buffers(device);
    const [, info] = only(this.#filter.describe({}).inputs);
    if (info.texture) throw new PrismfftError("operand", "a filter in a texture needs bindFilter");
    checkArray("filter", filter, info);
    try {
      await guarded(device, () => {
        submit(device, this.bindFilter(buffers.create(filter.byteLength, Usage.STORAGE, filter)));
        return Promise.resolve();
      });
    } finally {
      buffers.destroy();
    }
  }

  /** Binds the transform that replaces the filter. Record it before the convolution. */
  bindFilter(filter: Operand): Binding {
    const binding = new Binding(this.#filter, { input: filter, output: this.#spectrum }, {});
    this.#hasFilter = true;
    return binding;
  }

  override bind(...[operands, options]: Parameters<Plan["bind"]>): Binding {
    if (!this.#hasFilter)
      throw new PrismfftError("operand", "this convolution needs setFilter or bindFilter first");
    return super.bind({ ...operands, spectrum: this.#spectrum }, options);
  }
}

/** Submits a binding and whatever follows it, and destroys the binding. */
function submit(
  device: GPUDevice,
  binding: Binding,
  follow?: (encoder: GPUCommandEncoder) => void,
): void {
  const encoder = device.createCommandEncoder({ label: "prismfft" });
  binding.encode(encoder);
  follow?.(encoder);
  device.queue.submit([encoder.finish()]);
  binding.destroy();
}

export function only<T extends ArrayInfo | NumberArray>(
  all: Readonly<Record<string, T>>,
): [string, T] {
  const [first, ...others] = Object.entries(all);
  if (first && others.length === 0) return first;
  throw new PrismfftError(
    "operand",
    "this needs one input and one output: use runAll and describe",
  );
}
