// Writes schemas/ from the protocol's own definitions. With --check it fails instead of writing.
import { DOCUMENTS, type DocumentName, jsonSchemaOf, openApi } from "../src/protocol/openapi.js";
import { emit } from "./emit.js";

function write(file: string, document: object): void {
  emit(`schemas/${file}`, `${JSON.stringify(document, null, 2)}\n`);
}

for (const name of Object.keys(DOCUMENTS) as DocumentName[]) {
  write(`${name.replace(/(?<=.)[A-Z]/g, "-$&").toLowerCase()}.schema.json`, jsonSchemaOf(name));
}
write("openapi.json", openApi());
