import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const CONNECTIONS = 64;

/** Sends one request, and gives the answer's body. Any other status than the one expected ends the run. */
export type Send = (request: Buffer, status: number) => Promise<Buffer>;

/** Bare sockets, because the load shares its cores with the server and an HTTP client would cost as much. */
async function open(port: number) {
  const socket = connect({ port, host: "127.0.0.1", noDelay: true });
  await once(socket, "connect");
  let received: Buffer = Buffer.alloc(0);
  let waiting: { status: number; resolve(body: Buffer): void; reject(error: Error): void };

  socket.on("error", (error) => waiting?.reject(error));
  socket.on("end", () => waiting?.reject(new Error("the server closed the connection")));
  socket.on("data", (chunk) => {
    received = received.length === 0 ? chunk : Buffer.concat([received, chunk]);
    const bodyAt = received.indexOf("\r\n\r\n") + 4;
    if (bodyAt < 4) return;
    const head = received.toString("latin1", 0, bodyAt);
    const body = received.subarray(bodyAt);
    const length = /content-length: (\d+)/i.exec(head)?.[1];
    if (length ? body.length < Number(length) : !body.includes("\r\n0\r\n\r\n")) return;
    received = Buffer.alloc(0);
    if (Number(head.slice(9, 12)) === waiting.status) waiting.resolve(body);
    else waiting.reject(new Error(`expected ${waiting.status}, got ${head}${body}`));
  });

  const send: Send = (request, status) =>
    new Promise((resolve, reject) => {
      waiting = { status, resolve, reject };
      socket.write(request);
    });
  return { send, socket };
}

async function withConnections<T>(port: number, run: (senders: Send[]) => Promise<T>) {
  const connections = await Promise.all(Array.from({ length: CONNECTIONS }, () => open(port)));
  try {
    return await run(connections.map(({ send }) => send));
  } finally {
    for (const { socket } of connections) socket.destroy();
  }
}

/** Runs the tasks as fast as the server allows, and gives the number a second. */
export function throughput(
  port: number,
  count: number,
  task: (send: Send, n: number) => Promise<unknown>,
) {
  return withConnections(port, async (senders) => {
    let next = 0;
    const start = performance.now();
    await Promise.all(
      senders.map(async (send) => {
        while (next < count) await task(send, next++);
      }),
    );
    return (count * 1000) / (performance.now() - start);
  });
}

/**
 * Sends at a fixed rate, whether or not the server keeps up, and gives the sorted latencies in
 * milliseconds. Time spent waiting for a free connection counts.
 */
export function latencies(port: number, requests: Buffer[], perSecond: number) {
  return withConnections(port, async (idle) => {
    const queue: ((send: Send) => void)[] = [];
    async function timed(request: Buffer) {
      const start = performance.now();
      const send = idle.shift() ?? (await new Promise<Send>((resolve) => queue.push(resolve)));
      await send(request, 201);
      const next = queue.shift();
      if (next) next(send);
      else idle.push(send);
      return performance.now() - start;
    }

    const sent: Promise<number>[] = [];
    const start = performance.now();
    for (const request of requests) {
      while (sent.length > ((performance.now() - start) * perSecond) / 1000) await sleep(1);
      sent.push(timed(request));
    }
    return (await Promise.all(sent)).sort((a, b) => a - b);
  });
}
