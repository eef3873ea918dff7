import { appendFileSync, closeSync, fsyncSync, openSync } from "node:fs";
import type { Fold, RunReport } from "../../../jobs/job.js";
import { count, type Tally } from "../../../support/numbers.js";
import { shareableJson } from "../../../support/shareable.js";
import type { Provenance } from "../extract/extract-graph.js";
import type { ExtractedGraph } from "./map-caption.js";

export interface GraphsReport extends RunReport {
  made_by: Provenance;
  /** Totals over all graphs written. */
  nodes_by_type: Tally;
  edges: number;
}

/** The job's last step, which adds each scene graph to the output file: one JSON object by id, with a graph per line. */
export class GraphsFold implements Fold<string, ExtractedGraph, GraphsReport> {
  private readonly descriptor: number;
  private isOpen = true;
  private readonly nodes: Tally = {};
  private edges = 0;
  private separator = "\n";

  constructor(
    path: string,
    private readonly madeBy: Provenance,
  ) {
    this.descriptor = openSync(path, "w");
    appendFileSync(this.descriptor, "{");
  }

  add(id: string, _: string, graph: ExtractedGraph): void {
    // A model's name may be a local path, which should not end up in a shared file.
    const published = { ...graph, made_by: shareableJson(graph.made_by) };
    appendFileSync(this.descriptor, `${this.separator}${JSON.stringify(id)}: ${JSON.stringify(published)}`);
    this.separator = ",\n";
    for (const { type } of graph.nodes) count(this.nodes, String(type).toLowerCase());
    this.edges += graph.edges.length;
  }

  end(report: RunReport): GraphsReport {
    appendFileSync(this.descriptor, "\n}\n");
    fsyncSync(this.descriptor);
    // The file must be closed before the job renames it into place.
    this.close();
    return { ...report, made_by: this.madeBy, nodes_by_type: this.nodes, edges: this.edges };
  }

  close(): void {
    if (this.isOpen) closeSync(this.descriptor);
    this.isOpen = false;
  }
}
