import { TOKEN_VARIABLE } from "../../tokens.js";
import { type Element, Field } from "../ui/components.js";
import { Alert, Document } from "../ui/layout.js";
import type { Site } from "../ui/site.js";

export interface SignInProps {
  readonly site: Site;
  /** The page to open afterwards. */
  readonly next?: string;
  /** A form that was sent after its session had ended. Signing in sends it again. */
  readonly unsent?: { readonly path: string; readonly fields: URLSearchParams };
  readonly error?: string;
}

const UNSENT = {
  pause: {
    text: "Your session had ended, so offers are not paused yet.",
    button: "Sign in and pause offers",
  },
  other: {
    text: "Your session had ended, so nothing was changed yet. What you entered is kept.",
    button: "Sign in and send it",
  },
};

export function SignIn({ site, next = "", unsent, error }: SignInProps): Element {
  const words = unsent && UNSENT[unsent.path === "/pause" ? "pause" : "other"];
  const kept = unsent ? [...unsent.fields].filter(([name]) => name !== "token") : [["next", next]];
  return (
    <Document site={site} title="Sign in">
      <main class="card narrow">
        <h1>{site.storeName}</h1>
        <p class="hint">Sign in to see and steer the offers that your store makes to agents.</p>
        <Alert text={words?.text} />
        <Alert text={error} />
        <form method="post" action={site.href(unsent?.path ?? "/sign-in")} class="fields">
          {kept.map(([name, value]) => (
            <input type="hidden" name={name} value={value} />
          ))}
          {/* A browser would fill a saved token into any form of this origin, the shop's too. */}
          {!site.sharesOrigin && <input hidden autocomplete="username" value="merchant" />}
          <Field
            wide
            label="Merchant token"
            name="token"
            type="password"
            autocomplete={site.sharesOrigin ? "one-time-code" : "current-password"}
            required
            autofocus
          />
          <button type="submit" class="primary">
            {words?.button ?? "Sign in"}
          </button>
        </form>
        <p class="hint">
          It is the value of <code>{TOKEN_VARIABLE}</code>.
        </p>
      </main>
    </Document>
  );
}
