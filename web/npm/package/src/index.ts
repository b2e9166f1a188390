import { Instance } from "./instance.js";
import type { Gazeprint, LoadOptions } from "./types.js";

export type * from "./types.js";

/** Downloads the model and starts it in a worker. */
export async function load(options: LoadOptions = {}): Promise<Gazeprint> {
  const instance = await Instance.create(options);
  try {
    await instance.prepare(options);
    return instance;
  } catch (error) {
    instance.dispose();
    throw error;
  }
}
