/** A plan with the caller's buffers and textures. */

import { Buffers, Usage } from "./buffers.js";
import { PrismfftError } from "./errors.js";
import type { ArrayInfo, Settings } from "./options.js";
import type { Launch, Program } from "./program.js";

/** `GPUTextureUsage` */
const TextureUsage = { TEXTURE_BINDING: 0x4, STORAGE_BINDING: 0x8 };

/** Some bytes of a buffer, by default up to its end. They may start at any element. */
export interface BufferRange {
  buffer: GPUBuffer;
  offset?: number;
  size?: number;
}

/** One mip level of a texture, from one of its layers on. */
export interface TexturePart {
  texture: GPUTexture;
  mipLevel?: number;
  firstLayer?: number;
  /** The column and row where the array starts, if it is only a rectangle of the level. */
  origin?: readonly [number, number];
}

export type Operand = GPUBuffer | BufferRange | GPUTexture | TexturePart;

/** An operand as the planner checks it, and as a group takes it. */
interface Checked {
  name: string | null;
  whole: GPUBuffer | GPUTexture;
  part: Record<string, unknown>;
  view?: GPUTextureView;
}

/** A plan with its operands. Recording it creates nothing and waits for nothing. */
export class Binding {
  readonly #program: Program;
  readonly #buffers: Buffers;
  readonly #label: string;
  #dispatches:
    { pipeline: GPUComputePipeline; group: GPUBindGroup; grid: [number, number] }[] | undefined;

  /** @internal */
  constructor(
    program: Program,
    operands: Readonly<Record<string, Operand>>,
    settings: Settings,
    scratch?: GPUBuffer | BufferRange,
  ) {
    const { title, inputs, outputs, scratchBytes } = program.describe(settings);
    this.#program = program;
    this.#buffers = new Buffers(program.device);
    this.#label = `prismfft ${title}`;
    try {
      const given = Object.entries(operands).map(([name, operand]) => {
        const isInput = Object.hasOwn(inputs, name);
        if (!isInput && !Object.hasOwn(outputs, name))
          refuse(name, `is not one of ${Object.keys({ ...inputs, ...outputs }).join(", ")}`);
        return checked(name, operand, (isInput ? inputs : outputs)[name], isInput);
      });
      if (scratchBytes > 0) {
        given.push(checked(null, scratch ?? this.#buffers.create(scratchBytes, Usage.STORAGE)));
      }
      const resource = (whole: unknown): number =>
        given.findIndex((other) => other.whole === whole);
      const listed = given.map(({ name, whole, part }) => ({
        name,
        resource: resource(whole),
        ...part,
      }));
      this.#dispatches = program.launches(settings, listed).map((launch) => {
        const pipeline = program.pipeline(launch);
        return { pipeline, group: this.#group(pipeline, launch, given), grid: launch.grid };
      });
    } catch (error) {
      this.#buffers.destroy();
      throw error;
    }
    program.dependents.add(this);
  }

  /** Records the work into an open pass, whose pipeline and bind group 0 it replaces. */
  record(pass: GPUComputePassEncoder): void {
    if (!this.#dispatches)
      throw new PrismfftError("destroyed", "this binding or its plan has been destroyed");
    pass.pushDebugGroup(this.#label);
    for (const { pipeline, group, grid } of this.#dispatches) {
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(...grid);
    }
    pass.popDebugGroup();
  }

  /** Records the work as a compute pass of its own. */
  encode(encoder: GPUCommandEncoder): void {
    const pass = encoder.beginComputePass({ label: "prismfft" });
    try {
      this.record(pass);
    } finally {
      pass.end();
    }
  }

  /** Frees its uniforms and its own scratch. Submit what it has recorded first. */
  destroy(): void {
    this.#dispatches = undefined;
    this.#buffers.destroy();
  }

  #group(pipeline: GPUComputePipeline, launch: Launch, given: Checked[]): GPUBindGroup {
    const uniform = this.#buffers.create(
      launch.uniform.length,
      Usage.UNIFORM,
      Uint8Array.from(launch.uniform),
    );
    const resources = launch.entries.map((entry) => {
      if ("texture" in entry) return given[entry.texture]?.view;
      const { held, operand, offset, size } = entry;
      // A binding cannot be empty, nor overlap one that is written.
      if (size === 0) return { buffer: this.#buffers.create(0, Usage.STORAGE) };
      return {
        buffer: held === null ? given[operand ?? -1]?.whole : this.#program.held[held],
        offset,
        size,
      };
    });
    const entries = [{ buffer: uniform }, ...resources].map((resource, binding) => ({
      binding,
      resource: resource as GPUBindingResource,
    }));
    return this.#program.device.createBindGroup({
      label: this.#label,
      layout: pipeline.getBindGroupLayout(0),
      entries,
    });
  }
}

