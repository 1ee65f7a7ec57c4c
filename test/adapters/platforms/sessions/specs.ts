import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { sharedData } from "../../../support/needs.js";

export const specs = sharedData("specs");

export const readSpec = (path: string) => JSON.parse(readFileSync(join(specs, path), "utf8"));

const validators = new Map();

/** Returns what is wrong with a message by the official schema. Nothing, if the schemas are absent. */
function faults(name: string, load: () => object[], ref: string, message: unknown): string[] {
  if (!specs) return [];
  if (!validators.has(name)) {
    validators.set(name, addFormats(new Ajv2020({ strict: false, schemas: load() })));
  }
  const ajv = validators.get(name);
  return ajv.validate(ref, message) ? [] : [`${ref}: ${ajv.errorsText()}`];
}

export function acpFaults(definition: string, message: unknown) {
  const load = () => {
    const schema = readSpec("acp/2026-04-17/schema.agentic_checkout.json");
    // The one relaxation: ACP's examples send a quantity, and its schema forgot it.
    const { Item, CheckoutSessionCreateRequest } = schema.$defs;
    CheckoutSessionCreateRequest.properties.line_items.items = {
      ...Item,
      properties: { ...Item.properties, quantity: { type: "integer", minimum: 1 } },
    };
    return [{ ...schema, $id: "https://acp.test/checkout" }];
  };
  return faults("acp", load, `https://acp.test/checkout#/$defs/${definition}`, message);
}

/** Applies UCP's `ucp_request` annotations, which turn a response's schema into a request's. */
function forCreate(node) {
  if (Array.isArray(node)) return node.map(forCreate);
  if (node === null || typeof node !== "object") return node;
  const schema = Object.fromEntries(Object.entries(node).map(([k, v]) => [k, forCreate(v)]));
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    const rule = property.ucp_request?.create ?? property.ucp_request;
    if (typeof rule !== "string") continue;
    schema.required = (schema.required ?? []).filter((other) => other !== name);
    if (rule === "required") schema.required.push(name);
    if (rule === "omit") schema.properties[name] = false;
  }
  return schema;
}

const CHECKOUT = "shopping/discount.json#/$defs/dev.ucp.shopping.checkout";
const UCP_REFS = {
  "2026-04-08": {
    business: "discovery/profile.json#/$defs/business_profile",
    platform: "discovery/profile.json#/$defs/platform_profile",
    error: "shopping/types/error_response.json",
  },
  "2026-08-25": {
    business: "profile.json#/$defs/business_schema",
    platform: "profile.json#/$defs/platform_schema",
    error: "common/types/error_response.json",
  },
};

export function ucpFaults(version: string, kind: string, message: unknown) {
  if (!(version in UCP_REFS)) return [];
  const request = kind === "create";
  const load = () =>
    readdirSync(join(specs, `ucp/${version}/schemas`), { recursive: true })
      .filter((file) => file.endsWith(".json"))
      .map((file) => readSpec(`ucp/${version}/schemas/${file}`))
      .map((schema) => (request ? forCreate(schema) : schema));
  const ref = `https://ucp.dev/${version}/schemas/${UCP_REFS[version][kind] ?? CHECKOUT}`;
  return faults(`${version} ${request}`, load, ref, message);
}
