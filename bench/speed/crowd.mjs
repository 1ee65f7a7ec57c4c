// A gateway for a crowd of strangers. Their directories are answered from memory, since no load may
// leave this machine. The gateway fetches only 300 new ones a minute, so its clock is made to move
// with the requests, and every one of them is verified, priced and stored.
import { importProducts } from "../../dist/core/catalog/catalog-store.js";
import { createGateway } from "../../dist/gateway.js";
import { checkConfig } from "../../dist/runtime/config.js";
import { openDatabase } from "../../dist/runtime/node/database.js";
import { startJobTimer } from "../../dist/runtime/node/job-timer.js";
import { jsonLog } from "../../dist/runtime/node/log.js";
import { listen, tuneHeap } from "../../dist/runtime/node/server.js";

const { settings, products, data, start, step } = JSON.parse(process.env.CROWD);
const directory = `{"keys":[${process.env.PUBLIC_KEY}]}`;
let requests = 0;
const now = () => start + requests * step;

tuneHeap();
const gateway = await createGateway({
  config: checkConfig(settings),
  database: await openDatabase(data),
  secrets: {},
  fetchPublic: async () => new Response(directory),
  log: jsonLog,
  now,
});
await importProducts(gateway.current().catalogStore, { source: "bench", products, now });
startJobTimer(gateway, jsonLog);

const { url } = await listen(
  (request, id) => {
    requests++;
    return gateway.answer(request, id);
  },
  { host: "127.0.0.1", port: 0 },
);
console.log(`listening on ${url}`);
