import { VISITOR_ARGUMENT } from "../../src/buyer/hosted/mcp.js";
import { TOOLS } from "../../src/buyer/mcp/tools.js";
import { MCP_META, PATHS } from "../../src/protocol/constants.js";
import { DOCUMENTS } from "../../src/protocol/openapi.js";
import { MCP_TOOLS, type McpTool } from "../../src/server/channels/mcp/tools.js";
import { code, described, either } from "./markdown.js";
import { fieldsTable } from "./schema.js";

function answersOf({ output }: McpTool): string {
  const choices = "options" in output ? (output.options as unknown[]) : [output];
  const answers = Object.entries(DOCUMENTS).filter(([, schema]) => choices.includes(schema));
  return either(answers.map(([name]) => name));
}

export function tools(): string[] {
  return [
    "# MCP tools",
    'Each tool\'s description is the one that a model reads. `null` or `""` for an optional argument counts as not given, and a list, an object or a number may be sent as JSON text.',
    "## The store's tools",
    `A gateway serves these at ${code(`POST ${PATHS.mcp}`)}, and to a browser through WebMCP. [The specification](../specification.md) defines the answers. A refusal is a result with \`isError\`, whose first text is the [problem](routes.md#problems). A program may put a message id in ${code(`_meta["${MCP_META.id}"]`)}, and a replayed result has ${code(`_meta["${MCP_META.replayed}"]`)}.`,
    ...[...MCP_TOOLS].flatMap(([name, tool]) => [
      `### ${name}`,
      `${described(name, tool.description)} It answers with ${answersOf(tool)}.`,
      fieldsTable("Argument", tool.input),
    ]),
    "## The buyer's tools",
    "`agent-offers mcp`, the desk and the hosted agent serve these. A store's address is the handle for its one negotiation. Whatever a store wrote comes under a key named `untrusted`.",
    ...Object.entries(VISITOR_ARGUMENT).map(
      ([name, { description }]) =>
        `On the hosted agent, every tool also takes ${code(name)}. ${description}`,
    ),
    ...TOOLS.flatMap(({ name, description, input }) => [
      `### ${name}`,
      described(name, description),
      fieldsTable("Argument", input),
    ]),
  ];
}
