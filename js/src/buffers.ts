/** Buffers, and arrays on their way to and from them. */

import { PrismfftError } from "./errors.js";
import type { ArrayInfo, NumberArray } from "./options.js";

/** `GPUBufferUsage`, whose flags TypeScript's own library does not declare. */
export const Usage = { MAP_READ: 0x1, COPY_SRC: 0x4, COPY_DST: 0x8, UNIFORM: 0x40, STORAGE: 0x80 };

const ARRAYS = {
  f32: Float32Array,
  f16: Uint16Array,
  bf16: Uint16Array,
  i8: Int8Array,
  u8: Uint8Array,
  i16: Int16Array,
  u16: Uint16Array,
  i32: Int32Array,
};

/** No binding may be smaller than one element, and none has more bytes than this. */
const LEAST_BYTES = 16;

/** WebGPU binds and copies whole words. */
export function inWords(bytes: number): number {
  return 4 * Math.ceil(bytes / 4);
}

/** Buffers that are destroyed together. */
export class Buffers {
  readonly #all: GPUBuffer[] = [];

  constructor(readonly device: GPUDevice) {}

  create(bytes: number, usage: number, contents?: ArrayBufferView): GPUBuffer {
    const size = Math.max(inWords(bytes), LEAST_BYTES);
    const most = this.device.limits.maxBufferSize;
    if (size > most)
      throw new PrismfftError("limit", `bytes in a buffer: ${size} needed, ${most} available`);
    const buffer = this.device.createBuffer({
      label: "prismfft",
      size,
      usage,
      mappedAtCreation: !!contents,
    });
    this.#all.push(buffer);
    if (contents) {
      const from = new Uint8Array(contents.buffer, contents.byteOffset, contents.byteLength);
      new Uint8Array(buffer.getMappedRange()).set(from);
      buffer.unmap();
    }
    return buffer;
  }

  destroy(): void {
    for (const buffer of this.#all.splice(0)) buffer.destroy();
  }
}

/** Fails unless an array holds just what an operand does. */
export function checkArray(name: string, data: NumberArray, { type, bytes }: ArrayInfo): void {
  const wanted = ARRAYS[type];
  // An array of another window or worker has another class of the same name.
  const found = Object.prototype.toString.call(data).slice("[object ".length, -1);
  const alike = { u8: "Uint8ClampedArray", f16: "Float16Array" }[type as string];
  if (found !== wanted.name && found !== alike) {
    throw new PrismfftError(
      "operand",
      `"${name}" has the type ${found}, but the plan needs ${wanted.name}`,
    );
  } else if (data.byteLength !== bytes) {
    const needed = bytes / wanted.BYTES_PER_ELEMENT;
    throw new PrismfftError(
      "operand",
      `"${name}" has ${data.length} numbers, but the plan needs ${needed}`,
    );
  }
}

/** The contents of a buffer that can be mapped, once the work so far is done. */
export async function download(
  staging: GPUBuffer,
  { type, bytes }: ArrayInfo,
): Promise<NumberArray> {
  await staging.mapAsync(Usage.MAP_READ);
  return new ARRAYS[type](staging.getMappedRange().slice(0, bytes));
}
