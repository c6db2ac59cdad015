// Reads the manual's Markdown into what the checks need.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import GithubSlugger from "github-slugger";
import { marked } from "marked";

export const ROOT = join(import.meta.dirname, "..", "..");

export interface Block {
  page: string;
  /** The line of its first line of code. */
  line: number;
  language: string;
  code: string;
  /** The HTML comment just above it, such as `output` or `not run: why`. */
  mark: string;
}

export interface Page {
  path: string;
  blocks: Block[];
  links: string[];
  anchors: string[];
  /** All inline code. */
  spans: string[];
  /** For each row of each table, the inline code in its first cell, and its whole text. */
  rows: { names: string[]; text: string }[];
}

function readPage(path: string): Page {
  const text = readFileSync(join(ROOT, path), "utf8");
  const page: Page = { path, blocks: [], links: [], anchors: [], spans: [], rows: [] };
  const lines = text.split("\n");
  const fences = lines.flatMap((line, index) => (/^\s*```/.test(line) ? [index] : []));
  const slugger = new GithubSlugger();
  marked.walkTokens(marked.lexer(text), (token) => {
    if (token.type === "heading") page.anchors.push(slugger.slug(token.text));
    if (token.type === "link" || token.type === "image") page.links.push(token.href);
    if (token.type === "html") page.links.push(...(token.raw.match(/(?<=(src|href)=")[^"]+/g) ?? []));
    if (token.type === "codespan") page.spans.push(token.text);
    if (token.type === "table") {
      for (const cells of token.rows) {
        const names = cells[0].tokens.filter(({ type }) => type === "codespan").map(({ text }) => text);
        page.rows.push({ names, text: cells.map(({ text }) => text).join(" ") });
      }
    }
    if (token.type === "code") {
      const fence = fences[page.blocks.length * 2];
      const mark = /<!-- (.*) -->/.exec(lines[fence - 1])?.[1] ?? "";
      page.blocks.push({ page: path, line: fence + 2, language: token.lang ?? "", code: token.text, mark });
    }
  });
  return page;
}

const docs = readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" }).map((name) => `docs/${name}`);

export const PAGES = [...readdirSync(ROOT), "examples/README.md", ...docs.sort()]
  .filter((path) => path.endsWith(".md"))
  .map(readPage);

export function pageAt(path: string): Page {
  const page = PAGES.find((each) => each.path === path);
  if (!page) throw new Error(`${path} is not a page of the manual.`);
  return page;
}

export function blocksIn(...languages: string[]): Block[] {
  return PAGES.flatMap(({ blocks }) => blocks).filter(({ language }) => languages.includes(language));
}

export function placeOf({ page, line }: Block): string {
  return `${page}:${line}`;
}
