/** Planning on the caller's device. */

import {
  type Compiled,
  Graph,
  Planner,
  shaderFunction as printFunction,
} from "../planner/prismfft_js.js";
import { Usage } from "./buffers.js";
import { Dependents } from "./dependents.js";
import { PrismfftError, asking, guarded, json } from "./errors.js";
import type {
  ConvolutionOptions,
  FunctionOptions,
  IstftOptions,
  LogMelOptions,
  NumberArray,
  StftOptions,
  TransformOptions,
} from "./options.js";
import { Pipeline } from "./pipeline.js";
import { ConvolutionPlan, Plan, only } from "./plan.js";
import { loadPlanner } from "./planner.js";
import { Program } from "./program.js";

/** prismfft on a device. It plans within the limits and features that the device was created with. */
export async function prismfft(device: GPUDevice): Promise<Fft> {
  if (!("GPUDevice" in globalThis && device instanceof GPUDevice)) {
    throw new PrismfftError("device", "prismfft needs a GPUDevice, from adapter.requestDevice()");
  }
  await loadPlanner();
  return new Fft(device);
}

/** The text of an unnormalised FFT that a kernel of your own calls. It needs no device. */
export async function shaderFunction(options: FunctionOptions): Promise<string> {
  await loadPlanner();
  return asking("description", () => printFunction(json(options)));
}

export class Fft {
  readonly device: GPUDevice;
  readonly #programs = new Dependents();
  #planner: Planner | undefined;

  /** @internal */
  constructor(device: GPUDevice) {
    const { limits, features, adapterInfo } = device as Omit<GPUDevice, "adapterInfo"> &
      Partial<GPUDevice>;
    this.device = device;
    this.#planner = new Planner(
      json({
        adapter: [adapterInfo?.vendor, adapterInfo?.description].join(" "),
        narrowestSubgroup: adapterInfo?.subgroupMinSize ?? 0,
        hasF16: features.has("shader-f16"),
        workgroupBytes: limits.maxComputeWorkgroupStorageSize,
        workgroupThreads: Math.min(
          limits.maxComputeInvocationsPerWorkgroup,
          limits.maxComputeWorkgroupSizeX,
        ),
        groupsPerDimension: limits.maxComputeWorkgroupsPerDimension,
        bindingBytes: limits.maxStorageBufferBindingSize,
        bindingAlignment: limits.minStorageBufferOffsetAlignment,
        bindings: limits.maxStorageBuffersPerShaderStage,
        bufferBytes: limits.maxBufferSize,
      }),
    );
  }

  /** Plans a transform, and compiles its kernels. */
  plan(options: TransformOptions & { precision: "f16" }): Promise<Plan<Uint16Array<ArrayBuffer>>>;
  plan(options: TransformOptions): Promise<Plan>;
  async plan(options: TransformOptions): Promise<Plan<NumberArray>> {
    return this.#planOf(this.#ask((planner) => planner.transform(json(options))));
  }

  /** Plans a convolution or a correlation, as SciPy's `fftconvolve` does it. */
  async convolution(options: ConvolutionOptions): Promise<ConvolutionPlan> {
    const both = this.#ask((planner) => planner.convolution(json(options)));
    const [filter, signal] = both.map((compiled) => new Program(this.device, compiled)) as [
      Program,
      Program,
    ];
    signal.dependents.add(filter);
    const { bytes } = only(filter.describe({}).outputs)[1];
    const allocate = (): Promise<GPUBuffer> =>
      Promise.resolve(filter.buffers.create(bytes, Usage.STORAGE));
    const [spectrum] = await this.#loaded(
      signal,
      Promise.all([guarded(this.device, allocate), filter.load(), signal.load()]),
    );
    return new ConvolutionPlan(signal, filter, spectrum);
  }

  /** Plans the job that `build` describes, in as few passes as it can. `build` may be async. */
  async pipeline<Result extends NumberArray = Float32Array<ArrayBuffer>>(
    build: (pipeline: Pipeline) => unknown,
  ): Promise<Plan<Result>> {
    const graph = new Graph();
    const pipeline = new Pipeline(graph);
    let compiled: Compiled;
    try {
      await build(pipeline);
      compiled = this.#ask((planner) => planner.pipeline(graph));
    } finally {
      pipeline.close();
    }
    return this.#planOf(compiled);
  }

  /** Plans a short-time transform, from `[..., samples]` to complex `[..., frames, bins]`. */
  stft({ shape, type, ...frames }: StftOptions): Promise<Plan> {
    return this.pipeline((job) => {
      job.output("output", job.input("input", shape, { type }).stft(frames));
    });
  }

  /** Plans its inverse. */
  istft({ shape, length, ...frames }: IstftOptions): Promise<Plan> {
    return this.pipeline((job) => {
      job.output("output", job.input("input", shape, { complex: true }).istft(frames, length));
    });
  }

  /** Plans a mel spectrogram in decibels, from `[..., samples]` to `[..., frames, bands]`. */
  logMel({
    shape,
    type,
    sampleRate,
    bands,
    range,
    htk,
    floor = -100,
    ...frames
  }: LogMelOptions): Promise<Plan> {
    return this.pipeline((job) => {
      const power = job
        .input("input", shape, { type })
        .melSpectrogram(frames, { sampleRate, bands, range, htk });
      job.output("output", power.decibels(floor));
    });
  }

  /** Destroys all of its plans. The device stays the caller's. */
  destroy(): void {
    this.#programs.destroy();
    this.#planner?.free();
    this.#planner = undefined;
  }

  async #planOf<Result extends NumberArray>(compiled: Compiled): Promise<Plan<Result>> {
    const program = new Program(this.device, compiled);
    await this.#loaded(program, program.load());
    return new Plan(program);
  }

  /** Waits for a program to load, and destroys it if that fails or if this is destroyed. */
  async #loaded<T>(program: Program, loading: Promise<T>): Promise<T> {
    this.#programs.add(program);
    try {
      const loaded = await loading;
      this.#livePlanner();
      return loaded;
    } catch (error) {
      program.destroy();
      throw error;
    }
  }

  #ask<T>(call: (planner: Planner) => T): T {
    return asking("description", () => call(this.#livePlanner()));
  }

  #livePlanner(): Planner {
    if (!this.#planner) throw new PrismfftError("destroyed", "this prismfft has been destroyed");
    return this.#planner;
  }
}
