import type { Alignment } from "../../../drama/graph/align/alignment.js";
import type { Kind } from "../../../drama/graph/schema.js";
import type { Fault } from "../../../support/errors.js";

export interface Shot {
  start: number;
  end: number;
}

export interface QuestionDetail {
  videoId: string;
  type: string;
  tags: string[];
  /** As the review has them, and as the dataset does. Options stand one to a line. */
  texts: Record<"question" | "candidates" | "answer" | "thinking", string>;
  original: QuestionDetail["texts"];
  caption: string;
  /** What keeps the row from an export, unless it is edited. */
  fault: Fault | null;
}

export interface ClipDetail {
  videoId: string;
  tags: string[];
  link: string | null;
  caption: string;
}

/** What a folder has for a `video_id` besides its rows. */
export interface ClipParts {
  hasVideo: boolean;
  graph: ShownGraph | null;
  graphFault: string | null;
}

export interface RepairDetail {
  videoId: string;
  status: string;
  doubt: string | null;
  facts: [name: string, text: string][];
  caption: string;
  /** A link that opens the re-upload at the clip's start, and one to the original. */
  link: string | null;
  originalLink: string | null;
  /** Where the clip is in a re-upload that is a file that may be served. */
  span: Shot | null;
}

/** Nodes are named by their place in `nodes`. Events come last, along the timeline. */
export interface ShownGraph {
  nodes: { kind: Kind; text: string; action: string }[];
  edges: { from: number; relation: string; to: number }[];
}

export interface ShownPair {
  reference: number[];
  candidate: number[];
  credit: number;
  note: string | null;
  isOutOfOrder: boolean;
}

export interface ShownAlignment extends Pick<Alignment, "reward" | "semanticF1" | "structuralF1" | "outOfOrder"> {
  reference: ShownGraph;
  candidate: ShownGraph;
  /** Empty under the saga profile, which matches links and not nodes. */
  pairs: ShownPair[];
  links: { matched: string[]; missing: string[]; invented: string[] };
  matchesNodes: boolean;
  method: string;
  warnings: string[];
}

export interface AlignRequest {
  reference: { folder: string; clip: string } | { text: string };
  candidate: string;
}
