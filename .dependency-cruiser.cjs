// A folder of src/ imports only from the layers after its own. So the two wings never import each other.
const layers = [
  ["cli"],
  ["viewer", "worker"],
  ["registry.ts"],
  ["memento", "drama"],
  ["evaluation"],
  ["training"],
  ["jobs"],
  ["http"],
  ["models"],
  ["datasets"],
  ["support"],
];

const inAnyOf = (folders) => `^src/(${folders.join("|")})(/|$)`;

module.exports = {
  forbidden: [
    ...layers.flatMap((layer, rank) =>
      layer.map((folder) => ({
        name: `${folder}-imports-downwards`,
        severity: "error",
        from: { path: inAnyOf([folder]) },
        to: { path: "^src/", pathNot: inAnyOf([folder, ...layers.slice(rank + 1).flat()]) },
      })),
    ),
    {
      name: "every-folder-has-a-layer",
      severity: "error",
      from: {},
      to: { path: "^src/", pathNot: inAnyOf(layers.flat()) },
    },
    // A job's definition loads its command on demand, and the job takes its name from the definition.
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { pathNot: "/definition\\.ts$" } },
    },
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: "node_modules", exclude: "\\.test\\.ts$" },
};
