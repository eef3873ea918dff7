const MIN_CHARS = 300;
const PROBES = 40;
const PROBE_CHARS = 48;
/** The length of the tail that is probed, and of the text that is searched for repeats. */
const TAIL_CHARS = 2000;
const SEARCH_CHARS = 64_000;
const REPEATS = 4;

/** Whether a response ends in a repetition loop: 90% of the snippets probed in its tail occur four times or more. */
export function isLooping(response: string): boolean {
  const text = response.slice(-SEARCH_CHARS);
  if (text.length < MIN_CHARS) return false;
  const tail = Math.min(TAIL_CHARS, text.length / 4);
  let repeated = 0;
  for (let probe = 0; probe < PROBES; probe++) {
    const end = text.length - Math.floor((probe * (tail - PROBE_CHARS)) / PROBES);
    const piece = text.slice(end - PROBE_CHARS, end);
    let found = 0;
    for (let at = text.indexOf(piece); at !== -1 && found < REPEATS; at = text.indexOf(piece, at + PROBE_CHARS))
      found++;
    if (found === REPEATS) repeated++;
  }
  return repeated >= 0.9 * PROBES;
}
