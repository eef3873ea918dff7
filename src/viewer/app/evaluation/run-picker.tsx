import type { ReactNode } from "react";
import { useLocation } from "wouter";
import type { FolderListing } from "../../api.js";
import { withFormFields } from "../hooks.js";
import { withQuery } from "../requests.js";

export function evaluationRuns(folders: FolderListing[]): FolderListing[] {
  return folders.filter(({ kind }) => kind === "evaluation");
}

export function RunPicker({ folders, a, b }: { folders: FolderListing[]; a?: string; b?: string }): ReactNode {
  const [, navigate] = useLocation();
  const runs = evaluationRuns(folders);
  const sameJob =
    runs.map((run) => runs.filter(({ status }) => status?.job === run.status?.job)).find(({ length }) => length > 1) ??
    runs;
  return (
    <form className="row" onSubmit={withFormFields((chosen) => navigate(withQuery("/compare", chosen)))}>
      {Object.entries({ a: a ?? sameJob[0]?.name, b: b ?? sameJob[1]?.name }).map(([side, name]) => (
        <label key={`${side} ${name}`} className="row">
          {side.toUpperCase()}
          <select name={side} defaultValue={name}>
            {runs.map((run) => (
              <option key={run.name}>{run.name}</option>
            ))}
          </select>
        </label>
      ))}
      <button type="submit" className="primary">
        Compare
      </button>
    </form>
  );
}
