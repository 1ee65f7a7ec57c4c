// Has the chat's language model read one bid, as it would a shopper's.

import { openModel } from "../../adapters/models/models.js";
import type { Finding } from "../../adapters/platforms/common/platform.js";
import type { Config } from "../../config/schema.js";
import { errorText, SetupError } from "../../lib/errors.js";
import type { Secrets } from "../../lib/secrets.js";
import { timestamp } from "../../lib/time.js";
import { withTimeout } from "../../lib/timeout.js";
import { loadSdk } from "../../runtime/node/optional.js";
import {
  parseAnswer,
  promptFor,
  type ShownOffer,
} from "../../server/channels/chat/model/prompt.js";

const BID = "Würden Sie 90 dafür nehmen?";

export async function checkModel({ chat }: Config, secrets: Secrets): Promise<Finding[]> {
  if (!chat.enabled || !chat.model) return [];
  const { name, timeout } = chat.model;
  const prices = { list_unit_price: "100.00", unit_price: "100.00", total: "100.00" };
  const offer: ShownOffer = {
    ...{ currency: "USD", list_total: "100.00", total: "100.00", issued_at: timestamp(Date.now()) },
    lines: [{ sku: "LAMP", title: "Desk lamp", quantity: 1, ...prices }],
    terms: { tax: "excluded", shipping: "at_checkout" },
  };
  try {
    const model = openModel(chat.model, { secrets, fetch, loadSdk });
    const prompt = promptFor(offer, chat.facts, BID);
    const { act, amount } = parseAnswer(
      await withTimeout(timeout, (signal) => model(prompt, signal)),
    );
    if (act === "counter" && amount?.includes("90")) return [];
    return [
      {
        level: "warning",
        message: `The chat's model ${name} misread a plain bid. Choose a stronger one.`,
      },
    ];
  } catch (error) {
    // The key may be kept elsewhere. If the gateway would lack it too, the trial start says so.
    if (error instanceof SetupError) {
      return [{ level: "warning", message: `The chat's model was not tried: ${error.message}` }];
    }
    return [
      {
        level: "error",
        message: `The chat's model ${name} fails, so the rules would answer: ${errorText(error)}`,
      },
    ];
  }
}
