import { execa } from "execa";
import { expect, it } from "vitest";

it.runIf(process.platform === "linux")(
  "the engine gets its large stack, whichever library is loaded first",
  async () => {
    const script = `
    import koffi from "koffi";
    import { loadLibrary } from "./dist/support/native-library.js";
    loadLibrary("libc.so.6");
    loadLibrary("libm.so.6");
    console.log(koffi.config().async_stack_size);`;
    const { stdout } = await execa(process.execPath, ["--input-type=module", "--eval", script]);
    expect(stdout).toContain(String(2 ** 24));
  },
);
