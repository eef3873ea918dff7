import type { Score } from "../../../evaluation/metrics.js";
import { coverageNotes, listSection, type Page, scoreTable } from "../../../evaluation/page.js";
import { number } from "../../../jobs/command/render.js";
import { excerpt, plural } from "../../../support/text.js";
import { breakdown, byLanguageName } from "../groups.js";
import type { DramaEvalReport } from "../report.js";

const BREAKDOWN_METRICS = ["reward", "precision", "recall", "event_recall"];
const NOT_OFFICIAL =
  "These are recapkit's own figures. They are not DREAM-1K's official ones, which GPT judges, so do not set them beside a leaderboard.";

/** Lays out the report on plain captions for the terminal, `results.md` and the viewer. */
export function captionsPage(report: DramaEvalReport): Page {
  const { model, clips, scores, scorers, caption_fields: fields } = report;
  const { graded, failed } = report.verdicts.caption;
  const countScored = (group: Record<string, Score>): number => group.reward?.items ?? 0;
  return [
    {
      text: `${model ?? "Saved predictions"} on ${plural(clips, "reference caption")}.`,
      list: [
        `${number(graded)} scored, ${number(failed)} failed (left out of the scores)`,
        `Read from the fields ${excerpt(fields?.reference ?? "events")} (the reference) and ${excerpt(fields?.prediction ?? "")} (the prediction)`,
        ...(scorers?.reward ? [`Scored by ${scorers.reward}`] : []),
      ],
    },
    ...scoreTable(scores, "Items"),
    ...breakdown("Category", report.by_category ?? {}, BREAKDOWN_METRICS, countScored),
    ...breakdown("Language", byLanguageName(report.by_language), BREAKDOWN_METRICS, countScored),
    ...listSection("Notes:", [
      ...coverageNotes(report, failed),
      ...report.notes,
      "event_recall" in scores &&
        "Recall is over the reference caption's claims, and event recall over its listed events.",
      NOT_OFFICIAL,
    ]),
  ];
}
