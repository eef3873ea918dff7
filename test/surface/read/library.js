import ts from "typescript";

const { SymbolFlags, TypeFlags, SignatureKind } = ts;

/** Of other packages, only Zod shapes a public type, and reading the rest takes seconds. */
function programOf(entry) {
  // The second is the smallest that has AbortSignal.
  const lib = ["lib.es2023.d.ts", "lib.webworker.d.ts"];
  const options = { strict: true, module: ts.ModuleKind.NodeNext, lib, types: [] };
  const host = ts.createCompilerHost(options);
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseNone;
  host.resolveModuleNameLiterals = (names, from) =>
    names.map(({ text }) => (/^(?:\.|zod$)/.test(text) ? ts.resolveModuleName(text, from, options, host) : {}));
  return ts.createProgram([entry], options, host);
}

/** A line for each export, field, parameter and member of a union, so that a wider type only adds lines. */
export function library(entry = "dist/index.d.ts") {
  const program = programOf(entry);
  const checker = program.getTypeChecker();
  const exported = checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)))
    .map((alias) => [alias.name, alias.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias]);
  const types = exported.filter(([, symbol]) => symbol.flags & SymbolFlags.Type);
  const names = new Map(types.map(([name, symbol]) => [checker.getDeclaredTypeOfSymbol(symbol), name]));
  const isForeign = (symbol) => symbol.declarations?.[0].getSourceFile().fileName.includes("node_modules");
  const isOptional = (symbol) => Boolean(symbol.flags & SymbolFlags.Optional);

  /** `isGiven` is for what a caller supplies, where a new required part breaks it. */
  function describe(path, type, isGiven, above) {
    const inner = (step, part, given = isGiven) => describe(path + step, part, given, [...above, type]);
    if (above.length > 0 && names.has(type)) return [`${path}: ${names.get(type)}`];
    if (above.includes(type)) return [`${path}: recursive`];
    if (type.isUnion()) {
      const isBoolean = (member) => member.flags & TypeFlags.BooleanLiteral;
      const hasBoth = type.types.filter(isBoolean).length === 2;
      return type.types.flatMap((member) => (hasBoth && isBoolean(member) ? `${path}: boolean` : inner("", member)));
    }
    if (type.flags & TypeFlags.Undefined && /\?$/.test(path)) return [];
    if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection))) return [`${path}: ${checker.typeToString(type)}`];
    if (checker.isTupleType(type)) return checker.getTypeArguments(type).flatMap((part, at) => inner(`[${at}]`, part));
    if (checker.isArrayType(type)) return inner("[]", checker.getTypeArguments(type)[0]);
    if (type.symbol?.name === "Promise") return inner(" (awaited)", checker.getTypeArguments(type)[0]);
    if (type.symbol?.flags & SymbolFlags.Interface && isForeign(type.symbol))
      return [`${path}: ${checker.typeToString(type)}`];

    const signatures = [SignatureKind.Call, SignatureKind.Construct].flatMap((kind) =>
      checker.getSignaturesOfType(type, kind),
    );
    if (signatures.length > 0)
      return signatures.flatMap((signature) => [
        ...(isGiven ? [] : [`${path}() requires ${signature.minArgumentCount}`]),
        ...signature.parameters.flatMap((parameter, at) =>
          inner(`(${at})${at < signature.minArgumentCount ? "" : "?"}`, checker.getTypeOfSymbol(parameter), !isGiven),
        ),
        ...inner("()", signature.getReturnType()),
      ]);

    const fields = type.getProperties();
    const required = fields.filter((field) => !isOptional(field)).map(({ name }) => name);
    const indexes = checker.getIndexInfosOfType(type);
    return [
      ...(isGiven && fields.length > 0 ? [`${path} requires ${required.sort().join(", ") || "nothing"}`] : []),
      ...(fields.length + indexes.length === 0 ? [`${path}: ${checker.typeToString(type)}`] : []),
      ...indexes.flatMap(({ keyType, type: value }) => inner(`[${checker.typeToString(keyType)}]`, value)),
      ...fields.flatMap((field) =>
        inner(`.${field.name}${isOptional(field) ? "?" : ""}`, checker.getTypeOfSymbol(field)),
      ),
    ];
  }

  const isGiven = (name) => /Options$|^SceneGraph$/.test(name);
  const values = exported.filter(([, symbol]) => symbol.flags & SymbolFlags.Value);
  return [
    ...[...names].flatMap(([type, name]) => describe(name, type, isGiven(name), [])),
    ...values.flatMap(([name, symbol]) => describe(name, checker.getTypeOfSymbol(symbol), false, [])),
  ];
}
