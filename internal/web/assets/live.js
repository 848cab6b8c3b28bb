// Keeps the parts of a page that are marked data-live up to date.

import { localize, on } from "./page.js";

/** @param {Response} response */
export const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

const controls = "a, button, input, summary, pre";

/**
 * Swaps a part for its new version, and keeps what was unfolded and focused.
 * @param {Element} part
 * @param {Element} fresh
 */
function swap(part, fresh) {
  for (const details of part.querySelectorAll("details[id]")) {
    fresh.querySelector("#" + CSS.escape(details.id))?.toggleAttribute("open", details.hasAttribute("open"));
  }
  if (part.isEqualNode(fresh)) return;
  const focused = [...part.querySelectorAll(controls)].findIndex((control) => control === document.activeElement);
  part.replaceWith(fresh);
  /** @type {HTMLElement | undefined} */ (fresh.querySelectorAll(controls)[focused])?.focus({ preventScroll: true });
}

let pointedAt = -Infinity;
on("pointermove", "[data-live] tbody", () => (pointedAt = performance.now()));

/** Whether a change now would pull something from under the reader. */
const busy = () =>
  performance.now() - pointedAt < 2000 || getSelection()?.type === "Range" || document.querySelector("dialog[open], [data-live] tr :focus-visible") !== null;

let timer = 0;

/**
 * Polls for as long as the page has live parts and can be seen.
 * @param {(path: string) => Promise<Response>} get
 * @param {(page: Document) => void} adapt is given each new version first
 * @param {() => void} expired is called when the page may no longer be seen
 */
export function keepLive(get, adapt, expired, wait = 1000) {
  clearTimeout(timer);
  const { body } = document;
  const first = document.querySelector("[data-live]");
  if (!(first instanceof HTMLElement)) return;
  const usual = Number(first.dataset.live || 3) * 1000;

  async function poll() {
    if (body !== document.body) return;
    if (document.hidden) return document.addEventListener("visibilitychange", poll, { once: true });
    if (busy()) return keepLive(get, adapt, expired);
    const started = performance.now();
    const response = await get(body.dataset.refresh ?? "").catch(() => undefined);
    const took = performance.now() - started;
    const page = response?.ok ? await parse(response).catch(() => undefined) : undefined;
    if (body !== document.body) return;
    if (response && (response.redirected || response.status === 401 || response.status === 404)) return expired();
    document.getElementById("offline")?.toggleAttribute("hidden", page !== undefined);
    if (page && !busy()) {
      adapt(page);
      localize(page);
      for (const part of document.querySelectorAll("[data-live]")) swap(part, page.getElementById(part.id) ?? part);
    }
    // A slow answer buys the server a long rest, so an open page costs under 2% of a core.
    keepLive(get, adapt, expired, Math.max(usual, Math.min(took * 80, 120_000)));
  }
  timer = setTimeout(poll, wait);
}
