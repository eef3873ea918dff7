// The JSON that the viewer's server sends to its pages about a video dataset.
import type { NodeKind } from "../../../drama/graph/schema.js";
import type { AlignmentReport, ClaimLabel } from "../../../drama/graph/score/alignment-report.js";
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
  nodes: { id: string; kind: NodeKind; text: string; action: string }[];
  edges: { from: number; relation: string; to: number }[];
}

/** A clause of one text, checked against the other. */
export interface ShownClaim {
  text: string;
  label: ClaimLabel;
  credit: number;
  weight: number;
  note: string | null;
  evidence: string | null;
  /** The other side's claims that lie in the evidence, by index. */
  evidenceClaims: number[];
}

/** A whole caption, or the sentence of a graph's event `node`. A piece is a claim, by index, or the text between two. */
export interface ShownPassage {
  node: number | null;
  pieces: { text: string; claim: number | null }[];
}

export interface ShownSide {
  graph: ShownGraph | null;
  passages: ShownPassage[];
  claims: ShownClaim[];
}

export interface ShownAlignment {
  scores: Pick<
    AlignmentReport,
    "reward" | "semantic_f1" | "structural_f1" | "precision" | "recall" | "contradicted_share" | "invented_share"
  >;
  explanation: string[];
  reference: ShownSide;
  candidate: ShownSide;
  outOfOrder: AlignmentReport["out_of_order"];
  /** Set under the `saga` profile, which matches the graphs' edges and has no claims. */
  links: { matched: string[]; missing: string[]; invented: string[] } | null;
}

export interface AlignReply {
  alignment: ShownAlignment;
  method: string;
  warnings: string[];
}

export interface AlignRequest {
  reference: { folder: string; clip: string } | { text: string };
  candidate: string;
}
