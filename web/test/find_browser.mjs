// Finds the browser for the tests. Run by itself, it prints why there is none, if so.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const isFirefox = process.env.LLSCOPE_BROWSER === "firefox";

// A snap has a /tmp of its own, and would not see the tests' pages.
function onPath(names) {
  for (const name of names) {
    const script = `command -v ${name} && ${name} --version`;
    const { status, stdout } = spawnSync("sh", ["-c", script], { encoding: "utf8" });
    if (status === 0 && !/\bsnap\b/.test(stdout)) return stdout.split("\n")[0];
  }
}

/** CHROMIUM and FIREFOX name one that is not on the PATH. */
export const executablePath = isFirefox
  ? (process.env.FIREFOX ?? onPath(["firefox-esr", "firefox"]))
  : (process.env.CHROMIUM ?? onPath(["chromium", "chromium-browser", "google-chrome"]));

if (process.argv[1] === fileURLToPath(import.meta.url) && !executablePath)
  console.log(`${isFirefox ? "Firefox" : "Chromium"} is not installed, or only as a snap`);
