// Drives the report in a headless browser. Its figures are checked against the JSON views, and
// against what the programs' sources say.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { isFirefox } from "./browser.mjs";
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
  stat,
  VIEWS,
  view,
  withReport,
  write,
} from "./support.mjs";

const SHAPES = join(root, "examples/shapes.c");
const BROKEN = /NaN|undefined|Infinity|null\b|cannot be shown/;
const sum = (rows, figure) => rows.reduce((total, row) => total + (figure(row) ?? 0), 0);

llscope(["run", "-q", "-g", "-o", "shapes.db", SHAPES, "--", "crash"], 139);

test("it opens on the findings, whose totals are the JSON views'", () =>
  withReport(["shapes.db", "--cache", "16K"], async (page) => {
    const [stack, calls, passes] = ["stack", "calls", "passes"].map((name) =>
      view(name, "shapes.db"),
    );
    const memory = view("memory", "shapes.db", "--cache", "16K");
    assert.equal(await stat(page, "Deepest stack"), stack.functions[0].known_bytes);
    assert.equal(
      await stat(page, "Calls"),
      sum(calls.edges, (edge) => edge.count),
    );
    assert.equal(
      await stat(page, "IR instructions run"),
      sum(calls.lines, (line) => line.instructions),
    );
    assert.equal(
      await stat(page, "Cache misses"),
      sum(memory.sites, (site) => site.misses),
    );
    assert.equal(await stat(page, "Compile time"), passes.wall_ns);

    assert.deepEqual(
      (await rowsOf(page, "Deepest stack path")).map((row) => row[1]),
      stack.functions[0].worst_path,
    );
    assert.match(
      await card(page, "Deepest stack path").innerText(),
      /No bound is proven: \w+ has many gaps in libc\.so\.6/,
    );
    assert.match(
      await card(page, "Hottest indirect calls").innerText(),
      /shapes\.c:23\s+rectangle_area\s*75\.0%\s*triangle_area\s*25\.0%\s+1,000/,
    );
    assert.deepEqual((await rowsOf(page, "Lines that miss most"))[0], [
      "sum_by_columns",
      "read",
      1024 * 1024,
    ]);
    assert.equal(
      await card(page, "Lines that miss most").locator(".snippet").first().textContent(),
      "sum += matrix[row * SIDE + column];",
    );
    assert.equal((await rowsOf(page, "Objects that miss most"))[0][1], memory.objects[0].misses);
    assert.deepEqual(
      (await rowsOf(page, "Costliest passes on functions")).map((row) => row[2]),
      passes.pairs.slice(0, 6).map((pair) => pair.self_ns),
    );
    assert.deepEqual(
      (await rowsOf(page, "Crashed with SIGSEGV at address 0x8")).map((row) => row[1]),
      ["width_of", "is_wide", "describe", "describe_last", "main"],
    );

    await go(page, "memory");
    assert.deepEqual(
      [await stat(page, "Reads"), await stat(page, "Writes"), await stat(page, "Cold misses")],
      [memory.reads, memory.writes, memory.cold],
    );
    await page.getByRole("slider", { name: "Cache size" }).press("ArrowRight");
    const misses = memory.misses.find((point) => point.cache_bytes === 32768).count;
    await page
      .getByText(
        new RegExp(`^A cache of 32 KiB misses .*: ${misses.toLocaleString("en-US")} times`),
      )
      .waitFor();
  }));

