// A folder imports only from those after it.
const folders = [
  ...["cli", "viewer", "worker"],
  ...["train", "eval", "decode", "memento", "reward", "drama", "graph"],
  ...["answers", "video", "http", "runs", "models", "datasets", "support"],
];

module.exports = {
  forbidden: [
    ...folders.map((folder, rank) => ({
      name: `${folder}-imports-downwards`,
      severity: "error",
      from: { path: `^src/${folder}/` },
      to: { path: "^src/", pathNot: `^src/(${folders.slice(rank).join("|")})/` },
    })),
    {
      name: "every-folder-has-a-rank",
      severity: "error",
      from: {},
      to: { path: "^src/", pathNot: `^src/(${folders.join("|")})/` },
    },
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: "node_modules", exclude: "\\.test\\.ts$" },
};
