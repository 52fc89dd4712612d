// What a user would do with the package. `test_package.py` checks the results.

import { type Binding, type Fft, PrismfftError, prismfft, shaderFunction } from "prismfft";

const [MAP_READ, COPY_SRC, COPY_DST, STORAGE] = [0x1, 0x4, 0x8, 0x80];
const [TEXTURE_COPY_DST, TEXTURE_BINDING] = [0x2, 0x4];

const signal = (length: number) => Float32Array.from({ length }, (_, n) => ((n * n) % 17) - 8);

function upload(device: GPUDevice, data: Float32Array<ArrayBuffer>, usage = STORAGE | COPY_SRC) {
  const buffer = device.createBuffer({ size: data.byteLength, usage: usage | COPY_DST });
  device.queue.writeBuffer(buffer, 0, data);
  return buffer;
}

async function after(device: GPUDevice, work: Pick<Binding, "record">[], buffer: GPUBuffer) {
  const staging = device.createBuffer({ size: buffer.size, usage: MAP_READ | COPY_DST });
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  for (const each of work) each.record(pass);
  pass.end();
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, buffer.size);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(MAP_READ);
  return new Float32Array(staging.getMappedRange());
}

const frames = { frameLength: 64, hop: 16 };

const jobs: Record<string, (fft: Fft) => Promise<ArrayLike<number>>> = {
  async rfft(fft) {
    const plan = await fft.plan({ kind: "rfft", shape: [100, 400], axes: [1] });
    const [input, output] = [signal(plan.inputBytes / 4), signal(plan.outputBytes / 4)].map((x) =>
      upload(fft.device, x),
    );
    return after(fft.device, [plan.bind({ input, output })], output);
  },
  async prime(fft) {
    return (await fft.plan({ kind: "ifft", shape: [9001], norm: "ortho" })).run(signal(2 * 9001));
  },
  async inPlace(fft) {
    return (await fft.plan({ kind: "dct2", shape: [6, 10], inPlace: true, scale: 0.5 })).run(
      signal(60),
    );
  },
  async batch(fft) {
    return (await fft.plan({ kind: "fft", shape: [9, 5], axes: [-1] })).run(signal(20), {
      batch: 2,
    });
  },
  async ranges(fft) {
    const [plan, buffer] = [
      await fft.plan({ kind: "fft", shape: [30] }),
      upload(fft.device, signal(128)),
    ];
    return after(
      fft.device,
      [plan.bind({ input: { buffer, offset: 8 }, output: { buffer, offset: 264 } })],
      buffer,
    );
  },
  async rectangle(fft) {
    const texture = fft.device.createTexture({
      size: [8, 8],
      format: "rgba8unorm",
      usage: TEXTURE_BINDING | TEXTURE_COPY_DST,
    });
    fft.device.queue.writeTexture(
      { texture },
      Uint8Array.from({ length: 256 }, (_, n) => n),
      { bytesPerRow: 32 },
      [8, 8],
    );
    const plan = await fft.plan({
      kind: "rfft",
      shape: [3, 4, 2],
      axes: [0, 1],
      inputLayout: { texture: "rgba8unorm" },
    });
    const output = upload(fft.device, signal(plan.outputBytes / 4));
    return after(fft.device, [plan.bind({ input: { texture, origin: [2, 5] }, output })], output);
  },
  async convolution(fft) {
    const plan = await fft.convolution({ shape: [20, 30], filterShape: [3, 5], mode: "same" });
    await plan.setFilter(signal(15));
    return plan.run(signal(600));
  },
  async stft(fft) {
    return (await fft.stft({ shape: [2, 300], ...frames })).run(signal(600));
  },
  async istft(fft) {
    const plan = await fft.istft({ shape: [2, 19, 33], length: 300, ...frames });
    return plan.run(Float32Array.from(await jobs.stft(fft)));
  },
  async logMel(fft) {
    const shape = [{ name: "samples", most: 16000 }];
    const plan = await fft.logMel({
      shape,
      type: "i16",
      sampleRate: 16000,
      bands: 8,
      center: "reflect",
      ...frames,
    });
    return plan.run(Int16Array.from(signal(333)), { lengths: { samples: 333 } });
  },
  async pipeline(fft) {
    const plan = await fft.pipeline((job) => {
      const [u, gains] = [job.input("u", [12, 10]), job.constant([10], signal(10))];
      const bins = u.mul(gains).rfft([0, 1]);
      job.output(
        "smooth",
        bins.mul(bins.frequency(1).pow(2).mul(job.parameter("dt")).neg().exp()).irfft([0, 1], 10),
      );
      job.output("__proto__", u.add(job.input("v", [10])).amax([1]));
    });
    const results = await plan.runAll({ u: signal(120), v: signal(10) }, { parameters: { dt: 3 } });
    return Object.values(results).flatMap((each) => [...each]);
  },
  async eachFrame(fft) {
    const plan = await fft.pipeline(async (job) => {
      const x = job.input("x", [4]);
      job.output("early", x.neg());
      await new Promise((resolve) => setTimeout(resolve));
      job.output("late", x.mul(job.input("time", [])));
    });
    const [x, early, late, time] = [4, 4, 4, 1].map((n) => upload(fft.device, signal(n)));
    const binding = plan.bind({ x, time, early, late });
    const negated = await plan.runAll({ x: signal(4), time: signal(1) });
    fft.device.queue.writeBuffer(x, 0, negated.early);
    fft.device.queue.writeBuffer(time, 0, Float32Array.of(3));
    return after(fft.device, [binding], late);
  },
  async ownShader({ device }) {
    const code = `${await shaderFunction({ kind: "fft", length: 74, threads: 37, name: "own" })}
      @group(0) @binding(0) var<storage, read_write> data: array<vec2f>;
      @compute @workgroup_size(37) fn main(@builtin(local_invocation_index) t: u32) {
        let y = own(t, own(t, array(data[t], data[t + 37])));
        data[t] = y[0];
        data[t + 37] = y[1];
      }`;
    const pipeline = await device.createComputePipelineAsync({
      layout: "auto",
      compute: { module: device.createShaderModule({ code }) },
    });
    const buffer = upload(device, signal(148));
    const record = (pass: GPUComputePassEncoder) => {
      pass.setPipeline(pipeline);
      pass.setBindGroup(
        0,
        device.createBindGroup({
          layout: pipeline.getBindGroupLayout(0),
          entries: [{ binding: 0, resource: { buffer } }],
        }),
      );
      pass.dispatchWorkgroups(1);
    };
    return after(device, [{ record }], buffer);
  },
};

