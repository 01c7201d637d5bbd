// Bundles the page, and writes its compressed files as C arrays to the path that is given.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { argv } from "node:process";
import { fileURLToPath, URL } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

// The libraries' licences ask to go with every copy.
const licences = Object.entries(JSON.parse(read("package-lock.json")).packages)
  .filter(([path, { dev }]) => path && !dev && !path.includes("esbuild"))
  .map(([path]) => `${path.replace("node_modules/", "")}\n${read(`${path}/LICENSE`)}`);

const { outputFiles } = await build({
  absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
  entryPoints: ["src/index.html", "src/main.tsx", "src/icon.svg"],
  loader: { ".html": "copy", ".svg": "copy" },
  footer: { js: `/*\n${licences.join("\n")}*/` },
  bundle: true,
  minify: true,
  target: "es2022",
  outdir: "out",
  write: false,
});

const arrays = outputFiles.map(({ path, contents }) => {
  const name = basename(path).replace(".", "_");
  return `static const unsigned char ${name}[] = {${gzipSync(contents, { level: 9 }).join(",")}};\n`;
});
mkdirSync(dirname(argv[2]), { recursive: true });
writeFileSync(argv[2], arrays.join(""));
