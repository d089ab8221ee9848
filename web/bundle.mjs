// node bundle.mjs OUTPUT   writes the page with its script, styles and fonts inside
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { build } from "esbuild";

const { outputFiles, metafile } = await build({
  entryPoints: ["src/main.tsx", "src/styles/all.css"],
  outdir: "unused",
  write: false,
  bundle: true,
  minify: true,
  metafile: true,
  legalComments: "none",
  target: ["chrome123", "firefox120", "safari17.5"],
  loader: { ".woff2": "dataurl" },
});

const bundled = (extension) => outputFiles.find((file) => file.path.endsWith(extension)).text;

// Every copy of the page has to carry the licences of what is in it.
function licences() {
  const inputs = Object.keys(metafile.inputs);
  const folders = inputs.flatMap(
    (path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
  );
  return [...new Set(folders)].sort().map((folder) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    const text = readFileSync(`${folder}/${file}`, "utf8").replace(/-{2,}/g, "-");
    return `\n== ${folder.replace(/.*node_modules\//, "")} ==\n\n${text}`;
  });
}

const script = bundled(".js");
// Inside a script element, "<!--" can hide its end from the HTML parser.
if (/<!--|<\/script/i.test(script)) throw new Error("the script cannot be put inside HTML");

const fills = {
  script,
  hash: createHash("sha256").update(script).digest("base64"),
  styles: bundled(".css"),
  licences: licences().join(""),
};
const page = readFileSync("src/page.html", "utf8").replace(
  /\{\{(\w+)\}\}/g,
  (_, key) => fills[key],
);
mkdirSync(dirname(process.argv[2]), { recursive: true });
writeFileSync(process.argv[2], page);
