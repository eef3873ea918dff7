// A target with faults put in on purpose, to show that the fuzzer finds each kind.
export const parsers = [
  {
    name: "planted",
    seeds: ["a quiet text"],
    tokens: ["THROW", "LOOP", "ABORT"],
    longest: 100,
    run(text) {
      if (text.includes("THROW")) throw new TypeError("planted");
      if (text.startsWith("LOOP")) for (;;);
      if (text.endsWith("ABORT")) process.kill(process.pid, "SIGKILL");
    },
  },
];
