// The colour theme follows the system's, until the reader chooses one.
const KEY = "llscope-theme";
const { dataset } = document.documentElement;

// A browser that is told to keep no data refuses the storage.
function withStorage(use: (storage: Storage) => void) {
  try {
    use(localStorage);
  } catch {}
}

export function restoreTheme() {
  withStorage((storage) => {
    const theme = storage.getItem(KEY);
    if (theme) dataset.theme = theme;
  });
}

export function switchTheme() {
  const dark = dataset.theme
    ? dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  const theme = dark ? "light" : "dark";
  dataset.theme = theme;
  withStorage((storage) => storage.setItem(KEY, theme));
}
