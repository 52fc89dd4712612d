/** What is destroyed together with something else. */

interface Destroyable {
  destroy(): void;
}

/** It holds them weakly, so that one which the caller drops is collected, as WebGPU's own objects are. */
export class Dependents {
  readonly #all = new Set<WeakRef<Destroyable>>();
  readonly #collected = new FinalizationRegistry<WeakRef<Destroyable>>((each) =>
    this.#all.delete(each),
  );

  add(dependent: Destroyable): void {
    const reference = new WeakRef(dependent);
    this.#all.add(reference);
    this.#collected.register(dependent, reference);
  }

  destroy(): void {
    for (const each of this.#all) each.deref()?.destroy();
    this.#all.clear();
  }
}
