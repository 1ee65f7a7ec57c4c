// Brings every generated file up to date. With --check it fails if one is stale.
await import("./generate-schemas.js");
await import("./generate-migrations.js");
await import("./generate-browser.js");
await import("./generate-reference.js");

export {};