test("each function's row and margins agree with `llscope show`", () =>
  withReport(["shapes.db"], async (page) => {
    await go(page, "functions");
    const rows = new Map((await listed(page)).map(([name, ...figures]) => [name, figures]));
    const headings = await page.locator("thead th.figure").allTextContents();
    const framed = view("stack", "shapes.db").functions;
    assert.equal(rows.get("malloc")[0], framed.find((func) => func.id === "malloc").frame_bytes);
    // Of glibc's hundreds, only those that the program calls are listed.
    assert.ok(framed.length > 100 && rows.size < 30);
    for (const { id, name } of framed.filter((func) => !func.prebuilt)) {
      const shown = view("show", id, "shapes.db");
      const expected = {
        Frame: shown.frame_bytes,
        "With callees": shown.known_bytes,
        Calls: shown.calls,
        "IR run": shown.instructions,
        Accesses: shown.reads + shown.writes,
        Misses: shown.misses,
        "Compile time": shown.compile_ns,
      };
      for (const [title, figure] of Object.entries(expected))
        assert.equal(rows.get(name)[headings.indexOf(title)], figure, title);

      await go(page, "function", { id });
      await heading(page, name);
      const parts = await cells(card(page, "Frame").locator("ul"), "li");
      assert.equal(sum(parts[0], Number), shown.frame_bytes);
      const margins = await cells(pane(page, "Source").locator(".is-source"), ".margin, .number");
      // The crash cut some blocks short, which the totals count in full.
      const about = await card(page, "Source and IR").locator("header").innerText();
      const skipped = Number(/(\d+) instructions? of the function's total/.exec(about)?.[1] ?? 0);
      assert.equal(skipped > 0, ["main", "describe"].includes(name), name);
      assert.equal(
        sum(margins, (row) => Number(row[0])),
        shown.instructions - skipped,
      );
      assert.equal(
        sum(margins, (row) => Number(row[1])),
        shown.misses,
      );
      for (const { line, instructions } of shown.lines.filter((row) => row.line && !skipped))
        assert.equal(margins.find((row) => row[2] === String(line))[0], instructions);
    }
  }));

test("search, sort, open a function, follow a callee, and go back", () =>
  withReport(["shapes.db"], async (page) => {
    await page.getByRole("searchbox").pressSequentially("_area");
    await settled(page);
    await page.getByRole("button", { name: "Calls" }).click();
    await settled(page);
    const calls = async () => (await listed(page)).map((row) => [row[0], row[3]]);
    const expected = [
      ["rectangle_area", 750],
      ["triangle_area", 250],
      ["total_area", 1],
    ];
    assert.deepEqual(await calls(), expected);
    await page.getByRole("button", { name: "Calls" }).click();
    await settled(page);
    assert.deepEqual(await calls(), [...expected].reverse());

    await page.getByRole("link", { name: "total_area" }).click();
    await heading(page, "total_area");
    await pane(page, "Source").getByText("total += shapes").click();
    await pane(page, "IR").locator(".marked", { hasText: "call double %" }).waitFor();
    await page
      .getByRole("list", { name: "Callees" })
      .getByRole("link", { name: "triangle_area" })
      .click();
    await heading(page, "triangle_area");
    assert.equal(await stat(page, "Calls"), 250);

    await page.reload();
    await heading(page, "triangle_area");
    await page.goBack();
    await heading(page, "total_area");
    await page.goBack();
    await heading(page, "Functions");
    assert.deepEqual(await calls(), [...expected].reverse());
  }));

test("the keyboard is enough", () =>
  withReport(["shapes.db"], async (page) => {
    await page.keyboard.press("5");
    await heading(page, "Memory");
    await page.keyboard.press("/");
    await page.keyboard.type("describe");
    await settled(page);
    for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    await heading(page, "describe_last");
    await pane(page, "IR").focus();
    const call = pane(page, "IR").getByRole("option", { selected: true, name: /call.*@describe/ });
    for (let row = 0; row < 30 && !(await call.count()); row++)
      await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await heading(page, "describe");
  }));

const skip = isFirefox && "Playwright cannot set the system's theme in a stock Firefox";

test("the theme follows the system's, until one is chosen", { skip }, () =>
  withReport(["shapes.db"], async (page) => {
    const brightness = () =>
      page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
    assert.ok((await brightness()) > 200);
    await page.emulateMedia({ colorScheme: "dark" });
    assert.ok((await brightness()) < 50);
    await page.getByRole("button", { name: "Light or dark" }).press("Enter");
    assert.ok((await brightness()) > 200);
  }),
);

test("long lists draw only what is in view, and reach their ends", () => {
  const count = 1500;
  const numbers = [...Array(count).keys()];
  const functions = numbers.map((n) => `int f${n}(int x) {\n  return x + ${n};\n}\n`);
  const calls = numbers.map((n) => `  x = f${n}(x);\n`);
  write(
    "many.c",
    `${functions.join("")}int main(void) {\n  int x = 0;\n${calls.join("")}  return !x;\n}\n`,
  );
  llscope(["run", "-q", "-O0", "-o", "many.db", "many.c"]);
  return withReport(["many.db"], async (page) => {
    await go(page, "functions", { sort: "name" });
    assert.ok((await listed(page)).length < 100);
    await page.locator(".sheet").evaluate((sheet) => sheet.scrollTo(0, sheet.scrollHeight));
    await page.getByRole("link", { name: `f${count - 1}` }).click();
    await pane(page, "Source")
      .getByText(`return x + ${count - 1};`)
      .waitFor();
    await page.getByRole("list", { name: "Callers" }).getByRole("link").click();
    await heading(page, "main");
    await pane(page, "IR").evaluate((lines) => lines.scrollTo(0, lines.scrollHeight));
    await pane(page, "IR").getByText("ret i32").click();
    await pane(page, "Source").locator(".marked", { hasText: "return !x;" }).waitFor();
    assert.ok((await page.getByRole("option").count()) < 200);
  });
});

test("the flame graph holds every sample, and zooms", () => {
  write(
    "spin.c",
    `
    #include <time.h>
    volatile long sink;
    static inline void step(void) { for (int i = 0; i < 1000000; i++) sink++; }
    __attribute__((noinline)) void spin(long until) { while (clock() < until) step(); }
    __attribute__((noinline)) void first(void) { spin(clock() + 200000); sink++; }
    __attribute__((noinline)) void second(void) { spin(clock() + 100000); sink++; }
    int main(void) { first(); second(); return 0; }`,
  );
  llscope(["run", "-q", "--collect=samples", "-o", "spin.db", "spin.c"]);
  const samples = view("backtrace", "spin.db").samples.filter((sample) => sample.frames.length);
  const within = (name) =>
    sum(samples, (sample) => sample.frames.some((f) => f.function === name) && sample.cpu_ns);
  return withReport(["spin.db"], async (page) => {
    await go(page, "traces");
    const box = (name) => page.getByRole("button", { name: new RegExp(`^${name},`) });
    const share = async (name) =>
      (await box(name).boundingBox()).width / (await box("all").boundingBox()).width;
    assert.ok(
      Math.abs((await share("second")) - within("second") / sum(samples, (s) => s.cpu_ns)) < 0.002,
    );
    await box("second").click();
    await box("first").waitFor({ state: "detached" });
    assert.ok((await share("second")) > 0.998);
    await go(page, "functions", { q: "spin", sort: "cpu" });
    const holder = (sample) => sample.frames.find((frame) => frame.kind !== "inlined").function;
    assert.equal(
      (await listed(page))[0][3],
      sum(samples, (sample) => holder(sample) === "spin" && sample.cpu_ns),
    );
  });
});

test("each counted cost has a flame graph, from the top and from the bottom", () => {
  write(
    "paths.c",
    `
    #define APART __attribute__((noinline, disable_tail_calls))
    volatile long sink;
    APART void fill(int n) { while (n--) sink = 1; }
    APART void often(void) { for (int i = 0; i < 9; i++) fill(100); }
    APART void seldom(void) { fill(2700); }
    int main(void) { often(); seldom(); }`,
  );
  llscope(["run", "-q", "-O1", "-o", "paths.db", "paths.c"]);
  return withReport(["paths.db"], async (page) => {
    await go(page, "calls");
    const flames = card(page, "Cost by path of calls");
    const choose = async (name) => {
      await flames.getByRole("button", { name, exact: true }).click();
      await settled(page);
      return flames.locator(".flame button").evaluateAll((all) => all.map((box) => box.ariaLabel));
    };
    assert.deepEqual(await choose("writes"), [
      "all, 3,600",
      "main, 3,600",
      "seldom, 2,700",
      "often, 900",
      "fill, 2,700",
      "fill, 900",
    ]);
    assert.deepEqual(await choose("bottom-up"), [
      "all, 3,600",
      "fill, 3,600",
      "seldom, 2,700",
      "often, 900",
      "main, 2,700",
      "main, 900",
    ]);
    assert.deepEqual((await choose("calls")).slice(0, 2), ["all, 13", "fill, 10"]);
  });
});

test("a part that was not collected names its option, and shows no zero", async () => {
  llscope(["run", "-q", "--collect=none", "-o", "none.db", SHAPES]);
  await withReport(["none.db"], async (page) => {
    const options = { calls: "calls", memory: "memory", traces: "samples", overview: "blocks" };
    for (const [name, option] of Object.entries(options)) {
      await go(page, name);
      assert.match(await page.locator("main").innerText(), new RegExp(`--collect=${option}`));
    }
    assert.equal(await page.locator(".stat .unknown").count(), 3);
    await go(page, "function", { id: "main" });
    assert.match(await page.locator('[data-stat="IR instructions run"]').innerText(), /=blocks/);
  });
  await withReport(["shapes.db", "--no-source"], async (page) => {
    assert.doesNotMatch(await page.locator("main").innerText(), /matrix\[row/);
    await go(page, "function", { id: "main" });
    assert.match(await card(page, "Source and IR").innerText(), /left out by --no-source/);
  });
});

test("every view opens on profiles that were not run, are old, or are estimates", async () => {
  llscope(["stack", "-o", "static.db", SHAPES]);
  llscope(["run", "-q", "--collect=memory", "--sample-lines=16", "-o", "sampled.db", SHAPES]);
  const profiles = ["static.db", "sampled.db", join(root, "tests/fixtures/format-1.db")];
  for (const profile of profiles)
    await withReport([profile], async (page) => {
      for (const name of VIEWS) {
        await go(page, name);
        const text = await page.locator("main").innerText();
        assert.doesNotMatch(text, BROKEN);
        if (name === "memory") assert.equal(/estimated/.test(text), profile === "sampled.db");
      }
      await go(page, "function", { id: "main" });
      assert.equal(await stat(page, "Frame"), view("show", "main", profile).frame_bytes);
    });
});

test("the user's names, paths and source stay text", () => {
  const markup = `</script><!--<img src=x onerror=alert(1)>"';=&#`;
  const file = write(
    `=<img src=x>"';\n.c`,
    `
    __attribute__((noinline)) int odd(int *x) __asm__(${JSON.stringify(markup).slice(0, -1)}\\n\\033[31m\\342\\200\\256");
    int odd(int *x) { return *x; } // ${markup}
    int main(void) { int *volatile x = 0; return odd(x) + 1; }`,
  );
  write(
    "bytes.ll",
    `
    define i32 @"a\\FF"() { ret i32 111 }
    define i32 @"a\\FE"() { ret i32 222 }
    define i32 @__proto__() { ret i32 333 }`,
  );
  llscope(["run", "-q", "-o", "odd.db", "bytes.ll", file], 139);
  const name = `${markup}\\x0a\\x1b[31m\\xe2\\x80\\xae`;
  return withReport(["odd.db"], async (page) => {
    for (const view of VIEWS) {
      await go(page, view);
      assert.equal(await page.locator("img").count(), 0);
    }
    await go(page, "overview");
    await heading(page, `=<img src=x>"';\\x0a.c`);
    await card(page, "Crashed with").getByRole("link").first().click();
    await page.getByText(name, { exact: true }).first().waitFor();
    assert.ok((await pane(page, "Source").innerText()).includes(`// ${markup}`));
    const bodies = [];
    for (const position of [0, 1]) {
      await go(page, "functions", { q: "a\ufffd" });
      await page.locator(".sheet tbody a").nth(position).click();
      bodies.push(/ret i32 (\d+)/.exec(await pane(page, "IR").innerText())[1]);
    }
    assert.deepEqual(bodies.sort(), ["111", "222"]);
  });
});

test("an overflow is folded, and other threads and processes are shown", () => {
  write(
    "busy.c",
    `
    #include <pthread.h>
    #include <sys/wait.h>
    #include <unistd.h>
    _Alignas(64) volatile long counters[2];
    void *work(void *counter) { for (int i = 0; i < 5000; i++) ++*(volatile long *)counter; return 0; }
    void pong(void);
    void ping(void) { pong(); }
    void pong(void) { ping(); }
    void fail(void) { *(volatile int *)8 = 0; }
    int main(void) {
      if (!fork()) fail();
      wait(0);
      pthread_t threads[2];
      for (int i = 0; i < 2; i++) pthread_create(&threads[i], 0, work, (void *)&counters[i]);
      for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
      ping();
    }`,
  );
  llscope(["run", "-q", "-O0", "-o", "busy.db", "busy.c"], 139);
  return withReport(["busy.db"], async (page) => {
    assert.match(
      await page.getByRole("list", { name: "Notes" }).innerText(),
      /Process 1 crashed with SIGSEGV in fail busy\.c:10/,
    );
    await go(page, "memory");
    assert.deepEqual((await rowsOf(page, "several threads wrote"))[0].slice(1), [
      "busy.c:6 ",
      2,
      10000,
      5000,
    ]);
    await go(page, "traces");
    const crash = card(page, "Crashed with SIGSEGV");
    assert.match(await crash.innerText(), /these 2, \d+ times.*frames are left out/s);
    assert.ok((await crash.getByRole("row").count()) < 15);
    await crash.getByRole("link", { name: "main" }).click();
    await pane(page, "Source").getByRole("option", { selected: true, name: "ping();" }).waitFor();
  });
});

test("a recorded command shows its child's crash, and a skipped function as unknown", async () => {
  llscope(["cc", "-O2", "--collect=calls,blocks", "--skip", "sum_by", SHAPES, "-o", "shapes"]);
  llscope(["record", "-q", "-o", "built.db", "--", "sh", "-c", "./shapes crash; exit 3"], 3);
  await withReport(["built.db"], async (page) => {
    assert.equal((await rowsOf(page, "Crashed with SIGSEGV at address 0x8"))[0][1], "width_of");
    await page.getByText("llscope cc --collect=memory").first().waitFor();
    await go(page, "functions");
    const executed = new Map((await listed(page)).map((row) => [row[0], row[4]]));
    assert.equal(executed.get("sum_by_columns"), null);
    assert.equal(executed.get("main"), view("show", "main", "built.db").instructions);
  });
  llscope(["record", "-q", "-o", "plain.db", "--", "sh", "-c", "exit 0"]);
  await withReport(["plain.db"], async (page) => {
    for (const name of VIEWS) {
      await go(page, name);
      assert.doesNotMatch(await page.locator("main").innerText(), BROKEN);
    }
  });
});

test("sums that lack a function are lower bounds, and its own figures are unknown", async () => {
  write(
    "part.c",
    `volatile int v;
     __attribute__((noinline)) static void inner(void) { v++; }
     __attribute__((noinline)) static void outer(void) { inner(); v++; }
     int main(void) { outer(); v++; }`,
  );
  llscope(["cc", "-O1", "--collect=calls,blocks,memory", "--skip=er$", "part.c", "-o", "part"]);
  llscope(["record", "-q", "-o", "part.db", "./part"]);
  await withReport(["part.db"], async (page) => {
    const figure = (label) => page.locator(`[data-stat="${label}"] strong`).textContent();
    const labels = ["Calls", "IR instructions run", "Cache misses"];
    await go(page, "overview");
    for (const label of labels) assert.match(await figure(label), /^≥ \d/);
    await go(page, "function", { id: "part.c:inner" });
    for (const label of labels) assert.equal(await figure(label), "–");
  });
});

test("a finding leads to its type's layout, which is drawn to scale", () => {
  const source = join(root, "examples/orders.c");
  llscope(["run", "-q", "--simulate=4K:2", "-o", "orders.db", source, "--", "3000", "9"]);
  return withReport(["orders.db", "--cache=32K"], async (page) => {
    const memory = view("memory", "orders.db", "--cache=32K");
    await card(page, "What to change").getByText(memory.findings[0].text).waitFor();
    await page.getByRole("link", { name: "See its layout" }).click();
    await card(page, "Layout of order").waitFor();
    assert.deepEqual(
      (await rowsOf(page, "Layout of order")).map(([name, , ...figures]) => [name, ...figures]),
      memory.types[0].fields.map((field) => [field.name, field.reads, field.writes, field.misses]),
    );
    const lines = page.locator(".layout .strip");
    assert.equal(await lines.count(), 4);
    assert.deepEqual(await lines.locator("i.hot").allTextContents(), [
      "is_open",
      "quantity",
      "price",
    ]);
    const [line, price] = await Promise.all(
      [lines.last().locator("div"), lines.getByText("price")].map((box) => box.boundingBox()),
    );
    assert.equal(Math.round((64 * (price.x - line.x)) / line.width), 248 % 64);
    assert.equal((await rowsOf(page, "Simulated caches"))[0][3], memory.caches[0].misses);
  });
});

test("missed optimisations lead to their lines, and headers have their times", () => {
  const source = join(root, "examples/brighten.c");
  llscope(["run", "-q", "--remarks", "--frontend", "-o", "remarks.db", source, "--", "2"]);
  return withReport(["remarks.db"], async (page) => {
    await go(page, "compile");
    const [first] = view("remarks", "remarks.db").remarks;
    const [what, where, , executed] = (await rowsOf(page, "Missed optimisations"))[0];
    assert.deepEqual([what, where, executed], ["loop not vectorised", "brighten", first.executed]);
    const { frontend_ns, headers } = view("passes", "remarks.db");
    assert.equal(await stat(page, "Front end"), frontend_ns);
    assert.equal((await rowsOf(page, "By header"))[0][2], headers[0].total_ns);

    await card(page, "Missed optimisations").getByRole("link").first().click();
    await heading(page, "brighten");
    const chosen = pane(page, "Source").locator('[aria-selected="true"]');
    assert.match(await chosen.innerText(), /for \(int i = 0; i < image->width/);
    assert.match(await chosen.locator("+ .is-decision").innerText(), /loop not vectorised: \w/);
  });
});
