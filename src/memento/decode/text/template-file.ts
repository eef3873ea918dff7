import { readFile } from "node:fs/promises";
import { messageOf, RecapkitError } from "../../../support/errors.js";

export function readChatTemplate(path: string): Promise<string> {
  return readFile(path).then(
    (bytes) => new TextDecoder().decode(bytes).replaceAll("\r\n", "\n"),
    (error) => {
      throw new RecapkitError("bad_option", `--chat-template ${path} cannot be read: ${messageOf(error)}`);
    },
  );
}
