// PDFKit shapes one run of one font. This picks the font for each letter, and puts the runs in the order that they are read.
import bidiFactory, { type Bidi } from "bidi-js";
import { create, type Font } from "fontkit";
import { required } from "../../../platform/collections.ts";
import { FONT_FILES } from "./font-files.ts";

const FONTS = FONT_FILES.map(({ script, ...files }) => {
  const [regular, bold] = [Buffer.from(files.regular, "base64"), Buffer.from(files.bold, "base64")];
  return { script, regular, bold, covered: new Set((create(regular) as Font).characterSet) };
});
type Face = (typeof FONTS)[number];
const LATIN = required(FONTS[0], "the first font");

// Its types describe an ES module, and Node loads its CommonJS build.
const bidi = (bidiFactory as unknown as () => Bidi)();
const graphemes = new Intl.Segmenter();

const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;

/** Stands for a letter that no font has. */
const MISSING = "?";

export interface TextStyle {
  size: number;
  bold?: boolean;
  colour?: string;
}

/** Letters that are shaped together. */
interface Run {
  text: string;
  face: Face;
  /** Odd from right to left. */
  level: number;
  isWord: boolean;
  /** Where it starts in its line. */
  index: number;
}

export interface Line {
  /** From left to right. */
  runs: Run[];
  width: number;
  style: TextStyle;
}

export class Typesetter {
  /** Whether any text so far had a letter that no font has. */
  lackedLetters = false;
  readonly #pdf: PDFKit.PDFDocument;

  constructor(pdf: PDFKit.PDFDocument) {
    this.#pdf = pdf;
  }

  /** Breaks text at its spaces, and inside a word only if that alone is too wide. */
  lines(text: string, style: TextStyle, widthMax = Infinity): Line[] {
    const whole = text.normalize();
    const direction = bidi.getEmbeddingLevels(whole).paragraphs[0]?.level ? "rtl" : "ltr";
    const set = (part: string): Line => this.#line(part, direction, style);
    const single = set(whole);
    if (single.width <= widthMax) return [single];

    const pieces = whole.split(/(?<= )/).flatMap((word) => {
      const fits = set(word.trimEnd()).width <= widthMax;
      return fits ? [word] : [...graphemes.segment(word)].map(({ segment }) => segment);
    });
    const lines: Line[] = [];
    let [current, width] = ["", 0];
    for (const piece of pieces) {
      if (current && width + set(piece.trimEnd()).width > widthMax) {
        lines.push(set(current.trimEnd()));
        [current, width] = ["", 0];
      }
      current += piece;
      width += set(piece).width;
    }
    return [...lines, set(current)];
  }

  draw({ runs, style }: Line, x: number, baseline: number): void {
    const pdf = this.#pdf.fillColor(style.colour ?? "black");
    for (const run of runs) {
      const print = (): unknown =>
        this.#use(run, style).text(run.text, x, baseline, { lineBreak: false, baseline: "alphabetic" });
      if (run.face.script === "devanagari") this.#spelling(run.text, style, print);
      else print();
      x += pdf.widthOfString(run.text);
    }
  }

  /**
   * Devanagari's glyphs are not in the order of its letters, so a search has to be told those. Poppler places them by
   * the coordinates and the font size at the end of the mark, and by then PDFKit has dropped the text's own.
   */
  #spelling(text: string, { size }: TextStyle, print: () => unknown): void {
    const pdf = this.#pdf;
    const flip = (): PDFKit.PDFDocument => pdf.save().transform(1, 0, 0, -1, 0, pdf.page.height);
    flip().markContent("Span", { actual: text });
    flip();
    print();
    pdf.restore().addContent(`/${Object.keys(pdf.page.fonts)[0]} ${size} Tf`);
    pdf.endMarkedContent().restore();
  }

  #use({ face }: Run, { bold, size }: TextStyle): PDFKit.PDFDocument {
    return this.#pdf.font(bold ? face.bold : face.regular, size);
  }

  #line(text: string, direction: "ltr" | "rtl", style: TextStyle): Line {
    const embedding = bidi.getEmbeddingLevels(text, direction);
    const runs: Run[] = [];
    for (const { segment, index } of graphemes.segment(text)) {
      const run = this.#runOf(segment, embedding.levels[index] ?? 0, index);
      const last = runs.at(-1);
      if (last && run && joins(last, run)) last.text += run.text;
      else if (run) runs.push(run);
    }
    if (embedding.levels.some((level) => level > 0)) {
      const places = new Map(bidi.getReorderedIndices(text, embedding).map((index, place) => [index, place]));
      runs.sort((a, b) => (places.get(a.index) ?? 0) - (places.get(b.index) ?? 0));
    }
    const width = runs.reduce((sum, run) => sum + this.#use(run, style).widthOfString(run.text), 0);
    return { runs, width, style };
  }

  #runOf(letter: string, level: number, index: number): Run | undefined {
    const isWord = /^\p{L}/u.test(letter);
    const visible = letter.replace(INVISIBLE, "").replace(/\s/, " ");
    if (visible === "") return undefined;
    // A letter keeps its joiners, which steer the shaping.
    const text = isWord ? letter : (level % 2 && bidi.getMirroredCharacter(visible)) || visible;
    const codes = Array.from(isWord ? visible : text, (each) => each.codePointAt(0) ?? 0);
    const face = FONTS.find(({ covered }) => codes.every((code) => covered.has(code)));
    if (face) return { text, face, level, isWord, index };
    this.lackedLetters = true;
    return { text: MISSING, face: LATIN, level, isWord: false, index };
  }
}

/** The shaper turns round whatever is in Arabic script and nothing else, so digits and signs near it are placed singly. */
function joins(before: Run, next: Run): boolean {
  if (before.face !== next.face || before.level !== next.level) return false;
  return (before.isWord && next.isWord) || (next.level % 2 === 0 && next.face.script !== "arabic");
}
