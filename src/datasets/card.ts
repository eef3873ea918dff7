import { stringify } from "yaml";
import { shareable } from "../support/shareable.js";
import { type Columns, cardFeatures } from "./columns.js";

interface CardConfig {
  name: string;
  /** A pattern for the train split's files, or one for each split. */
  path: string | Record<string, string>;
  columns?: Columns;
}

/** The YAML front matter of a dataset card, which `load_dataset` reads. The first config is the default. */
export function cardHeader(configs: CardConfig[], tags: string[]): string {
  const typed = configs.flatMap(({ name, columns }) =>
    columns ? [{ config_name: name, features: cardFeatures(columns) }] : [],
  );
  const header = {
    tags,
    configs: configs.map(({ name, path }, index) => ({
      config_name: name,
      ...(index === 0 && { default: true }),
      data_files: Object.entries(typeof path === "string" ? { train: path } : path).map(([split, files]) => ({
        split,
        path: files,
      })),
    })),
    ...(typed.length > 0 && { dataset_info: typed }),
  };
  return `---\n${stringify(header)}---\n`;
}

/** Escapes a text for one line of Markdown, and redacts its local paths and private hosts. */
export function markdownText(text: string): string {
  return shareable(text)
    .replace(/\s+/g, " ")
    .replace(/[\\|<>[\]`*_&]/g, "\\$&");
}

/** A Markdown table with escaped cells. The first row is the header. */
export function markdownTable([head, ...body]: string[][]): string {
  const rows = [head.map(markdownText), head.map(() => "---"), ...body.map((row) => row.map(markdownText))];
  return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
