export { x402Platform } from "./adapters/platforms/x402/open.js";
