// How each stated limit refuses under a memory cap, and how CPU time grows with ten times the input.
// It needs Linux, prlimit, GNU time and ffmpeg. node bench/limits.js [refusals|servers|scaling] [WORDS IN A CASE'S NAME]
import { inScratchFolder } from "./scratch.js";

const [part, words = ""] = process.argv.slice(2);
const PARTS = ["refusals", "servers", "scaling"];

for (const name of part ? [part] : PARTS) {
  const { HEAD, rows } = await import(`./limits/${name}.js`);
  const print = (cells) => console.log(`| ${cells.join(" | ")} |`);
  print(HEAD);
  print(HEAD.map(() => "---"));
  await inScratchFolder(async (folder) => {
    for await (const { cells, isMiss } of rows(folder, (label) => label.includes(words))) {
      print(isMiss ? [`**MISS** ${cells[0]}`, ...cells.slice(1)] : cells);
      if (isMiss) process.exitCode = 1;
    }
  });
  console.log();
}
