/** Who sent a request, as far as its signature shows. */
export type Caller = UnsignedCaller | WeakCaller | StrongCaller;

interface UnsignedCaller {
  readonly strength: "unsigned";
  /** Tells an agent that signs by another scheme what to add. */
  readonly shortfall?: string;
}

/** A signature verified, but is too old or too loose to be trusted with a price. */
interface WeakCaller {
  readonly strength: "weak";
  readonly agent: string;
  /** Tells the agent what its signature lacks. */
  readonly shortfall: string;
}

export type StrongCaller = BoundCaller | SingleUseCaller;

/** The signature covers this very request: its method, path, query and body. */
interface BoundCaller {
  readonly strength: "bound";
  /** The agent's identity: the normalised URL of its key directory. */
  readonly agent: string;
}

/** The signature would fit other requests too, so the ledger ties its nonce to one message. */
interface SingleUseCaller {
  readonly strength: "single-use";
  readonly agent: string;
  readonly nonce: string;
  /** From this time the signature is no longer strong, and its nonce may be forgotten. */
  readonly staleAt: number;
}

export function isStrong(caller: Caller): caller is StrongCaller {
  return caller.strength === "bound" || caller.strength === "single-use";
}
