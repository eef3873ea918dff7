/** A fake embedding: texts are similar if they share words. Each Chinese character counts as a word. */
export function wordVector(text, width = 384) {
  const vector = new Float32Array(width);
  for (const word of text.toLowerCase().match(/\p{Script=Han}|[\p{L}\p{N}]+/gu) ?? [text]) {
    let state = [...word].reduce((hash, char) => Math.imul(hash ^ char.codePointAt(0), 16777619), 2166136261);
    const weight = /^(?:he|him|his|it|the|a|他)$/.test(word) ? 0.2 : 1;
    for (let at = 0; at < width; at++) {
      state = Math.imul(state ^ (state >>> 15), 2246822507) + 0x9e3779b9;
      vector[at] += state & 0x10000 ? weight : -weight;
    }
  }
  return vector;
}

export const embedByWords = async (texts) => texts.map((text) => wordVector(text));

/** Builds a scene graph. Each beat is an event, as [agents, sentence, targets] with indices into `cast`. */
export function graph(cast, beats, scene = "Office") {
  const edge = (source, relation, target) => ({ source, relation, target });
  return {
    nodes: [
      ...cast.map((name, at) => ({ id: `c${at}`, type: "Character", name })),
      ...(scene ? [{ id: "s", type: "Scene", name: scene }] : []),
      ...beats.map(([, text], at) => ({ id: `e${at}`, type: "Event", name: "acts", semantic_context: text })),
    ],
    edges: beats.flatMap(([doers, , recipients = []], at) => [
      ...[doers].flat().map((doer) => edge(`c${doer}`, "AGENT_OF", `e${at}`)),
      ...[recipients].flat().map((recipient) => edge(`e${at}`, "TARGET_OF", `c${recipient}`)),
      ...(scene ? [edge(`e${at}`, "LOCATED_IN", "s")] : []),
      ...(at > 0 ? [edge(`e${at - 1}`, "NEXT_EVENT", `e${at}`)] : []),
    ]),
  };
}

const NAMES = "Mara Theo Odile Nadia Victor Ingrid Pablo Keiko Tariq Solveig Dmitri Amara".split(" ");
const FAMILIES = "Voss Marsh Kerr Okafor Lindqvist".split(" ");
const ROLES = "Heiress Chairman Butler Nurse Detective Lawyer Driver Chef".split(" ");
const VERBS = "slaps thanks follows warns bribes accuses comforts blocks phones photographs mocks begs".split(" ");
const TAILS =
  "angrily|at dawn|in secret|before the guests|over dinner|by the lift|in tears|with a smile|twice|for the money|after the toast|from afar|on a whim".split(
    "|",
  );

/** A chain of events among named people, of about `size` nodes. Other `variant`s word some events differently. */
export function dramaOfSize(size, variant = 0) {
  const people = Math.min(60, Math.round(size * 0.3));
  const name = (at) => `${NAMES[at % NAMES.length]} ${FAMILIES[Math.floor(at / NAMES.length)]}`;
  const cast = Array.from(
    { length: people },
    (_, at) => `${ROLES[(at + (at % 3 === 0 ? variant : 0)) % ROLES.length]} (${name(at)})`,
  );
  const beats = Array.from({ length: size - people - 1 }, (_, at) => {
    const [doer, recipient] = [
      at % people,
      (at * 7 + 1) % people === at % people ? (at + 1) % people : (at * 7 + 1) % people,
    ];
    const tail = TAILS[(at + (at % 2) * variant) % TAILS.length];
    return [doer, `${name(doer)} ${VERBS[at % VERBS.length]} ${name(recipient)} ${tail}.`, recipient];
  });
  return graph(cast, beats);
}
