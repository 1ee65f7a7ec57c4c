import type { SignOuts } from "../../../core/reporting/reports.js";
import type { Database } from "../database.js";
import { readSetting, writeSetting } from "../settings.js";

const SIGN_OUTS = "console_sign_outs";

export function sqlSignOuts(database: Database): SignOuts {
  return {
    count: async () => (await database.read(() => readSetting<number>(SIGN_OUTS))) ?? 0,
    add: () =>
      database.write(function* () {
        yield* writeSetting(SIGN_OUTS, ((yield* readSetting<number>(SIGN_OUTS)) ?? 0) + 1);
      }),
  };
}
