import { TOKEN_VARIABLE } from "../../auth.js";
import { Alert, Document } from "../ui/layout.js";
import { type Element, Field } from "../ui/parts.js";
import type { Site } from "../ui/site.js";

export function SignIn({
  site,
  next,
  error,
}: {
  site: Site;
  next?: string;
  error?: string;
}): Element {
  return (
    <Document site={site} title="Sign in">
      <main class="card door">
        <h1>{site.storeName}</h1>
        <p class="hint">Sign in to see and steer the offers that your store makes to agents.</p>
        <Alert text={error} />
        <form method="post" action={site.href("/sign-in")} class="fields">
          <input type="hidden" name="next" value={next} />
          {/* Password managers file the token under this name. */}
          <input hidden autocomplete="username" value="merchant" />
          <Field
            wide
            label="Merchant token"
            name="token"
            type="password"
            autocomplete="current-password"
            required
            autofocus
          />
          <button type="submit" class="primary">
            Sign in
          </button>
        </form>
        <p class="hint">
          It is the value of <code>{TOKEN_VARIABLE}</code>.
        </p>
      </main>
    </Document>
  );
}

/** A dead end, for a visitor who may not be signed in. */
export function Halt({ site, title, text }: { site: Site; title: string; text: string }): Element {
  return (
    <Document site={site} title={title}>
      <main class="card door">
        <h1>{title}</h1>
        <p>{text}</p>
        <a href={site.href("")}>Go to the console</a>
      </main>
    </Document>
  );
}
