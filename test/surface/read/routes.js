import { rewardRoutes } from "../../../dist/drama/reward/routes.js";
import { openApiDocument } from "../../../dist/http/routes.js";
import { decodeRoutes } from "../../../dist/memento/decode/server/routes.js";

/** A line for each route, and for each field of its request and its reply, from the servers' OpenAPI documents. */
export function routes() {
  const servers = { "drama serve": rewardRoutes(), "memento serve": decodeRoutes(undefined, "model", 1) };
  return Object.entries(servers).flatMap(([server, own]) =>
    Object.entries(openApiDocument(server, own, false).paths).flatMap(([path, methods]) =>
      Object.entries(methods).flatMap(([method, { requestBody, responses }]) => {
        const route = `${server}: ${method.toUpperCase()} ${path}`;
        const schemaOf = (body) => body?.content?.["application/json"].schema;
        const [request, reply] = [requestBody, responses[200]].map(schemaOf);
        return [
          route,
          ...(request ? fieldsOf(`${route} request`, request, true) : []),
          ...(reply ? fieldsOf(`${route} reply`, reply, false) : []),
        ];
      }),
    ),
  );
}

function fieldsOf(path, schema, isGiven) {
  const { properties, required = [], items, additionalProperties: others } = schema;
  const members = schema.anyOf ?? schema.oneOf ?? schema.allOf;
  if (members) return members.flatMap((member) => fieldsOf(path, member, isGiven));
  if (items) return fieldsOf(`${path}[]`, items, isGiven);
  if (properties)
    return [
      ...(isGiven ? [`${path} requires ${required.toSorted().join(", ") || "nothing"}`] : []),
      ...Object.entries(properties).flatMap(([name, part]) =>
        fieldsOf(`${path}.${name}${required.includes(name) ? "" : "?"}`, part, isGiven),
      ),
    ];
  if (others) return fieldsOf(`${path}[string]`, others, isGiven);
  const values = schema.enum ?? ("const" in schema ? [schema.const] : undefined);
  const kinds = values?.map((value) => JSON.stringify(value)) ?? [schema.type ?? "any"].flat();
  return kinds.map((kind) => `${path}: ${kind}`);
}
