import { expect, it } from "vitest";
import { readReference } from "./reference.js";

it.each([
  [
    { ground_truth: "B", task_type: "Plot Twist" },
    { type: "MC", answer: "B" },
  ],
  [{ ground_truth: "B", task_type: "open-ended" }, { type: "OE" }],
  [{ ground_truth: "Theo", options: ["Mara", "Theo"] }, { type: "MC" }],
  [{ ground_truth: '{"solution": 3, "video_id": 7}' }, { answer: "3", videoId: "7" }],
  [{ ground_truth: '{"x": 1}' }, { type: "OE", answer: '{"x": 1}' }],
  [{ ground_truth: { answer: "A", video_id: "packed" }, video_id: "own" }, { videoId: "own" }],
  [{ ground_truth: { answer: "A", group: 3, prompt: "<caption>" } }, { group: "3", prompt: "<caption>" }],
  [{ ground_truth: "<caption>c</caption><answer>a</answer>" }, { answer: "a", caption: "c" }],
  [{ ground_truth: "<summary>s</summary>" }, { type: "SUMMARY", answer: "s" }],
  [{ ground_truth: "s", question: "Summarise this clip." }, { type: "SUMMARY" }],
])("reads %j as %j", (row, expected) => expect(readReference({ response: "", ...row })).toMatchObject(expected));
