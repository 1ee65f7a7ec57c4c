// An empty Vendure shop in memory, on loopback. It prints its address once it is ready.

import * as vendure from "@vendure/core";
import { offerAction } from "./offer-action.js";

const password = process.env.VENDURE_PASSWORD;
if (!password) throw new Error("Set VENDURE_PASSWORD to the password that superadmin should have.");
process.env.VENDURE_DISABLE_TELEMETRY = "true";

const app = await vendure.bootstrap({
  apiOptions: { hostname: "127.0.0.1", port: Number(process.env.PORT ?? 3000) },
  authOptions: {
    tokenMethod: "bearer",
    superadminCredentials: { identifier: "superadmin", password },
  },
  dbConnectionOptions: { type: "sqljs", synchronize: true },
  logger: new vendure.DefaultLogger({ level: vendure.LogLevel.Error }),
  paymentOptions: { paymentMethodHandlers: [vendure.dummyPaymentHandler] },
  promotionOptions: { promotionActions: [...vendure.defaultPromotionActions, offerAction] },
});

await app.get(vendure.Populator).populateInitialData({
  defaultLanguage: "en",
  defaultZone: "Americas",
  countries: [{ name: "United States", code: "US", zone: "Americas" }],
  taxRates: [{ name: "Standard", percentage: 20 }],
  shippingMethods: [{ name: "Standard", price: 500 }],
  paymentMethods: [
    {
      name: "Test",
      handler: {
        code: vendure.dummyPaymentHandler.code,
        arguments: [{ name: "automaticSettle", value: "true" }],
      },
    },
  ],
  collections: [],
});

console.log(`Vendure is at ${await app.getUrl()}`);
