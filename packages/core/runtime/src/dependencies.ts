// How the simulator hands a broker, a MongoDB client or a disk to `listen`, `startRelay` and `createPublisher`.
// The key is a symbol, so that it is no part of their public options.
const DEPENDENCIES = Symbol("dependencies");

export function withDependencies<Options extends object>(options: Options, dependencies: object): Options {
  return { ...options, [DEPENDENCIES]: dependencies };
}

/** The real ones, except for those that were handed in with the options. */
export function dependenciesOf<Dependencies extends object>(options: object, real: Dependencies): Dependencies {
  return { ...real, ...Reflect.get(options, DEPENDENCIES) };
}
