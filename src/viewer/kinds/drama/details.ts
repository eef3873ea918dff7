// The JSON that the viewer's server sends to its pages about a video dataset.
import type { Alignment } from "../../../drama/graph/align/alignment.js";
import type { NodeKind } from "../../../drama/graph/schema.js";
import type { Fault } from "../../../support/errors.js";

export interface Shot {
  start: number;
  end: number;
}

export interface QuestionDetail {
  videoId: string;
  type: string;
  tags: string[];
  /** `texts` has the reviewer's edits applied, and `original` does not. `candidates` has one option per line. */
  texts: Record<"question" | "candidates" | "answer" | "thinking", string>;
  original: QuestionDetail["texts"];
  caption: string;
  /** The error that keeps the row out of an export until an edit fixes it. */
  fault: Fault | null;
}

export interface ClipDetail {
  videoId: string;
  tags: string[];
  link: string | null;
  caption: string;
}

/** The video and the scene graph that a folder has for one `video_id`. */
export interface ClipParts {
  hasVideo: boolean;
  graph: ShownGraph | null;
  graphFault: string | null;
}

/** A re-upload that may replace a clip's missing video. `doubt` says why the match is uncertain. */
export interface RepairDetail {
  videoId: string;
  status: string;
  doubt: string | null;
  facts: [name: string, text: string][];
  caption: string;
  /** `link` opens the re-upload at the clip's start, and `originalLink` opens the original upload. */
  link: string | null;
  originalLink: string | null;
  /** The clip's position in the re-upload, if that is a local file which the viewer may serve. */
  span: Shot | null;
}

/** A scene graph for display. Edges refer to nodes by index. Events come last, in timeline order. */
export interface ShownGraph {
  nodes: { kind: NodeKind; text: string; action: string }[];
  edges: { from: number; relation: string; to: number }[];
}

/** Nodes of two graphs that match, by index. `credit` scores the match from 0 to 1, and `note` says why it was reduced. */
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
  /** Empty under the "saga" scoring method, which matches edges (`links`) and not nodes. `matchesNodes` is then false. */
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
