export type { ConnectOptions, StoreClient } from "./buyer/client/connect.js";
export { connect } from "./buyer/client/connect.js";
export { ProblemError, StoreError } from "./buyer/client/errors.js";
export type { CatalogPage, Discovery, ListedProduct } from "./protocol/discovery.js";
export type { Problem } from "./protocol/problems.js";
export type { Closed, Handoff, ListPrices, Offer } from "./protocol/responses.js";
export { signingFetch } from "./protocol/signatures/sign.js";
