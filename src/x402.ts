export { x402Platform } from "./checkout/x402/platform.js";
