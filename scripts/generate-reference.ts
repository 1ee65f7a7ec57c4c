// Writes docs/reference/ from the running code and the comments beside it. With --check it fails
// instead of writing.
import { emit } from "./emit.js";
import { catalogFormats } from "./reference/catalog-formats.js";
import { commands } from "./reference/commands.js";
import { closeCompiler } from "./reference/compiler.js";
import { configuration } from "./reference/configuration.js";
import { events } from "./reference/events.js";
import { labels } from "./reference/labels.js";
import { routes } from "./reference/routes.js";
import { openStore } from "./reference/store.js";
import { tools } from "./reference/tools.js";

const NOTE = "_This page is generated from the code by `npm run generate`. Do not edit it._";

try {
  const gateway = await openStore();
  const pages = {
    configuration: configuration(),
    commands: await commands(),
    routes: await routes(gateway),
    events: await events(gateway),
    "catalog-formats": catalogFormats(),
    tools: tools(),
    labels: labels(),
  };
  for (const [name, blocks] of Object.entries(pages)) {
    emit(`docs/reference/${name}.md`, `${[NOTE, ...blocks].filter(Boolean).join("\n\n")}\n`);
  }
} finally {
  closeCompiler();
}