function refuse(name: string | null, reason: string): never {
  throw new PrismfftError("operand", `${name === null ? "the scratch" : `"${name}"`} ${reason}`);
}

/** An ignored field, such as a view's `baseMipLevel`, would select other data than was meant. */
function checkNoOthers(name: string | null, others: object, known: string): void {
  const [field] = Object.keys(others);
  if (field !== undefined) refuse(name, `has the field "${field}", which is not one of ${known}`);
}

function checked(
  name: string | null,
  operand: Operand,
  info?: ArrayInfo,
  isInput = false,
): Checked {
  const part =
    operand instanceof GPUBuffer
      ? { buffer: operand }
      : operand instanceof GPUTexture
        ? { texture: operand }
        : (Object(operand) as BufferRange | TexturePart);
  if ("buffer" in part && part.buffer instanceof GPUBuffer && !info?.texture)
    return checkedRange(name, part);
  if ("texture" in part && part.texture instanceof GPUTexture && info?.texture) {
    return checkedLevel(name, part, info.texture, isInput);
  }
  return refuse(name, `must be a ${info?.texture ? "GPUTexture" : "GPUBuffer"}, or a part of one`);
}

function checkedRange(
  name: string | null,
  { buffer, offset = 0, size = buffer.size - offset, ...others }: BufferRange,
): Checked {
  checkNoOthers(name, others, "buffer, offset, size");
  if (!(buffer.usage & Usage.STORAGE)) refuse(name, "was created without the usage STORAGE");
  if (size < 0 || offset + size > buffer.size)
    refuse(name, `ends after its buffer of ${buffer.size} bytes`);
  // Only whole words of a buffer can be bound.
  const inWords = Math.max(0, Math.min(size, buffer.size - (buffer.size % 4) - offset));
  return { name, whole: buffer, part: { range: { offset, size: inWords } } };
}

function checkedLevel(
  name: string | null,
  { texture, mipLevel = 0, firstLayer = 0, origin, ...others }: TexturePart,
  { format, layered, layers }: NonNullable<ArrayInfo["texture"]>,
  isInput: boolean,
): Checked {
  checkNoOthers(name, others, "texture, mipLevel, firstLayer, origin");
  const usage = isInput ? "TEXTURE_BINDING" : "STORAGE_BINDING";
  // A view cannot be empty, though a batch can.
  const arrayLayerCount = Math.max(layers, 1);
  if (texture.dimension !== "2d" || texture.sampleCount > 1)
    refuse(name, "is no 2-D texture with one sample");
  if (texture.format !== format)
    refuse(name, `is a texture of ${texture.format}, but the plan needs ${format}`);
  if (!(texture.usage & TextureUsage[usage]))
    refuse(name, `was created without the usage ${usage}`);
  if (!(mipLevel >= 0 && mipLevel < texture.mipLevelCount))
    refuse(name, `has no mip level ${mipLevel}`);
  if (!(firstLayer >= 0 && firstLayer + arrayLayerCount <= texture.depthOrArrayLayers))
    refuse(name, "has too few layers");
  const view = texture.createView({
    label: "prismfft",
    dimension: layered ? "2d-array" : "2d",
    baseMipLevel: mipLevel,
    mipLevelCount: 1,
    baseArrayLayer: firstLayer,
    arrayLayerCount,
  });
  const size = [texture.width, texture.height].map((side) => Math.max(side >> mipLevel, 1));
  return { name, whole: texture, part: { level: { size, origin } }, view };
}
