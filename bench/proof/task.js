// A five-digit code is shifted round after round. Each round needs the one before, and a guess is right once in 100,000.
import { createHash } from "node:crypto";

const DIGITS = 5;
const [FEWEST_ROUNDS, MOST_ROUNDS] = [20, 28];

/** Problems that all start from different codes. */
export function makeProblems(count) {
  const problems = new Map();
  for (let index = 0; problems.size < count; index++) {
    const random = createHash("sha256").update(String(index)).digest();
    const start = String(random.readUInt32BE(0) % 10 ** DIGITS).padStart(DIGITS, "0");
    const rounds = FEWEST_ROUNDS + (random.readUInt32BE(4) % (MOST_ROUNDS - FEWEST_ROUNDS + 1));
    if (!problems.has(start)) problems.set(start, solved(start, rounds));
  }
  return [...problems.values()];
}

function solved(start, rounds) {
  let code = start;
  const steps = [];
  for (let round = 1; round <= rounds; round++) {
    const next = code.slice(1) + ((Number(code[0]) + Number(code[1])) % 10);
    steps.push(`Round ${round} turns ${code} into ${next}.`);
    code = next;
  }
  return {
    id: `${start}-${rounds}`,
    problem: `The code is ${start}. Each round drops its first digit and appends the last digit of the sum of its first two. What is it after round ${rounds}?`,
    response: `<think>\n${steps.join("\n\n")}\n</think>\nThe code is \\boxed{${code}}.`,
    gold: code,
  };
}
