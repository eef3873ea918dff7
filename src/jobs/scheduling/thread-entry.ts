import { type Fault, rowFaultOrThrow } from "../../support/errors.js";

/** The entry point of pool threads. An error loses its class between threads, so a row's fault is returned as data. */
export default async function runInThread(task: {
  module: string;
  name: string;
  args: unknown[];
}): Promise<{ value: unknown } | { fault: Fault }> {
  try {
    return { value: await (await import(task.module))[task.name](...task.args) };
  } catch (error) {
    return { fault: rowFaultOrThrow(error) };
  }
}
