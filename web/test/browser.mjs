import { execFileSync } from "node:child_process";
import { chromium, firefox } from "playwright-core";

export const isFirefox = process.env.LLSCOPE_BROWSER === "firefox";

const onPath = (names) =>
  execFileSync("sh", ["-c", names.map((name) => `command -v ${name}`).join("||")], {
    encoding: "utf8",
  }).trim();

/**
 * Chromium, or Firefox with LLSCOPE_BROWSER=firefox. CHROMIUM and FIREFOX name one that is not on
 * the PATH.
 */
export function launch() {
  // This channel drives a stock Firefox, through WebDriver BiDi.
  if (isFirefox)
    return firefox.launch({
      channel: "moz-firefox",
      executablePath: process.env.FIREFOX ?? onPath(["firefox-esr", "firefox"]),
    });
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath(["chromium"]),
    args: ["--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
}
