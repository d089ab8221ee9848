import { chromium, firefox } from "playwright-core";
import { executablePath, isFirefox } from "./find_browser.mjs";

export { isFirefox };

/** Chromium, or Firefox with LLSCOPE_BROWSER=firefox. */
export function launch() {
  // This channel drives a stock Firefox, through WebDriver BiDi.
  if (isFirefox) return firefox.launch({ channel: "moz-firefox", executablePath });
  return chromium.launch({
    executablePath,
    args: ["--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
}
