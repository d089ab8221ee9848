// Makes reports, and opens them in a browser that notes every error and request.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launch } from "./browser.mjs";

export const root = fileURLToPath(new URL("../..", import.meta.url));
const command = join(process.env.LLSCOPE_BUILD ?? join(root, "build"), "bin/llscope");
export const folder = mkdtempSync(join(tmpdir(), "llscope-report-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export function write(name, text) {
  writeFileSync(join(folder, name), text);
  return name;
}

export function llscope(words, status = 0) {
  const result = spawnSync(command, words, { cwd: folder, encoding: "utf8", maxBuffer: 1 << 28 });
  assert.equal(result.status, status, result.stderr);
  return result.stdout;
}

export const view = (...words) => JSON.parse(llscope([...words, "--json"]));

export const VIEWS = ["overview", "functions", "stack", "calls", "memory", "traces", "compile"];

/** Hands `use` the open report of a profile, then checks that the page stayed quiet and offline. */
export async function withReport(words, use) {
  llscope(["report", ...words, "-o", "report.html"]);
  const url = pathToFileURL(join(folder, "report.html")).href;
  const browser = await launch();
  try {
    const page = await browser.newPage({ viewport: { width: 1400, height: 1000 } });
    const faults = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("request", (request) => {
      if (request.url() !== url && !request.url().startsWith("data:")) faults.push(request.url());
    });
    await page.goto(url);
    await use(page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

export const settled = (page) =>
  page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );

export async function go(page, name, query = {}) {
  await page.evaluate((hash) => location.assign(hash), `#/${name}?${new URLSearchParams(query)}`);
  await page.locator(`main.${name}`).waitFor();
  await settled(page);
}

export const card = (page, title) => page.getByRole("region", { name: title });

export const stat = async (page, label) =>
  Number(await page.locator(`[data-stat="${label}"] strong data`).getAttribute("value"));

/** Each row's cells: the exact figure where there is one, null for an unknown one, or the text. */
export const cells = (rows, cell = "td") =>
  rows.evaluateAll(
    (all, cell) =>
      all.map((row) =>
        [...row.querySelectorAll(cell)].map((found) => {
          if (found.querySelector(".unknown")) return null;
          const data = found.querySelector("data");
          return data ? Number(data.value) : (found.querySelector(".name") ?? found).textContent;
        }),
      ),
    cell,
  );

export const heading = (page, name) =>
  page.getByRole("heading", { level: 1, name, exact: true }).waitFor();
export const listed = (page) => cells(page.locator(".sheet tr.row"));
export const pane = (page, name) => page.getByRole("listbox", { name, exact: true });
export const rowsOf = (page, title) => cells(card(page, title).locator("tbody tr"));
