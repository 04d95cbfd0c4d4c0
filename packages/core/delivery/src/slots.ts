import pLimit from "p-limit";

/** Shares one member's `concurrency` among its partitions. */
export class Slots {
  readonly one: pLimit.Limit;
  readonly #concurrency: number;

  constructor(concurrency: number) {
    this.one = pLimit(concurrency);
    this.#concurrency = concurrency;
  }

  /** Runs the call while no other runs. Its claims wait in one unbroken row, so two such calls cannot block each other. */
  async all<T>(call: () => Promise<T>): Promise<T> {
    const releases: (() => void)[] = [];
    const claim = () =>
      new Promise<void>((claimed) => {
        void this.one(() => new Promise<void>((release) => claimed(void releases.push(release))));
      });
    await Promise.all(Array.from({ length: this.#concurrency }, claim));
    return call().finally(() => {
      for (const release of releases) release();
    });
  }
}
