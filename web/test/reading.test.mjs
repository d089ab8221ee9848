// Using the report: going back, finding things by name, the keyboard, and a narrow window.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import {
  card,
  cells,
  go,
  heading,
  listed,
  llscope,
  pane,
  root,
  rowsOf,
  settled,
  VIEWS,
  view,
  withReport,
  write,
} from "./support.mjs";

const STEPS = [...Array(40).keys()];

write(
  "app.cpp",
  `#include <map>
#include <string>
#include <time.h>
#include <vector>
#define APART __attribute__((noinline, disable_tail_calls))
namespace application::storage_layer {
volatile long sink;
template <class Key, class Value> struct ordered_table {
  std::map<Key, Value> rows;
  APART void insert_or_replace_row(const Key &key) { rows[key] = Value(); }
};
struct visitor_of_every_row { virtual void visit_one_row_of_the_table(long) = 0; };
template <int N> struct counting_visitor : visitor_of_every_row {
  APART void visit_one_row_of_the_table(long row) override { sink += row * N; }
};
APART void visit_all(visitor_of_every_row &visitor) { visitor.visit_one_row_of_the_table(sink); }
template <int... N> void visit_each() { counting_visitor<0> first; (visit_all(*new counting_visitor<N>), ...); visit_all(first); }
}
using namespace application::storage_layer;
static inline void burn_a_while() {
  for (int i = 0; i < 1000000; i++) sink++;
}
extern "C" {
${STEPS.map((n) => `APART void step${n}(void) { sink += ${n}; }`).join("\n")}
APART void spin(void) { for (long until = clock() + 150000; clock() < until;) burn_a_while(); }
APART void steps(long *cells) {
${STEPS.map((n) => `  step${n}();\n  cells[${n}] = sink;`).join("\n")}
  for (int i = 0; i < 100000; i++) sink += cells[i * 8];
}
}
int main() {
  ordered_table<std::string, std::vector<int>> words;
  ordered_table<std::string, double> weights;
  for (int i = 0; i < 500; i++) words.insert_or_replace_row(std::to_string(i)), weights.insert_or_replace_row("a");
  visit_each<1, 2, 3, 4, 5, 6>();
  steps(new long[800000]());
  spin();
}`,
);
const EVERYTHING = "--collect=calls,blocks,memory,contexts,samples";
llscope([
  "run",
  "-q",
  "-g",
  "-std=c++17",
  EVERYTHING,
  "--remarks",
  "--frontend",
  "-o",
  "app.db",
  "app.cpp",
]);
const SHAPES = join(root, "examples/shapes.c");
llscope(["run", "-q", "-g", "-o", "shapes.db", SHAPES, "--", "crash"], 139);

const frame = (page, name) => page.getByRole("button", { name: new RegExp(`^${name},`) });
const selected = (page, name) => pane(page, name).getByRole("option", { selected: true });
const scrolled = (page) => page.evaluate(() => Math.round(scrollY));
const topOf = (part) => part.evaluate((element) => Math.round(element.scrollTop));
const isInView = (part) =>
  part.evaluate((element) => {
    const { x, y, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + 5, y + height / 2));
  });

// Firefox scrolls by fractions of a pixel.
const assertNear = (now, before) => assert.ok(Math.abs(now - before) <= 1, `${now}, not ${before}`);

async function atRest(page) {
  for (let i = 0; i < 3; i++) await settled(page);
}

async function back(page, title) {
  await page.evaluate(() => history.back());
  await heading(page, title);
  await atRest(page);
}

async function search(page, typed) {
  await page.getByRole("searchbox").fill(typed);
  await settled(page);
  return (await listed(page)).map(([label]) => label);
}

/** What someone who is sent the address would get: the history's entry has nothing. */
async function openAfresh(page, address) {
  await page.waitForFunction((pattern) => new RegExp(pattern).test(location.hash), address.source);
  const url = await page.evaluate(() => location.href);
  await page.goto("about:blank");
  await page.goto(url);
  await atRest(page);
}

