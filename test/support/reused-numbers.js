/**
 * Of the numbers that a block introduces and later text repeats, returns the share that `mementoOf(block)` keeps.
 * This shares no code with the product's own fact finder.
 */
export function reusedNumbersKept(rows, mementoOf, minDigits = 2) {
  const numbersIn = (text) => new Set(text.match(/\d+(?:\.\d+)?/g)?.filter(({ length }) => length >= minDigits));
  let [reused, kept] = [0, 0];
  for (const { problem, blocks, answer } of rows) {
    const seen = numbersIn(problem);
    const sets = [...blocks.map(({ text }) => numbersIn(text)), numbersIn(answer)];
    for (const [index, block] of blocks.entries()) {
      const held = numbersIn(mementoOf(block));
      for (const number of sets[index]) {
        if (!seen.has(number) && sets.slice(index + 1).some((later) => later.has(number))) {
          reused++;
          if (held.has(number)) kept++;
        }
        seen.add(number);
      }
    }
  }
  return kept / reused;
}
