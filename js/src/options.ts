/** The descriptions of what can be planned. They mean what NumPy's and SciPy's do. */

export type Kind =
  "fft" | "ifft" | "rfft" | "irfft" | `${"dct" | "idct" | "dst" | "idst"}${1 | 2 | 3 | 4}`;
export type Norm = "backward" | "ortho" | "forward";
export type Padding = "zero" | "reflect" | "edge" | "wrap";
export type NumberType = "f32" | "f16" | "bf16" | "i8" | "u8" | "i16" | "u16" | "i32";
export type TexelFormat =
  | "r32float"
  | "rg32float"
  | "rgba16float"
  | "rgba32float"
  | `${"rgba" | "bgra"}8unorm${"" | "-srgb"}`;

/** A complex number is two of its elements. A 16-bit float is its bits in a `Uint16Array`. */
export type NumberArray =
  Float32Array | Int8Array | Uint8Array | Uint8ClampedArray | Int16Array | Uint16Array | Int32Array;

/** Where an array lies. By default it is row-major in a buffer. A complex number is one element. */
export type Layout =
  | { strides?: readonly number[]; offset?: number }
  /** The array is `[height, width]` or `[height, width, channels]`, after an axis of layers if any. */
  | { texture: TexelFormat; layered?: boolean };

export interface TransformOptions {
  kind: Kind;
  /** For `rfft` and `irfft`, that of the real array. */
  shape: readonly number[];
  /** All by default. Negative ones count from the end. */
  axes?: readonly number[];
  norm?: Norm;
  /** A further factor on the result. */
  scale?: number;
  /** How the numbers are stored. The arithmetic is always f32. */
  precision?: "f32" | "f16";
  /** The plan then takes only an output, which holds the input first. Real rows are padded to the spectrum's. */
  inPlace?: boolean;
  inputLayout?: Layout;
  outputLayout?: Layout;
}

export interface ConvolutionOptions {
  shape: readonly number[];
  filterShape: readonly number[];
  axes?: readonly number[];
  mode?: "full" | "same" | "valid" | "circular";
  complex?: boolean;
  correlate?: boolean;
  inputLayout?: Layout;
  filterLayout?: Layout;
  outputLayout?: Layout;
}

/** A length, or one that each run chooses, up to `most`. */
export type Extent = number | { name: string; most: number };

export interface InputOptions {
  /** By default `f32`. */
  type?: NumberType;
  complex?: boolean;
  layout?: Layout;
}

/** How a signal is cut into frames. The defaults are librosa's. */
export interface Frames {
  frameLength: number;
  /** By default a quarter of a frame. */
  hop?: number;
  /** A periodic window, by default `hann`, or its numbers. */
  window?:
    | "hann"
    | "hamming"
    | "blackman"
    | "blackmanharris"
    | "bartlett"
    | "boxcar"
    | readonly number[]
    | Float32Array
    | Float64Array;
  /** The padding with which frames are centred, by default `zero`. */
  center?: Padding | "none";
}

export interface MelBank {
  sampleRate: number;
  bands: number;
  /** In hertz. By default from 0 to half the sample rate. */
  range?: readonly [number, number];
  /** HTK's scale, in place of Slaney's. */
  htk?: boolean;
}

export interface StftOptions extends Frames {
  /** `[..., samples]` */
  shape: readonly Extent[];
  type?: NumberType;
}

export interface IstftOptions extends Frames {
  /** `[..., frames, bins]` */
  shape: readonly Extent[];
  /** The samples of the result. */
  length?: number;
}

export interface LogMelOptions extends StftOptions, MelBank {
  /** The least level in decibels, by default -100. */
  floor?: number;
}

export interface FunctionOptions {
  kind: "fft" | "ifft";
  length: number;
  /** Those of the workgroup. They must divide the length. */
  threads: number;
  /** By default one such as `fft256`. */
  name?: string;
  language?: "wgsl" | "hip";
  /** The most workgroup memory that it may take, by default 16 KiB. */
  workgroupBytes?: number;
}

/** What a binding or a run may choose without compiling anything. */
export interface Settings {
  parameters?: Readonly<Record<string, number>>;
  /** Variable lengths. Those that are left out have their most. */
  lengths?: Readonly<Record<string, number>>;
  /** Only the first so many indices of an axis 0 that is not transformed. */
  batch?: number;
}

/** An input or an output. */
export interface ArrayInfo {
  readonly shape: readonly number[];
  readonly type: NumberType;
  readonly complex: boolean;
  /** What it takes of a buffer, or 0 if it is a texture. */
  readonly bytes: number;
  readonly texture: { format: TexelFormat; layered: boolean; layers: number } | null;
}

/** What a plan does and needs. */
export interface PlanInfo {
  readonly title: string;
  /** A line for people on each trip through memory. */
  readonly passes: readonly string[];
  readonly inputs: Readonly<Record<string, ArrayInfo>>;
  readonly outputs: Readonly<Record<string, ArrayInfo>>;
  readonly inPlace: boolean;
  readonly scratchBytes: number;
}
