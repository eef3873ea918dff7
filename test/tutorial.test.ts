import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { execa } from "execa";
import { afterAll, describe, expect, it } from "vitest";

/** Each line of a `sh` block is a command. A `text` block right after it holds lines that the command must print. */
function stepsOf(page) {
  const blocks = readFileSync(page, "utf8").matchAll(/```sh\n([^`]*)```(?:\s*```text\n([^`]*)```)?/g);
  const linesOf = (block = "") => block.split("\n").filter((line) => line !== "" && line !== "…");
  return [...blocks].flatMap(([, commands, printed]) =>
    linesOf(commands).map((command) => ({ command, printed: linesOf(printed) })),
  );
}

describe.each(["docs/tutorial-mementos.md", "docs/tutorial-drama.md"])("%s", (page) => {
  const cwd = mkdtempSync(join(tmpdir(), "recapkit-tutorial-"));
  afterAll(() => rmSync(cwd, { recursive: true, force: true }));
  cpSync("examples", join(cwd, "examples"), { recursive: true });
  mkdirSync(join(cwd, "bin"));
  symlinkSync(resolve("dist/cli/main.js"), join(cwd, "bin", "recapkit"));
  const env = {
    PATH: join(cwd, "bin") + delimiter + process.env.PATH,
    // The tests' Python has PyTorch already, which spares the 7 GB install.
    RECAPKIT_PYTHON: process.env.RECAPKIT_TEST_PYTHON,
  };

  it.for(stepsOf(page))("$command", async ({ command, printed }) => {
    if (command.startsWith("recapkit view")) return expectViewerToOpen(command, { cwd, env });
    const { stdout } = await execa(command, { cwd, env, shell: true });
    expect(stdout.split("\n")).toEqual(expect.arrayContaining(printed));
  });
});

async function expectViewerToOpen(command, options) {
  const viewer = execa(`exec ${command} --port 0`, { ...options, shell: true });
  try {
    const { value: line } = await viewer.iterable({ preventCancel: true }).next();
    const url = /http\S+/.exec(line)[0];
    expect((await fetch(url)).status).toBe(200);
    expect(await (await fetch(`${url}/api/folders`)).text()).toMatch(/Memento dataset|Video dataset/);
  } finally {
    viewer.kill();
    await viewer;
  }
}
