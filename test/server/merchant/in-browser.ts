import axe from "axe-core";
import type { Locator, Page } from "playwright-core";

/** Reaches a control with Tab alone, as someone without a mouse would. */
export async function tabTo(page: Page, control: Locator) {
  for (let presses = 0; presses < 100; presses++) {
    if (await control.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press("Tab");
  }
  throw new Error(`Tab never reached ${control}`);
}

export async function activate(page: Page, role: "link" | "button", name: string | RegExp) {
  await tabTo(page, page.getByRole(role, { name, exact: true }));
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
}

export async function faultsOn(page: Page) {
  await page.evaluate(axe.source);
  const { violations }: axe.AxeResults = await page.evaluate("axe.run({ preload: false })");
  const overflows = await page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  return [
    ...violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`),
    ...(overflows ? ["it scrolls sideways"] : []),
  ];
}
