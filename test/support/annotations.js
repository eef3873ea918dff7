/** A row in M-Drama's layout. */
export function annotation(number, fields = {}) {
  return {
    qid: `train_${number}`,
    video_id: `video_${String(number).padStart(5, "0")}`,
    question: "Who hides the ring?",
    candidates: ["A. Mara, the heiress", "B. Theo's guard", 'C. The "nurse"', "D. Nobody; it is lost"],
    answer: "B",
    thinking: "The guard pockets it.",
    caption: "Mara slaps Theo.\nThe guard hides the ring.",
    task_type: "Character-related-Character Identification",
    q_type: "MC",
    url: "https://www.youtube.com/watch?v=abcdefghijk",
    start_time: clock(number * 65),
    end_time: clock(number * 65 + 65),
    stage: "SFT+RL",
    ...fields,
  };
}

export function clock(seconds) {
  return new Date(seconds * 1000).toISOString().slice(11, 19);
}

export function smallGraph(events = 1) {
  const ids = Array.from({ length: events }, (_, at) => `E${at}`);
  return {
    nodes: [
      { id: "C1", type: "Character", name: "Heiress (Mara)" },
      ...ids.map((id) => ({
        id,
        type: "Event",
        name: "slaps",
        semantic_context: `Mara slaps Theo in the boardroom, in front of all (${id}).`,
      })),
    ],
    edges: ids.flatMap((id, at) => [
      { source: "C1", relation: "AGENT_OF", target: id },
      ...(at > 0 ? [{ source: ids[at - 1], relation: "NEXT_EVENT", target: id }] : []),
    ]),
  };
}

export function csv(rows, separator = ",") {
  const cell = (value) =>
    `"${(Array.isArray(value) ? JSON.stringify(value) : String(value ?? "")).replaceAll('"', '""')}"`;
  return [Object.keys(rows[0]), ...rows.map(Object.values)]
    .map((cells) => `${cells.map(cell).join(separator)}\r\n`)
    .join("");
}
