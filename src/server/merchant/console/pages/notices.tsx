import type { Result } from "../../../../protocol/problems.js";
import { type NoticesView, type Route, setNotices, showNotices } from "../../notices.js";
import type { MerchantServices } from "../../state.js";
import { ActionForm, Card, type Element, Field, Time } from "../ui/components.js";
import type { Page } from "../ui/layout.js";
import type { Fields, Visit } from "../ui/site.js";

export const noticesPage: Page = async (services, { visit, typed }) => ({
  section: "Notices",
  body: <NoticesBody visit={visit} typed={typed} notices={await showNotices(services)} />,
});

export function setEmailByForm(
  services: MerchantServices,
  { email = "" }: Fields,
): Promise<Result<NoticesView>> {
  return setNotices(services, { email: email.split(/[\s,;]+/).filter(Boolean) });
}

function NoticesBody(props: { visit: Visit; typed?: Fields; notices: NoticesView }): Element {
  const { visit, typed, notices } = props;
  const { email, webhook } = notices;
  return (
    <>
      <h1>Notices</h1>
      <p class="hint">
        You are told when a bid waits, a change is held, the day's budget is spent or a platform is
        failing. A burst makes one digest, and no message holds a cost or a floor.
      </p>
      <Card title="By email">
        {!email.available && (
          <p class="hint">
            The gateway has no mail server. Ask whoever runs it to set{" "}
            <code>AGENT_OFFERS_MAIL_FROM</code>, and either <code>AGENT_OFFERS_RESEND_KEY</code> or,
            on Node, <code>AGENT_OFFERS_SMTP_URL</code>.
          </p>
        )}
        {(email.available || email.to.length > 0) && (
          <ActionForm visit={visit} path="/notices/email">
            <Field
              wide
              label="Addresses, with commas between. Leave it empty for none."
              name="email"
              inputmode="email"
              value={typed?.email ?? email.to.join(", ")}
            />
            <button type="submit">Save addresses</button>
          </ActionForm>
        )}
        <Delivery {...email} />
      </Card>
      <Card
        title="In Slack"
        hint={
          webhook.host
            ? `Messages go to a webhook at ${webhook.host}.`
            : "Make an incoming webhook in Slack, or in a chat that takes the same messages, and paste its address."
        }
      >
        <ActionForm visit={visit} path="/notices/webhook">
          <Field
            wide
            required
            label={webhook.host ? "Another webhook's address" : "The webhook's address"}
            name="webhook_url"
            inputmode="url"
            placeholder="https://hooks.slack.com/services/…"
            value={typed?.webhook_url}
          />
          <button type="submit">Save webhook</button>
        </ActionForm>
        <Delivery {...webhook} />
        {webhook.host && (
          <ActionForm visit={visit} path="/notices/webhook/remove">
            <button type="submit" class="danger">
              Remove webhook
            </button>
          </ActionForm>
        )}
      </Card>
      {(email.to.length > 0 || webhook.host) && (
        <ActionForm visit={visit} path="/notices/test">
          <button type="submit" class="primary">
            Send a test message
          </button>
        </ActionForm>
      )}
    </>
  );
}

function Delivery({
  last_sent_at: sentAt,
  failed_at: failedAt,
  error,
}: NoticesView[Route]): Element {
  return (
    <>
      {failedAt && (
        <p class="banner bad">
          <span>
            Sending failed at <Time at={failedAt} />. {error}
          </span>
        </p>
      )}
      {sentAt && (
        <p class="hint">
          The last message went out at <Time at={sentAt} />.
        </p>
      )}
    </>
  );
}
