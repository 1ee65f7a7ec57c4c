import { cases } from "vitest";
import "../../../support/setup.js";
import { openDurable } from "../../../../src/adapters/storage/sqlite/durable.js";
import { catalogContract } from "../../../adapters/storage/catalog-contract.js";
import { catalogUpdateContract } from "../../../adapters/storage/catalog-update-contract.js";

let storage;

async function open() {
  await storage.deleteAll();
  return openDurable(storage);
}

catalogContract(open);
catalogUpdateContract(open);

export class Case {
  constructor(state) {
    this.state = state;
  }

  async fetch(request) {
    storage = this.state.storage;
    try {
      await cases[Number(await request.text())].run();
      return new Response("passed");
    } catch (error) {
      return new Response(`${error.stack}\n${error.cause ?? ""}`);
    }
  }
}

export default {
  fetch: (request, { CASES }) =>
    request.method === "GET"
      ? Response.json(cases.map(({ name }) => name))
      : CASES.get(CASES.newUniqueId()).fetch(request),
};
