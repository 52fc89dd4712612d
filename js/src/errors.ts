/** What went wrong. */
export type ErrorCode =
  /** A transform, convolution, pipeline or function cannot be as it was described. */
  | "description"
  /** A buffer, texture, array, parameter or length does not suit the plan. */
  | "operand"
  /** A limit of the device or of prismfft is too low. */
  | "limit"
  | "out-of-memory"
  /** The device refused something, or was lost. */
  | "device"
  /** Something was used after its `destroy`. */
  | "destroyed";

/** Every failure of this package. */
export class PrismfftError extends Error {
  override readonly name = "PrismfftError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Calls the planner, which throws a string of JSON. A mistake there has this code. */
export function asking<T>(code: "description" | "operand", call: () => T): T {
  try {
    return call();
  } catch (thrown) {
    if (typeof thrown !== "string") throw thrown;
    const { isLimit, message } = JSON.parse(thrown) as { isLimit: boolean; message: string };
    throw new PrismfftError(isLimit ? "limit" : code, message);
  }
}

/** JSON for the planner. NaN and infinities become strings, which it refuses; `null` would mean a default. */
export function json(value: unknown): string {
  return JSON.stringify(value ?? null, (key, each: unknown) => {
    if (ArrayBuffer.isView(each)) return Array.from(each as Float64Array);
    return typeof each === "number" && !Number.isFinite(each) ? `${key}: ${String(each)}` : each;
  });
}

/** Does some work on a device, whose errors then reach the caller and not the application's handler. */
export async function guarded<T>(device: GPUDevice, work: () => Promise<T>): Promise<T> {
  const filters = ["validation", "internal", "out-of-memory"] as const;
  for (const filter of filters) device.pushErrorScope(filter);
  // The scopes cover what it does before its first wait.
  const outcome = Promise.allSettled([(async (): Promise<T> => work())()]);
  const [memory, ...others] = await Promise.all(filters.map(() => device.popErrorScope()));
  const [result] = await outcome;
  if (result.status === "rejected" && result.reason instanceof PrismfftError) throw result.reason;
  const cause = memory ?? others.find((error) => error !== null);
  if (cause) throw new PrismfftError(memory ? "out-of-memory" : "device", cause.message, { cause });
  if (result.status === "fulfilled") return result.value;
  if (!(result.reason instanceof DOMException)) throw result.reason;
  throw new PrismfftError("device", result.reason.message, { cause: result.reason });
}
