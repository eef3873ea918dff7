import { wrapped } from "../../../jobs/command/render.js";
import { excerpt } from "../../../support/text.js";
import type { AlignedItem, AlignedPair } from "../align/alignment.js";
import { CLAIM_LABELS, type ClaimReport, labelClaim, type Side } from "./alignment-report.js";
import type { ScoreReport } from "./score-caption.js";

const SHOWN_CHARS = 400;
const MARGIN = 12;
const HEADINGS = {
  reference: "The reference's claims, which give recall (credit / weight):",
  candidate: "The candidate's claims, which give precision (credit / weight):",
};

/** Lays out a score for the terminal, one section to a string. */
export function describeScore(report: ScoreReport): (string | false)[] {
  const claims = (side: Side): string | false => section(HEADINGS[side], claimLines(report[`${side}_claims`], side));
  return [
    report.explanation.join("\n"),
    ...(report.profile === "saga" ? linkSections(report) : [claims("reference"), claims("candidate")]),
    section(
      "Out of order:",
      report.out_of_order.flatMap(({ earlier, later }) => [quote("first", earlier), quote("then", later)]),
    ),
    wrapped(describeMethod(report)),
  ];
}

/** Names the profile and the models behind a score. */
export function describeMethod({ profile, classifier, extractor, embedder }: ScoreReport): string {
  const names = { Profile: profile, Classifier: classifier, Extractor: extractor?.model, Embedder: embedder };
  return Object.entries(names)
    .flatMap(([role, name]) => (name ? `${role}: ${name}.` : []))
    .join(" ");
}

function claimLines(claims: readonly ClaimReport[], side: Side): string[] {
  return CLAIM_LABELS.flatMap((label) => {
    const lines = claims
      .filter((claim) => labelClaim(claim, side) === label)
      .flatMap(({ text, evidence, verdict, credit, weight, note }) => [
        quote(`${credit.toFixed(2)} / ${Number(weight.toFixed(2))}`, text, note),
        ...(evidence === null || evidence === text
          ? []
          : [quote(verdict === "supported" || verdict === "contradicted" ? "by" : "nearest", evidence)]),
      ]);
    return lines.length > 0 ? [`  ${label[0].toUpperCase()}${label.slice(1)}:`, ...lines] : [];
  });
}

/** SAGA's scorer has no claims. It matches the two graphs' edges. */
function linkSections({ matched, missing, invented }: ScoreReport): (string | false)[] {
  const item = ({ kind, text }: AlignedItem): string => quote(kind, text);
  const pair = ({ reference, candidate, credit, note }: AlignedPair): string[] => [
    quote(credit.toFixed(2), reference, note),
    ...(candidate === reference ? [] : [quote("as", candidate)]),
  ];
  return [
    section("Matched, with credit:", matched.flatMap(pair)),
    section("Missing:", missing.map(item)),
    section("Invented:", invented.map(item)),
  ];
}

function section(title: string, lines: readonly string[]): string | false {
  return lines.length > 0 && [title, ...lines].join("\n");
}

function quote(margin: string, text: string, note: string | null = null): string {
  const line = `${excerpt(text, SHOWN_CHARS)}${note ? `  [${note}]` : ""}`;
  return wrapped(line, `${margin.padStart(MARGIN)}  `, " ".repeat(MARGIN + 2));
}
