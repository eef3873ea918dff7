// A file in which the fuzzing process notes each input before it tries it, for the supervisor to read.
import { closeSync, constants, openSync, readSync, writeSync } from "node:fs";

const TALLIES_AT = 24;
const INPUT_AT = 4096;

export class Board {
  constructor(path) {
    this.descriptor = openSync(path, constants.O_RDWR | constants.O_CREAT);
  }

  post(run, parser, input) {
    writeSync(this.descriptor, input, INPUT_AT, "utf16le");
    this.write([run, parser, input.length], 0);
  }

  postTally(parser, { runs, accepted, seconds }) {
    this.write([runs, accepted, seconds], TALLIES_AT * (parser + 1));
  }

  head() {
    const [run, parser, length] = this.read(0);
    return { run, parser, length };
  }

  tally(parser) {
    const [runs, accepted, seconds] = this.read(TALLIES_AT * (parser + 1));
    return { runs, accepted, seconds };
  }

  input() {
    const bytes = Buffer.alloc(2 * this.head().length);
    readSync(this.descriptor, bytes, 0, bytes.length, INPUT_AT);
    return bytes.toString("utf16le");
  }

  close() {
    closeSync(this.descriptor);
  }

  write(numbers, at) {
    writeSync(this.descriptor, Float64Array.from(numbers), 0, 24, at);
  }

  read(at) {
    const numbers = new Float64Array(3);
    readSync(this.descriptor, numbers, 0, 24, at);
    return numbers;
  }
}
