import { text } from "./values.js";

export const CatalogSection = text(4096);
