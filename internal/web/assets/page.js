// What makes a drawn page work: local times, copying, selecting and confirming.

/**
 * Handles an event on whatever matches a selector, now or later.
 * @template {keyof DocumentEventMap} K
 * @param {K} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[K]) => void} handle
 */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element) handle(/** @type {HTMLElement} */ (element), event);
  });
}

/** @type {Intl.DateTimeFormatOptions} */
const minute = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const short = new Intl.DateTimeFormat(undefined, minute);
const exact = new Intl.DateTimeFormat(undefined, { ...minute, second: "2-digit" });
const withYear = new Intl.DateTimeFormat(undefined, { ...minute, year: "numeric" });

/** @param {ParentNode} root */
export function localize(root) {
  for (const time of root.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    const format = "short" in time.dataset ? short : at.getFullYear() === new Date().getFullYear() ? exact : withYear;
    time.textContent = format.format(at);
    time.title = time.dateTime;
  }
}

/** Readies a whole page that has just been drawn. */
export function prepare() {
  localize(document);
  for (const input of document.querySelectorAll("input")) {
    const at = input.type === "datetime-local" ? new Date(sentFor(input).value) : undefined;
    if (at?.getTime()) input.value = new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  }
  if (matchMedia("(width < 720px)").matches) document.querySelector(".filter:not([data-filled])")?.removeAttribute("open");
  for (const current of document.querySelectorAll("header [aria-current], .tabs [aria-current]")) {
    const bar = /** @type {HTMLElement} */ (current.parentElement);
    bar.scrollLeft = current.getBoundingClientRect().left - bar.clientWidth / 2;
  }
  countTicks();
}

/**
 * A time is typed in the browser's zone, and sent in UTC by the hidden input after it.
 * @param {Element} input
 */
const sentFor = (input) => /** @type {HTMLInputElement} */ (input.nextElementSibling);

on("change", "[type=datetime-local]", (input) => {
  const { value } = /** @type {HTMLInputElement} */ (input);
  sentFor(input).value = value && new Date(value).toISOString();
});

function countTicks() {
  const count = document.querySelectorAll("[name=id]:checked").length;
  for (const button of document.querySelectorAll("[data-ticked]")) button.toggleAttribute("disabled", count === 0);
  return count;
}

on("change", "table [type=checkbox]", (box) => {
  if ("all" in box.dataset) {
    for (const other of box.closest("table")?.querySelectorAll("input") ?? []) other.checked = box.matches(":checked");
  }
  countTicks();
});

// A dialog of our own, because an iframe may not be allowed confirm().
on("click", "[data-ask]", (button, event) => {
  event.preventDefault();
  const { form } = /** @type {HTMLButtonElement} */ (button);
  const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
  const [question, yes] = dialog.querySelectorAll("p, .primary");
  question.textContent = (button.dataset.ask ?? "").replace("{count}", String(countTicks()));
  yes.textContent = button.textContent;
  yes.classList.toggle("danger", button.matches(".danger"));
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue && form?.requestSubmit(button);
  dialog.showModal();
});

on("click", "[data-copy]", async (button) => {
  const text = button.previousElementSibling?.textContent ?? "";
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // An iframe without clipboard-write may still copy the old way.
    document.addEventListener("copy", (event) => (event.clipboardData?.setData("text/plain", text), event.preventDefault()), { once: true });
    if (!document.execCommand("copy")) return;
  }
  const label = (button.dataset.copy ||= button.textContent ?? "");
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), 1500);
});

on("click", "[data-add]", (button) => {
  const list = button.closest(".field")?.querySelector("textarea");
  if (list) list.value = [...new Set([...list.value.split("\n"), button.dataset.add])].filter(Boolean).join("\n");
});

on("click", "tr", (row, event) => {
  const onControl = /** @type {Element} */ (event.target).closest("a, button, td:has(input)");
  const link = row.querySelector("a.open");
  if (!onControl && getSelection()?.isCollapsed && link instanceof HTMLElement) link.click();
});

on("click", "[data-skip]", () => document.querySelector("main")?.focus());

on("pointerover", ".chart", (chart, event) => {
  const { at, text } = /** @type {SVGElement} */ (event.target).dataset;
  const readout = chart.querySelector(".readout");
  if (readout) readout.textContent = at ? `${short.format(Number(at))} · ${text}` : "";
});
