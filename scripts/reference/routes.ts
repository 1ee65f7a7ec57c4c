import { z } from "zod";
import type { Gateway } from "../../src/gateway.js";
import { LIMITS, PATHS } from "../../src/protocol/constants.js";
import { DOCUMENTS, OPERATIONS } from "../../src/protocol/openapi.js";
import { PROBLEMS, Problem } from "../../src/protocol/problems.js";
import { CatalogQuery } from "../../src/protocol/requests.js";
import { answerTable, linkTo } from "./answers.js";
import { checker, exported, membersOf } from "./compiler.js";
import { code, codes, described, either, sentences, table } from "./markdown.js";
import { fieldsTable, keysOf } from "./schema.js";
import { ask, routesOf, TOKENS } from "./store.js";
import { ROUTE_TAGS } from "./tags.js";

const { AGENT_OFFERS_MERCHANT_TOKEN: MERCHANT, AGENT_OFFERS_CHECKOUT_TOKEN: CHECKOUT } = TOKENS;
const LINK = /\{@link (\w+)\}/g;

const SECTIONS = {
  "For agents":
    "These need no token. [The specification](../specification.md) defines the messages.",
  Forms:
    "Pages for agents that drive a browser. They need no token, and an offer needs a signature.",
  Chat: "These need no token, and an offer needs a signature.",
  "Merchant API":
    'Send the token as `Authorization: Bearer`. A route whose token is not set is off, and none allows a call from another site\'s page. Amounts are written as `"649.00"`, times are ISO 8601 in UTC, and what is unknown is left out. An unknown parameter or field is refused, except in redemptions and orders. A list that has more gives a `next_cursor`: send it back as `cursor`.',
  Checkouts: "Each is there only if its platform is in `checkout`. None takes a token.",
  "Hosted agent": "These are on the hosted agent's own address, and need no token.",
};

function sectionOf(path: string, file = ""): keyof typeof SECTIONS {
  if (file.startsWith("buyer/")) return "Hosted agent";
  if (file.includes("/form/")) return "Forms";
  if (file.includes("/chat/")) return "Chat";
  if (path.startsWith(PATHS.checkout)) return "Checkouts";
  return path.startsWith(PATHS.merchant) || path === PATHS.console ? "Merchant API" : "For agents";
}

/** Sends a merchant's route what it must refuse, and sees which token and which schema refuse it. */
async function probe(gateway: Gateway, method: string, path: string) {
  const address = `${path.replace(/:\w+/g, "1")}?unknown=1`;
  const body = method === "GET" ? undefined : "[]";
  const { status } = await ask(gateway, method, address, CHECKOUT, body);
  const refusing: unknown[] = [];
  z.config({ customError: ({ inst }) => void refusing.push(inst) });
  await ask(gateway, method, address, MERCHANT, body);
  z.config({ customError: undefined });
  return {
    access: `It needs the ${status === 401 ? "" : "checkout token or the "}merchant token`,
    input: refusing.find((schema) => schema instanceof z.ZodObject),
  };
}

async function describe(gateway: Gateway, name: string, isServed: boolean) {
  const [method = "", path = ""] = name.split(" ");
  const tag = ROUTE_TAGS.find((each) => each.name === name);
  const operation = OPERATIONS.find(
    (each) => `${each.method.toUpperCase()} ${each.path.replace(/\{\w+\}/, ":id")}` === name,
  );
  const isGuarded = isServed && path.startsWith(PATHS.merchant);
  const { access, input: probed } = isGuarded ? await probe(gateway, method, path) : {};
  const stated =
    path === PATHS.catalog ? CatalogQuery : operation?.body && DOCUMENTS[operation.body];
  const input = stated ?? probed;
  const answers = Object.entries(operation?.answers ?? {}).map((answer) => answer.join(" "));
  const isSigned = operation?.security.every((scheme) => "webBotAuth" in scheme);
  const text = sentences(
    described(name, sentences(operation?.summary, tag?.text)),
    answers.length > 0 && `It answers ${either(answers)}`,
    access ?? (isSigned && operation?.security.length ? "It needs the agent's signature" : ""),
  );
  return {
    section: sectionOf(path, tag?.file),
    path,
    text,
    heading: `### ${name.replace(/:(\w+)/g, "{$1}")}`,
    fields: input ? fieldsTable(method === "GET" ? "Parameter" : "Field", input) : "",
  };
}

export async function routes(gateway: Gateway): Promise<string[]> {
  const served = new Set(
    routesOf(gateway).map(({ method, path }) => `${method} ${path.replace(/\{.*\}/, "")}`),
  );
  const unserved = ROUTE_TAGS.filter(({ name }) => !served.has(name));
  const stale = unserved.find(({ file }) => /^(server|core)\//.test(file));
  if (stale) throw new Error(`src/${stale.file} describes ${stale.name}, which is no route.`);

  const all: Awaited<ReturnType<typeof describe>>[] = [];
  for (const name of [...served, ...unserved.map((tag) => tag.name)]) {
    all.push(await describe(gateway, name, served.has(name)));
  }
  all.sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
  const types = [...new Set(all.flatMap(({ text }) => [...text.matchAll(LINK)].map(([, n]) => n)))];
  const causes = membersOf([checker.getTypeOfSymbol(exported("PROBLEMS"))]);
  return [
    "# Routes",
    `Paths follow the gateway's public address. A body is JSON of at most ${LIMITS.messageBytes / 1024} KiB, unless its route says otherwise.`,
    ...Object.entries(SECTIONS).flatMap(([title, introduction]) => [
      `## ${title}`,
      introduction,
      ...all
        .filter(({ section }) => section === title)
        .flatMap(({ heading, text, fields }) => [
          heading,
          text.replace(LINK, (_, name) => linkTo(name)),
          fields,
        ]),
    ]),
    "## Problems",
    `A refusal is RFC 9457 problem details, with ${codes(keysOf(Problem).map(([key]) => key))}. Switch on \`code\`, which is stable. After a 503, the same message can always be sent again.`,
    table(
      ["Code", "Status", "Meaning"],
      Object.entries(PROBLEMS)
        .sort(([, [a]], [, [b]]) => a - b)
        .map(([name, [status, title]]) => [
          code(name),
          String(status),
          sentences(title, causes.get(name)?.comment),
        ]),
    ),
    "## Health",
    ...answerTable("Health", types, true),
    "## Other answers",
    ...types
      .filter((name) => name !== "Health")
      .flatMap((name) => [`### ${name}`, ...answerTable(name, types)]),
  ];
}
