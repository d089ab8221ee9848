// node measure.mjs REPORT   prints how long the page takes, in seconds, for `make bench`
import { pathToFileURL } from "node:url";
import { launch } from "./browser.mjs";

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
await page.goto(pathToFileURL(process.argv[2]).href);
const times = await page.evaluate(async () => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const timed = async (act) => {
    const start = performance.now();
    act();
    await new Promise((done) => setTimeout(done));
    await frame();
    return (performance.now() - start) / 1000;
  };
  const visit = (hash) => timed(() => location.assign(hash));
  const scroll = async (element) => {
    let total = 0;
    for (let i = 0; i < 60; i++) total += await timed(() => element.scrollBy(0, 120));
    return total / 60;
  };
  await document.fonts.ready;
  await frame();
  const open = performance.now() / 1000;
  const views = [];
  for (const tab of document.querySelectorAll("nav a")) views.push(await visit(tab.hash));
  await visit("#/functions?sort=compile");
  const largest = document.querySelector(".sheet tbody a").hash;
  const table = await scroll(document.querySelector(".sheet"));
  const func = await visit(largest);
  const code = await scroll(document.querySelector("[aria-label=IR]"));
  return { open, view: Math.max(...views), function: func, scroll: Math.max(table, code) };
});
await browser.close();
console.log(JSON.stringify(times));
