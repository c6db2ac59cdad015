import { XMLParser } from "fast-xml-parser";
import { messageOf } from "../../platform/errors.ts";
import { unreadable } from "./statement-file.ts";

/** An element's children by name, its text under `#text`, and its attributes under `@_name`. */
export type Element = string | { [name: string]: Element | Element[] | undefined };

// Values stay text, or references would lose their zeros.
const parser = new XMLParser({
  parseTagValue: false,
  ignoreAttributes: (name) => name !== "Ccy",
  removeNSPrefix: true,
  htmlEntities: true,
});

export function parseXml(text: string): Element {
  if (/<!DOCTYPE|<!ENTITY/i.test(text))
    throw unreadable("The XML declares entities of its own, which no statement does.");
  try {
    return parser.parse(text, true);
  } catch (error) {
    throw unreadable(`The file is damaged or cut short (${messageOf(error).slice(0, 200)}). Download it again.`);
  }
}

/** Every element at a path such as `Bal/Amt`. */
export function all(element: Element | undefined, path: string): Element[] {
  let found: Element[] = element === undefined ? [] : [element];
  for (const name of path.split("/"))
    found = found.flatMap((each): Element[] => (typeof each === "string" ? [] : [each[name] ?? []].flat()));
  return found;
}

/** The texts at these paths, in their order. */
export function texts(element: Element | undefined, ...paths: string[]): string[] {
  return paths
    .flatMap((path) => all(element, path))
    .map((each) => (typeof each === "string" ? each : each["#text"]))
    .filter((each): each is string => typeof each === "string" && each !== "");
}

export function textAt(element: Element | undefined, ...paths: string[]): string | undefined {
  return texts(element, ...paths)[0];
}
