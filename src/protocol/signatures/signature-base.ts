// The package's root loads Node's crypto module, which a Worker lacks; hence the pinned version.
import { deriveComponent, extractHeader } from "http-message-signatures/lib/httpbis/index.js";
import { type InnerList, type Item, serializeItem, serializeParameters } from "structured-headers";
import { ok, type Result } from "../problems.js";
import { invalid } from "./signature-headers.js";

export interface Message {
  readonly method: string;
  readonly url: URL;
  readonly headers: Headers;
}

/** The text that is signed (RFC 9421, section 2.5). */
export function signatureBase(
  [components, parameters]: InnerList,
  message: Message,
): Result<string> {
  const identifiers: string[] = [];
  let base = "";
  for (const component of components) {
    const identifier = identifierOf(component);
    if (identifiers.includes(identifier)) {
      return invalid(`The signature covers ${identifier} twice.`);
    }
    identifiers.push(identifier);
    const values = valuesOf(component, message);
    if (!values) return invalid(`The signature covers ${identifier}, which this request lacks.`);
    for (const value of values) {
      if (/[^\t -~]/.test(value)) return invalid(`The value of ${identifier} must be ASCII.`);
      base += `${identifier}: ${value}\n`;
    }
  }
  base += `"@signature-params": (${identifiers.join(" ")})${serializeParameters(parameters)}`;
  return ok(base);
}

/** Nearly every component is a plain name, which needs no escapes. */
function identifierOf(component: Item): string {
  const [name, parameters] = component;
  const isPlain = parameters.size === 0 && typeof name === "string" && /^@?[a-z-]+$/.test(name);
  return isPlain ? `"${name}"` : serializeItem(component);
}

function valuesOf(
  [item, parameters]: Item,
  { method, url, headers }: Message,
): string[] | undefined {
  const name = String(item);
  if (name !== name.toLowerCase()) return undefined;
  const flags = parameters as Map<string, string | number | boolean>;
  try {
    if (name.startsWith("@")) {
      const understood = name === "@query-param" ? 1 : 0;
      if (flags.size !== understood) return undefined;
      return deriveComponent(name, flags, { method, url, headers: {} });
    }
    const value = headers.get(name);
    if (value === null) return undefined;
    if (flags.size === 0) return [value];
    if (![...flags.keys()].every((flag) => ["key", "sf", "bs"].includes(flag))) return undefined;
    return extractHeader(name, flags, { method, url, headers: { [name]: value } });
  } catch {
    // Both the library and Headers throw for a component that cannot be had.
    return undefined;
  }
}
