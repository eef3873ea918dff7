import type { SplitStatistics } from "./statistics.js";

type Figure = number | string | null;
type Line = [label: string, figure: (split: SplitStatistics) => Figure, published?: string[]];

const formatCount = ([name, count]: [string, number]): string => `${name} ${count}`;

/** `published` holds M-Drama's train and test figures, where its dataset card gives them. */
const LINES: Line[] = [
  ["Rows", (split) => split.rows, ["32,361", "2,075"]],
  ["Multiple choice", (split) => split.by_q_type.MC ?? 0, ["", "1,562"]],
  ["Open-ended", (split) => split.by_q_type.OE ?? 0, ["", "513"]],
  ["Summaries", (split) => split.by_q_type.summary ?? 0, ["", "0"]],
  ["Stage SFT+RL", (split) => split.by_stage["SFT+RL"] ?? 0, ["14,135", "0"]],
  ["Clips", (split) => split.clips, ["8,102", "1,036"]],
  ["Clips in Chinese", (split) => split.chinese_clips],
  ["Graphs", (split) => split.graphs, ["8,102", "0"]],
  ["Source videos", (split) => split.uploads],
  ["Hours", (split) => split.hours.toFixed(2)],
  ["Right letters", (split) => Object.entries(split.by_answer).map(formatCount).join(", ")],
];

export function statisticsTable(splits: Record<string, SplitStatistics>): string[][] {
  const cell = (figure: Figure): string => (figure ?? "-").toLocaleString("en-US") || "-";
  return [
    ["", ...Object.keys(splits), "M-Drama train", "M-Drama test"],
    ...LINES.map(([label, figure, published = ["", ""]]) => [
      label,
      ...Object.values(splits).map((split) => cell(figure(split))),
      ...published,
    ]),
  ];
}
