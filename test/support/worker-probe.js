// Runs in workerd around the built bundle, which it leaves as it is. It gives the tests a clock that
// they can move, and counts what Cloudflare would bill.
import worker, { AgentOffersStore as Built } from "./worker.js";

const realNow = Date.now;
let offset;
Date.now = () => realNow() + (offset ?? 0);

const PROBE = "/__probe";

export class AgentOffersStore extends Built {
  constructor({ storage }, env) {
    offset ??= env.CLOCK_OFFSET;
    const usage = { requests: 0, alarms: 0, alarmsSet: 0, rowsWritten: 0, rowsRead: 0 };
    const cursors = [];
    const metered = {
      transactionSync: (run) => storage.transactionSync(run),
      sql: {
        exec(...args) {
          const cursor = storage.sql.exec(...args);
          cursors.push(cursor);
          return cursor;
        },
      },
      async getAlarm() {
        const at = await storage.getAlarm();
        return at && at + offset;
      },
      setAlarm(at) {
        usage.alarmsSet++;
        return storage.setAlarm(at - offset);
      },
    };
    super({ storage: metered }, env);
    Object.assign(this, { storage, usage, cursors });
  }

  async fetch(request) {
    if (new URL(request.url).pathname !== PROBE) {
      this.usage.requests++;
      return super.fetch(request);
    }
    const { sql, to } = await request.json();
    if (sql) return Response.json(this.storage.sql.exec(sql).toArray());
    if (to !== undefined) {
      const at = await this.storage.getAlarm();
      if (at) await this.storage.setAlarm(Math.max(realNow(), at - (to - offset)));
      offset = to;
    }
    for (const { rowsWritten, rowsRead } of this.cursors.splice(0)) {
      this.usage.rowsWritten += rowsWritten;
      this.usage.rowsRead += rowsRead;
    }
    return Response.json(this.usage);
  }

  alarm() {
    this.usage.alarms++;
    return super.alarm();
  }
}

export default {
  ...worker,
  fetch(request, env) {
    offset ??= env.CLOCK_OFFSET;
    return new URL(request.url).pathname === PROBE
      ? env.AGENT_OFFERS.getByName("store").fetch(request)
      : worker.fetch(request, env);
  },
};
