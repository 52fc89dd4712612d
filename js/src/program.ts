/** A plan's kernels and tables on a device. */

import type { Compiled } from "../planner/prismfft_js.js";
import { Buffers, Usage } from "./buffers.js";
import { Dependents } from "./dependents.js";
import { PrismfftError, asking, guarded, json } from "./errors.js";
import type { ArrayInfo, PlanInfo, Settings } from "./options.js";

/** `GPUShaderStage.COMPUTE` */
const COMPUTE = 0x4;

/** One dispatch, as the planner lists it. Its entries follow its uniform. */
export interface Launch {
  kernel: number;
  writable: number[];
  grid: [number, number];
  uniform: number[];
  entries: (
    | { held: number | null; operand: number | null; offset: number; size: number }
    | { texture: number }
  )[];
}

interface Kernel {
  name: string;
  code: string;
  entries: Omit<GPUBindGroupLayoutEntry, "binding" | "visibility">[];
}

type Described = Omit<PlanInfo, "inputs" | "outputs"> &
  Record<"inputs" | "outputs", [string, ArrayInfo][]>;

export class Program {
  /** What is destroyed with it, such as its bindings. */
  readonly dependents = new Dependents();
  /** Its tables and constants. */
  readonly held: GPUBuffer[] = [];
  readonly buffers: Buffers;
  readonly #pipelines = new Map<string, GPUComputePipeline>();
  #compiled: Compiled | undefined;

  constructor(
    readonly device: GPUDevice,
    compiled: Compiled,
  ) {
    this.#compiled = compiled;
    this.buffers = new Buffers(device);
  }

  /** Uploads the tables and compiles the kernels. */
  async load(): Promise<void> {
    const [kernels = 0, held = 0] = this.#ask((compiled) => compiled.counts());
    await guarded(this.device, async () => {
      for (let number = 0; number < held; number++) {
        const contents = this.#ask((compiled) => compiled.held(number));
        this.held.push(this.buffers.create(contents.length, Usage.STORAGE, contents));
      }
      const compile = async (_: unknown, kernel: number): Promise<void> => {
        const pipeline = await this.device.createComputePipelineAsync(this.#descriptor(kernel, []));
        this.#pipelines.set(String(kernel), pipeline);
      };
      await Promise.all(Array.from({ length: kernels }, compile));
    });
  }

  describe(settings: Settings): PlanInfo {
    const info = JSON.parse(
      this.#ask((compiled) => compiled.describe(listed(settings))),
    ) as Described;
    return {
      ...info,
      inputs: Object.fromEntries(info.inputs),
      outputs: Object.fromEntries(info.outputs),
    };
  }

  launches(settings: Settings, operands: unknown[]): Launch[] {
    return JSON.parse(
      this.#ask((compiled) => compiled.launches(listed(settings), json(operands))),
    ) as Launch[];
  }

  /** A kernel that reads a buffer which it also writes is compiled once more, with other declarations. */
  pipeline({ kernel, writable }: Launch): GPUComputePipeline {
    const key = [kernel, ...writable].join();
    const pipeline =
      this.#pipelines.get(key) ??
      this.device.createComputePipeline(this.#descriptor(kernel, writable));
    this.#pipelines.set(key, pipeline);
    return pipeline;
  }

  destroy(): void {
    this.dependents.destroy();
    this.buffers.destroy();
    this.#pipelines.clear();
    this.#compiled?.free();
    this.#compiled = undefined;
  }

  #descriptor(number: number, writable: number[]): GPUComputePipelineDescriptor {
    const text = this.#ask((compiled) => compiled.kernel(number, Uint32Array.from(writable)));
    const { name, code, entries } = JSON.parse(text) as Kernel;
    const [device, label] = [this.device, `prismfft ${name}`];
    const numbered = entries.map((entry, binding) => ({ ...entry, binding, visibility: COMPUTE }));
    const bindGroupLayouts = [device.createBindGroupLayout({ label, entries: numbered })];
    const layout = device.createPipelineLayout({ label, bindGroupLayouts });
    return { label, layout, compute: { module: device.createShaderModule({ label, code }) } };
  }

  #ask<T>(call: (compiled: Compiled) => T): T {
    const compiled = this.#compiled;
    if (!compiled) throw new PrismfftError("destroyed", "this plan has been destroyed");
    return asking("operand", () => call(compiled));
  }
}

function listed({ parameters = {}, lengths = {}, ...others }: Settings): string {
  return json({
    parameters: Object.entries(parameters),
    lengths: Object.entries(lengths),
    ...others,
  });
}