test("Back returns to an open list, a zoomed graph and their scrolling, and the address has them", () =>
  withReport(["app.db"], async (page) => {
    await go(page, "calls");
    await page.getByRole("button", { name: "calls", exact: true }).click();
    await frame(page, "steps").click();
    const list = card(page, "Most frequent calls");
    await list.getByRole("button", { name: /^Show all/ }).click();
    const link = list.getByRole("link", { name: "step30", exact: true });
    await link.scrollIntoViewIfNeeded();
    const top = await scrolled(page);
    assert.ok(top > 1000);
    await link.click();
    await heading(page, "step30");
    await atRest(page);
    assert.equal(await scrolled(page), 0);

    await back(page, "Calls");
    assertNear(await scrolled(page), top);
    assert.equal(await page.evaluate(() => document.activeElement.textContent), "step30");
    const isAsLeft = async () => {
      assert.equal(await link.count(), 1);
      assert.equal(await frame(page, "step30").count(), 1);
      assert.equal(await frame(page, "spin").count(), 0);
    };
    await isAsLeft();
    await openAfresh(page, /open=/);
    await isAsLeft();
  }));

test("Back returns to the chosen line, and to the place in each pane and in the list of functions", () =>
  withReport(["app.db"], async (page) => {
    await go(page, "functions", { sort: "name" });
    const sheet = page.locator(".sheet");
    await sheet.evaluate((element) => element.scrollTo(0, element.scrollHeight));
    const steps = page.getByRole("link", { name: "steps", exact: true });
    await steps.scrollIntoViewIfNeeded();
    const listTop = await topOf(sheet);
    await steps.click();

    await pane(page, "Source").evaluate((lines) => lines.scrollTo(0, 900));
    await pane(page, "Source").getByText("step30();").click();
    await pane(page, "Source").evaluate((lines) => lines.scrollBy(0, 70));
    const callee = pane(page, "IR").getByRole("link", { name: "@step30" });
    await callee.scrollIntoViewIfNeeded();
    const place = async () => [
      await scrolled(page),
      await topOf(pane(page, "Source")),
      await topOf(pane(page, "IR")),
    ];
    const before = await place();
    await callee.click();
    await heading(page, "step30");
    await back(page, "steps");
    for (const [i, now] of (await place()).entries()) assertNear(now, before[i]);
    assert.match(await selected(page, "Source").innerText(), /step30\(\);/);

    await back(page, "Functions");
    assert.ok(listTop > 500);
    assertNear(await topOf(sheet), listTop);
    await page.evaluate(() => history.forward());
    await openAfresh(page, /at=/);
    assert.match(await selected(page, "Source").innerText(), /step30\(\);/);
    assert.ok(await isInView(selected(page, "Source")));
  }));

test("each function has a label of its own, by which the search and `show` find it", () =>
  withReport(["app.db"], async (page) => {
    const rows = await search(page, "ordered_table::insert_or_replace_row");
    assert.deepEqual(rows.toSorted(), [
      "ordered_table<…, double>::insert_or_replace_row",
      "ordered_table<…, vector>::insert_or_replace_row",
    ]);
    assert.match(view("show", rows.toSorted()[0], "app.db").name, /, double>::insert/);

    await go(page, "functions", { q: "::" });
    const labels = await page.locator(".sheet tbody tr:has(.figure) a").allTextContents();
    assert.ok(labels.length > 12);
    assert.equal(new Set(labels).size, labels.length);
    for (const label of labels) assert.equal((await search(page, label))[0], label);

    // Hidden arguments count only where nothing that is shown has the word.
    for (const label of await search(page, "basic_string")) assert.match(label, /basic_string/);
    assert.equal((await search(page, "storage_layer double insert_or")).length, 1);
    await page.getByText("by their full names").waitFor();
  }));

test("an inlined function leads to its line, from the search and from a flame graph", () =>
  withReport(["app.db"], async (page) => {
    const isAtItsLine = async () => {
      await heading(page, "spin");
      assert.match(await selected(page, "Source").innerText(), /i < 1000000/);
    };
    assert.deepEqual(await search(page, "burn_a"), ["burn_a_while()"]);
    await page.keyboard.press("Enter");
    await isAtItsLine();

    await go(page, "traces");
    await frame(page, "burn_a_while\\(\\)").click();
    await frame(page, "spin").hover();
    await page.getByRole("link", { name: "Open burn_a_while() in spin" }).click();
    await isAtItsLine();
  }));

