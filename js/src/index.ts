/** FFTs, convolutions and whole signal jobs on your own WebGPU device. */

export type { Binding, BufferRange, Operand, TexturePart } from "./binding.js";
export { type ErrorCode, PrismfftError } from "./errors.js";
export { type Fft, prismfft, shaderFunction } from "./fft.js";
export type * from "./options.js";
export type { Expr, Pipeline, Value } from "./pipeline.js";
export type { ConvolutionPlan, Plan } from "./plan.js";
