import type { Step } from "../../checklist.js";
import { Card, type Element } from "../ui/components.js";
import type { Visit } from "../ui/site.js";

const PAGES: Partial<Record<Step["id"], string>> = {
  products: "/health",
  limits: "/policy",
  notices: "/notices",
};

export function Checklist({ visit, steps }: { visit: Visit; steps: readonly Step[] }): Element {
  const done = steps.filter((step) => step.done).length;
  return (
    <Card
      title="Going live"
      hint={`${done} of ${steps.length} steps are done. The store checks each one itself.`}
    >
      <ol class="checklist">
        {steps.map(({ id, title, done, advice }) => {
          const page = !done && PAGES[id];
          return (
            <li>
              <span class={`badge ${done ? "good" : "waiting"}`}>{done ? "Done" : "To do"}</span>
              <div>
                {page ? <a href={visit.href(page)}>{title}</a> : title}
                {advice && (
                  <small>
                    {advice
                      .split("`")
                      .map((part, index) => (index % 2 ? <code>{part}</code> : part))}
                  </small>
                )}
              </div>
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