test("the keyboard walks through a flame graph, widens a frame and opens it", () =>
  withReport(["app.db"], async (page) => {
    await go(page, "calls", { cost: "calls" });
    const focused = () =>
      page.evaluate(() => document.activeElement.ariaLabel?.replace(/,[^<>]*$/, ""));
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
      await settled(page);
      return focused();
    };
    await page.getByRole("button", { name: "bottom-up" }).focus();
    assert.equal(await press("Tab"), "all");
    assert.equal(await press("ArrowDown"), "main");
    await press("ArrowDown");
    for (let i = 0; i < 9 && (await focused()) !== "steps"; i++) await press("ArrowRight");
    assert.equal(await press("Space"), "steps");
    assert.equal(await frame(page, "spin").count(), 0);
    await press("Shift+Tab", "Enter");
    await heading(page, "steps");

    await back(page, "Calls");
    assert.equal(await press("Tab"), "steps");
    const child = await press("ArrowDown", "ArrowRight");
    await press("Enter");
    await heading(page, child);
    await back(page, "Calls");
    assert.equal(await focused(), child);
    assert.equal(await press("ArrowUp"), "steps");
  }));

test("a button brings its line back each time, a hot line is a link, and the theme is kept", () =>
  withReport(["app.db"], async (page) => {
    await go(page, "calls");
    await card(page, "Hottest lines").getByRole("link").first().click();
    await heading(page, "spin");
    assert.match(await selected(page, "Source").innerText(), /i < 1000000/);

    await go(page, "function", { id: "steps" });
    for (const _ of ["first", "second"]) {
      await pane(page, "Source").evaluate((lines) => lines.scrollTo(0, 0));
      await page.getByRole("button", { name: "Most misses" }).click();
      await settled(page);
      assert.ok((await topOf(pane(page, "Source"))) > 500);
      assert.match(await selected(page, "Source").innerText(), /cells\[i \* 8\]/);
    }

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const first = await background();
    await page.getByRole("button", { name: "Light or dark" }).click();
    await page.reload();
    await heading(page, "steps");
    assert.notEqual(await background(), first);
  }));

/** What is cut off or out of sight. Source text and the captions of charts may lose their ends. */
function hiddenParts() {
  const parts = [...document.querySelectorAll("nav a, main *")].filter(
    (element) =>
      !element.closest(".snippet, .flame, .pass-map, .layout, .lines, .sheet, .whole, svg"),
  );
  const sheet = [...document.querySelectorAll(".sheet :is(td, th, .name, .where)")];
  const isCut = (element) => element.clientWidth && element.scrollWidth > element.clientWidth + 1;
  const isClamped = (element) =>
    element.matches(".name") &&
    element.clientHeight &&
    element.scrollHeight > element.clientHeight + 4;
  const isOutside = (element) => element.getBoundingClientRect().right > innerWidth;
  const tabs = [...document.querySelectorAll("nav a")];
  return [
    ...parts.filter(isOutside),
    ...[...parts, ...sheet].filter((element) => isCut(element) || isClamped(element)),
    ...tabs.filter(
      (tab) =>
        tab.getBoundingClientRect().right >
        document.querySelector(".search").getBoundingClientRect().left,
    ),
  ].map(
    (element) => `${element.tagName}.${element.className}: ${element.textContent.slice(0, 60)}`,
  );
}

