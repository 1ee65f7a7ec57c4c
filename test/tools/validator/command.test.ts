import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { readFloorTable } from "../../../src/cli/validate.js";
import { scratch, testStore } from "../../support/gateway.js";
import { CLI, runNode, startNode } from "../../support/process.js";

const validate = (...args: string[]) => runNode([CLI, "validate", ...args]);

function saved(name: string, content: string | Buffer) {
  const path = join(scratch(), name);
  writeFileSync(path, content);
  return path;
}

test("the demo passes with its own key, and fails against floors that it does not keep", async () => {
  const demo = await startNode([CLI, "demo", "--port", "0"], /running at (\S+)\. [\s\S]*Ctrl-C/);
  const url = demo.match[1] as string;
  const folder = dirname(/\S+agent-offers\.yaml/.exec(demo.output())?.[0] ?? "");
  const flags = ["--key", join(folder, "agent-key.json"), "--sku", "V15"];

  const passed = await validate(
    url,
    ...flags,
    "--accept",
    "--floors",
    join(folder, "products.csv"),
  );
  expect([passed.code, passed.stdout.match(/^ {2}held /gm)?.length], passed.stdout).toEqual([0, 6]);
  expect(passed.stdout).toMatch(/not checked +Honours expiry\n +needs a short expiry/);

  const floors = saved("floors.csv", "sku,floor\nV15,645.00\n");
  const failed = await validate(url, ...flags, "--floors", floors, "--junit");
  expect(failed.code).toBe(1);
  expect(failed.stdout).toMatch(/name="Never below its floor"><failure message="V15 is priced at/);
  await demo.stop();
}, 180_000);

test("a file is checked against its schema, and then its sums", async () => {
  const store = await testStore();
  const offer = await store.offer();
  const check = (document: object, ...flags: string[]) =>
    validate(saved("document.json", JSON.stringify(document)), ...flags);
  const discovery = await store.send("GET", "/.well-known/agent-offers.json");

  expect(await check(discovery.body)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("is a valid Discovery"),
  });
  expect(await check({ ...offer, total: "1.00" })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("total: is not the sum of the lines"),
  });
  const bid = await check({ id: "short", total: "1" }, "--type", "CounterOffer", "--json");
  expect([bid.code, JSON.parse(bid.stdout)]).toEqual([
    1,
    { ok: false, type: "CounterOffer", faults: [expect.stringMatching(/^id: must be 16/)] },
  ]);
  expect(await check({ id: "short" })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--type"),
  });
});

test("a merchant token that cannot be a header is refused before it can be printed", async () => {
  const store = await testStore({ listen: true });
  const env = { AGENT_OFFERS_MERCHANT_TOKEN: "first-half\nsecond-half" };
  expect(await runNode([CLI, "validate", store.url, "--merchant"], { env })).toMatchObject({
    code: 1,
    stdout: "",
    stderr: "AGENT_OFFERS_MERCHANT_TOKEN must be one line of ASCII.\n",
  });
});

describe("a table of floors", () => {
  const read = async (content: string | Buffer) =>
    (await readFloorTable(saved("floors.csv", content)))("USD");

  test.each([
    "sku,floor,cost\nV15,561.37,400\n",
    '\ufeffCost;Title;SKU;Floor\r\n400.00;"Vacuum; cordless"; V15 ;561.37\r\n;;;\r\n\r\n',
    Buffer.from("\ufeffsku\tfloor\tcost\nV15\t561.37\t400", "utf16le"),
  ])("is read however it was saved (%#)", async (content) => {
    expect(await read(content)).toEqual(new Map([["V15", { floor: 56_137, cost: 40_000 }]]));
  });

  test.each([
    ["", 'a row that names the columns "sku" and "floor"'],
    ["sku,floor,floor\nV15,1,2", 'two columns named "floor"'],
    ["sku,floor\nV15,561,37", "row 2: has 3 cells"],
    ["sku;floor\nV15;561,37", 'row 2: the floor "561,37" must be a plain decimal'],
    ["sku,floor\nV15,1\nV15,2", 'row 3: names "V15" for the second time'],
    ['sku,floor\n"V15,1', "is not CSV"],
    [Buffer.from("sku,floor\nCafé,1", "latin1"), "line 2 is not UTF-8. Save the file as UTF-8."],
  ])("is refused with the cause (%#)", async (content, cause) => {
    await expect(read(content)).rejects.toThrow(cause);
  });
});