async function refusals(fft: Fft) {
  const plan = await fft.plan({ kind: "fft", shape: [8] });
  const [input, output] = [upload(fft.device, signal(16)), upload(fft.device, signal(16))];
  const binding = plan.bind({ input, output });
  const mistakes: Record<string, () => unknown> = {
    axis: () => fft.plan({ kind: "fft", shape: [8], axes: [1] }),
    fraction: () => fft.plan({ kind: "fft", shape: [2.5] }),
    nan: () => fft.plan({ kind: "fft", shape: [8], scale: NaN }),
    // @ts-expect-error It is misspelt.
    option: () => fft.plan({ kind: "fft", shape: [8], axis: 0 }),
    huge: () => fft.plan({ kind: "fft", shape: [2 ** 30] }),
    shapes: () => fft.pipeline((job) => job.input("a", [3]).add(job.input("b", [4]))),
    // @ts-expect-error A name is a string.
    name: () => fft.pipeline((job) => job.input(5, [3])),
    twice: () => fft.pipeline((job) => job.output("a", job.input("a", [3]).neg())),
    threads: () => shaderFunction({ kind: "fft", length: 100, threads: 64 }),
    length: () => plan.run(signal(15)),
    type: () => plan.run(new Int32Array(16)),
    missing: () => plan.bind({ input }),
    short: () => plan.bind({ input, output: { buffer: output, size: 56 } }),
    // @ts-expect-error It is misspelt.
    field: () => plan.bind({ input: { buffer: input, byteOffset: 8 }, output }),
    aliased: () => plan.bind({ input, output: input }),
    block: () => {
      const buffer = upload(fft.device, signal(32));
      return plan.bind({ input: { buffer, size: 64 }, output: { buffer, offset: 64 } });
    },
    usage: () => plan.bind({ input, output: upload(fft.device, signal(16), COPY_SRC) }),
    filter: async () => (await fft.convolution({ shape: [8], filterShape: [2] })).run(signal(8)),
    lost: async () => {
      const device = await open();
      const plan = await (await prismfft(device)).plan({ kind: "fft", shape: [2] });
      device.destroy();
      return plan.run(signal(4));
    },
    whilePlanning: async () => {
      const other = await prismfft(fft.device);
      const planning = other.plan({ kind: "fft", shape: [2] });
      other.destroy();
      return planning;
    },
    destroyed: () => (fft.destroy(), binding.encode(fft.device.createCommandEncoder())),
  };
  const found: Record<string, string> = {};
  for (const [name, make] of Object.entries(mistakes)) {
    try {
      found[name] = `nothing: ${String(await make())}`;
    } catch (error) {
      found[name] =
        error instanceof PrismfftError ? `${error.code}: ${error.message}` : String(error);
    }
  }
  return found;
}

async function open() {
  const adapter = await navigator.gpu.requestAdapter();
  if (!adapter) throw new Error("there is no adapter");
  return adapter.requestDevice();
}

// A plan that is kept, and weak references to a plan and a binding that are dropped.
export async function dropped() {
  const fft = await prismfft(await open());
  const [plan, other] = await Promise.all([2, 3].map((n) => fft.plan({ kind: "fft", shape: [n] })));
  const [input, output] = [upload(fft.device, signal(4)), upload(fft.device, signal(4))];
  return { fft, plan, weak: [new WeakRef(other), new WeakRef(plan.bind({ input, output }))] };
}

export async function results() {
  const [device, uncaptured] = [await open(), [] as string[]];
  device.onuncapturederror = (event) => uncaptured.push(event.error.message);
  const [fft, numbers] = [await prismfft(device), {} as Record<string, number[]>];
  for (const [name, job] of Object.entries(jobs)) numbers[name] = Array.from(await job(fft));
  return { numbers, refusals: await refusals(fft), uncaptured };
}
