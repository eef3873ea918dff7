import type { ReactNode } from "react";
import { ClipView } from "../drama/clip-view.js";
import { QuestionView } from "../drama/question-view.js";
import { RepairView } from "../drama/repair-view.js";
import { ItemView } from "../evaluation/item-view.js";
import { SampleView } from "../evaluation/sample-view.js";
import { TraceView } from "../trace/trace-view.js";
import { RolloutView } from "../training/rollout-view.js";
import type { ViewProps } from "./view-props.js";

/** Maps a table's `view` to its component. Any other view shows the row's raw fields. */
export const ROW_VIEWS: Record<string, ((props: ViewProps<never>) => ReactNode) | undefined> = {
  trace: TraceView,
  question: QuestionView,
  clip: ClipView,
  repair: RepairView,
  item: ItemView,
  sample: SampleView,
  rollout: RolloutView,
};
