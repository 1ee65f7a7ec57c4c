// Loaded into each Node program that a shell example starts. It refuses before any name is looked up.
import { Socket } from "node:net";

const { connect } = Socket.prototype;

Socket.prototype.connect = function (...args) {
  // net.connect hands on its arguments as one list.
  const [options] = args.flat();
  if (options?.host === "127.0.0.1") return connect.apply(this, args);
  console.error(`An example may connect only to 127.0.0.1, not to ${options?.host}.`);
  process.exit(1);
};