test("nothing that tells rows apart is cut off, at 800 or at 1280 pixels", () =>
  withReport(["app.db"], async (page) => {
    const { id } = view("calls", "app.db").functions.find(({ name }) => name.includes("insert_or"));
    for (const width of [800, 1280]) {
      await page.setViewportSize({ width, height: 900 });
      for (const name of [...VIEWS, "function"]) {
        await go(page, name, name === "function" ? { id } : {});
        await atRest(page);
        assert.deepEqual(await page.evaluate(hiddenParts), [], `${name} at ${width}`);
      }
      await go(page, "memory");
      const first = card(page, "Lines that miss most").locator("tbody td").first();
      assert.match(await first.innerText(), /^main\s+app\.cpp:\d+\s+steps\(new long/);
      assert.ok((await first.boundingBox()).width > 250);
      await go(page, "calls");
      await card(page, "Hottest indirect calls").getByText("+3 more").waitFor();
    }
    await page.addStyleTag({ content: "td { max-width: 20px; overflow: hidden }" });
    assert.notDeepEqual(await page.evaluate(hiddenParts), []);
  }));

test("a crash's inlined frame leads to the faulting line, and what follows it did not run", () =>
  withReport(["shapes.db"], async (page) => {
    await card(page, "Crashed with").getByRole("link", { name: "width_of" }).click();
    await heading(page, "describe");
    assert.match(await selected(page, "Source").innerText(), /crashed here\s*return shape->width/);
    const margin = async (name, text) =>
      (
        await cells(pane(page, name).getByRole("option").filter({ hasText: text }), ".margin")
      )[0][0];
    assert.equal(await margin("IR", /crashed here.*load double/), 1);
    assert.equal(await margin("IR", "fcmp"), 0);
    assert.equal(await margin("Source", "char line[200]"), 1);
    assert.equal(await margin("Source", "puts(line)"), 0);
  }));

test("a function from a system header says how to get its source, which then shows", async () => {
  write(
    "system.cpp",
    `#include <vector>
     int main(int count, char **) { std::vector<int> all; all.push_back(count); return !all[0]; }`,
  );
  for (const options of [[], ["--system-source"]]) {
    llscope(["run", "-q", "-O0", "--collect=blocks", ...options, "-o", "system.db", "system.cpp"]);
    await withReport(["system.db"], async (page) => {
      await search(page, "vector::push_back");
      await page.keyboard.press("Enter");
      await pane(page, "Source").waitFor();
      const text = await card(page, "Source and IR").innerText();
      assert.equal(/no source for stl_vector\.h.*--system-source/.test(text), !options.length);
      assert.equal(/push_back\(const value_type/.test(text), options.length > 0);
    });
  }
});

test("firmware has its tasks and possible targets, and no advice to run it", async () => {
  const board = join(root, "tests/programs/firmware");
  write(
    "tasks.c",
    `#include "scheduler.h"
     volatile int chosen;
     static void on(void) { chosen = 1; }
     static void off(void) { FILL(600); }
     static void (*const commands[])(void) = {on, off};
     static void shell(void *unused) { for (;;) commands[chosen & 1](); }
     void create_tasks(void) { xTaskCreate(shell, "shell", 128, 0); }`,
  );
  const target = "--target=thumbv7m-none-eabi -nostdlib -ffreestanding -fuse-ld=lld -O2 -w".split(
    " ",
  );
  const sources = [
    "-I",
    board,
    "-T",
    join(board, "board.ld"),
    join(board, "scheduler.c"),
    "tasks.c",
  ];
  llscope(["cc", "--collect=none", ...target, ...sources, "-o", "image"]);
  llscope(["stack", "image", "-o", "image.db"]);
  await withReport(["image.db"], (page) => page.getByText("llscope report --firmware").waitFor());
  await withReport(["image.db", "--firmware"], async (page) => {
    const [, verdict, , , budget, total] = (await rowsOf(page, "Tasks and")).find(
      ([name]) => name === "shell",
    );
    assert.ok(budget === 512 && total > 600);
    assert.equal(verdict, `over by ${total - 512} B`);
    assert.match(
      await card(page, "Indirect calls").innerText(),
      /shell.*2 possible targets: off, on/s,
    );
    for (const name of [...VIEWS, "function"]) {
      await go(page, name, name === "function" ? { id: "create_tasks" } : {});
      assert.doesNotMatch(await page.locator("main").innerText(), /llscope run|--collect/, name);
    }
  });
});
