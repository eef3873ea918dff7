import koffi from "koffi";

/** The stack for async calls. llama.cpp recurses deeply, and koffi's default of 128 KB is too small. */
const STACK_BYTES = 2 ** 24;

/** Loads a shared library. koffi can be configured only before its first one, so every library is loaded through here. */
export function loadLibrary(path: string): ReturnType<typeof koffi.load> {
  if (koffi.config().async_stack_size !== STACK_BYTES) koffi.config({ async_stack_size: STACK_BYTES });
  return koffi.load(path);
}
