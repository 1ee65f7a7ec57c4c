import fc from "fast-check";

// Set SEED to explore further. A failure prints the seed that reproduces it.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 9421) });
